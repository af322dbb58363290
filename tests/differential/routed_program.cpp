#include "tests/differential/routed_program.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <fstream>
#include <span>
#include <sstream>

#include "tests/differential/nvcc.hpp"
#include "tests/differential/platform.hpp"
#include "tests/differential/process.hpp"

namespace warptune::differential {
namespace {

std::size_t place_of(const std::string& text, const std::string& what) {
    const std::size_t at = text.find(what);
    if (at == std::string::npos) throw std::runtime_error(fmt::format("the source has no '{}'", what));
    return at;
}

std::string edited(std::string text, const std::string& what, const std::string& with) {
    return text.replace(place_of(text, what), what.size(), with);
}

// Of the identifier that ends there.
std::size_t start_of_name(const std::string& text, std::size_t end) {
    return text.find_last_of(" \n{;", end - 1) + 1;
}

// For routing.cu: `k<<<grid, block>>>(...)` becomes `routing::launch(k, grid, block)(...)`.
std::string rewritten(std::string source) {
    source.insert(start_of_name(source, place_of(source, "<<<")), "routing::launch(");
    source = edited(edited(source, "<<<", ", "), ">>>(", ")(");
    std::istringstream lines(source);
    for (std::string line; std::getline(lines, line);) {
        if (!line.starts_with("__constant__ ")) continue;
        const std::size_t end = line.find_last_not_of(' ', line.find_first_of("[=;") - 1) + 1;
        const std::size_t start = start_of_name(line, end);
        source += fmt::format("const bool has_{0} = routing::declare(\"{0}\", {0});\n",
                              line.substr(start, end - start));
    }
    return source;
}

void write_file(const std::filesystem::path& file, const std::string& text) {
    std::filesystem::create_directories(file.parent_path());
    std::ofstream(file) << text;
}

// The length of a null pointer's buffer is the tuned one, as a careless caller would give it.
Invocation invocation_of(const RoutedLaunch& launch, const Call& call) {
    Invocation made{.geometry = {std::to_array(launch.grid), std::to_array(launch.block)}};
    for (const RoutedArgument& argument : std::span(launch.arguments, launch.argument_count))
        made.arguments.emplace_back(static_cast<const char*>(argument.value), argument.size_bytes);
    for (const Buffer& buffer : call.buffers) {
        if (buffer.place == Buffer::Place::symbol) continue;
        const std::size_t known =
            launch.arguments[buffer.parameter].allocated_bytes / buffer.element.size_bytes;
        made.lengths[buffer.name] =
            pointer_in(made, buffer) == 0 ? length(buffer, call.sizes) : static_cast<std::int64_t>(known);
    }
    for (const RoutedVariable& variable : std::span(launch.variables, launch.variable_count))
        if (std::ranges::count(call.buffers, variable.name, &Buffer::name) > 0)
            made.symbols[variable.name].assign(static_cast<const char*>(variable.value), variable.size_bytes);
    return made;
}

// One run of a program.
struct Routing {
    bool launch(const RoutedLaunch& routed) {
        std::string route = "refused";
        const auto attempt = [&] {
            try {
                route = convert_and_launch(runner, winner.plan(), invocation_of(routed, winner.plan().call));
            } catch (const Refusal&) {
                if (!winner.is_relaid()) throw;
            }
            harness.count_call(runner.name(), route);
        };
        has_failed = has_failed || !harness.check([&] { return context; }, attempt);
        return has_failed || route != "refused";
    }

    Harness& harness;
    Runner& runner;
    const ForcedWinner& winner;
    const std::string& context;
    bool has_failed = false;
    std::string printed;
};

}  // namespace

RoutedProgram::RoutedProgram(Harness& harness, std::string name,
                             const std::map<std::string, std::string>& edits)
    : harness_(harness), name_(std::move(name)) {
    const std::filesystem::path folder = harness.folder(name_);
    const std::string header = testing::read_bytes(testing::project_file("tests/cases/program.h"));
    std::string source =
        testing::read_bytes(testing::project_file("tests/cases/second_call/" + name_ + ".cu"));
    for (const auto& [what, with] : edits) source = edited(source, what, with);

    const std::filesystem::path plain = folder / "plain/second_call" / (name_ + ".cu");
    write_file(plain, source);
    write_file(folder / "plain/program.h", header);
    write_file(folder / "rewritten/program.cu", rewritten(source));
    write_file(folder / "program.h",
               edited(header, "static unsigned s = 1;", "unsigned& s = routing::seed;"));

    const std::filesystem::path object = folder / "routed.o";
    compile_object(harness, testing::project_file("tests/differential/routing.cu"), object,
                   {platform().on_gpu() ? "-O2" : "-O0"});
    link_and_open(harness, object).require("run_routed", run_);
    run_process(
        {platform().command, "capture", plain, "-o", folder / "capture", "--", link_program(harness, object)},
        folder / "capture.log");
    generator_.emplace(load_problem(folder / "capture" / (name_ + ".toml")), harness.gpu().info().target,
                       harness.compiler());
}

std::string RoutedProgram::second_call(Runner& runner, const ForcedWinner& winner,
                                       const std::string& context) const {
    Routing routing{harness_, runner, winner, context};
    const Router router{
        &routing,
        [](void* self, const RoutedLaunch* launch) { return static_cast<Routing*>(self)->launch(*launch); },
        [](void* self, const char* line) { static_cast<Routing*>(self)->printed += line; }};
    run_(&router);
    return routing.printed;
}

}  // namespace warptune::differential
