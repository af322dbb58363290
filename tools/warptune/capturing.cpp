#include "tools/warptune/capturing.hpp"

#include <fmt/format.h>

#include "core/input_error.hpp"
#include "core/units.hpp"
#include "tools/warptune/common_options.hpp"
#include "tools/warptune/text.hpp"

namespace warptune {
namespace {

constexpr std::size_t most_listed_kernels = 12;
constexpr std::size_t longest_kernel_name = 70;

// Beside the command where it was built, and in the libraries' folder where it is installed.
std::filesystem::path capture_library() {
    const std::filesystem::path home = std::filesystem::read_symlink("/proc/self/exe").parent_path();
    for (const char* place : {".", WARPTUNE_MODULES_FROM_COMMAND})
        if (const auto file = home / place / "libwarptune_capture.so"; std::filesystem::exists(file))
            return file.lexically_normal();
    throw std::runtime_error(
        "this warptune has no libwarptune_capture.so, which is built only where the toolkit has CUPTI; "
        "`warptune init` writes a problem file instead");
}

void print_listing(const std::vector<capture::ListedKernel>& kernels) {
    double all_ns = 0;
    for (const capture::ListedKernel& kernel : kernels) all_ns += static_cast<double>(kernel.time.total_ns);
    const auto time_of = [](std::uint64_t time_ns) { return time_text(static_cast<double>(time_ns) / 1000); };
    Table table{{"GPU time", "Share", "Launches", "Each", "Kernel"}};
    for (const auto& [name, time, in_source] : kernels) {
        if (table.size() > most_listed_kernels) break;
        table.push_back(
            {time_of(time.total_ns),
             fmt::format("{:.0f}%", 100 * static_cast<double>(time.total_ns) / std::max(all_ns, 1.0)),
             std::to_string(time.launches),
             time_of(time.shortest_ns) + (time.launches > 1 ? " to " + time_of(time.longest_ns) : ""),
             name.substr(0, longest_kernel_name) + (name.size() > longest_kernel_name ? "..." : "") +
                 (in_source ? "" : " (not a candidate)")});
    }
    fmt::print(stderr, "{}", table_text(table));
    if (kernels.size() > most_listed_kernels)
        fmt::print(stderr, "  and {} more\n", kernels.size() - most_listed_kernels);
}

}  // namespace

Options capture_options() {
    return {{"kernel", "NAME", "of the program's kernels; default: the one with the most GPU time"},
            {"launch", "N", "which of that kernel's launches, from 1; default: the first"},
            {"name", "NAME", "what query and export call the captured problem; default: the source's stem"},
            {"output,o", "FOLDER", "where to keep the captured launch; default: NAME.capture"}};
}

capture::Capture capture_from_program(const CommandLine& line) {
    const std::vector<std::string>& program = line.after_dashes();
    const std::vector<std::string>& operands = line.operands();
    if (program.empty() || operands.size() != program.size() + 1)
        throw InputError(
            "give one source file, then --, then the program and its arguments: app.cu -- ./app");
    const std::filesystem::path source = operands.front();
    if (source.extension() == ".toml" || source.extension() == ".json")
        throw InputError(
            fmt::format("{}: a program goes with its source file, not with a problem file", source.string()));
    const std::string name = line.text("name").value_or(source.stem().string());
    if (name.empty() || name.starts_with('.') || name.find('/') != std::string::npos)
        throw InputError(fmt::format("--name: '{}' cannot name a file", name));

    const ProblemOptions given = read_problem_options(line);
    const std::unique_ptr<CompilePool> pool = open_pool(line);
    return capture::capture_launch(
        {.source = source,
         .kernel = line.text("kernel").value_or(""),
         .launch = line.number("launch", 1, INT64_MAX).value_or(1),
         .program = {program, capture_library(), pool->info().library},
         .compiler_options = given.compiler_options,
         .tolerance = given.tolerance,
         .folder = line.text("output").value_or(name + ".capture"),
         .name = name,
         .on_listing = print_listing,
         .on_note = [](const std::string& note) { fmt::print(stderr, "warptune: {}\n", note); }},
        *pool);
}

}  // namespace warptune
