#include "tests/fuzz/targets.hpp"

#include <fmt/format.h>

#include <stdexcept>

#include "core/expression_cpp.hpp"
#include "core/text_file.hpp"
#include "core/units.hpp"
#include "db/json.hpp"
#include "tests/support/scratch.hpp"
#include "tuner/problem/bind.hpp"
#include "tuner/problem/data_file.hpp"
#include "tuner/problem/recorded_file.hpp"
#include "tuner/problem/t1_file.hpp"
#include "tuner/ptx/cubin.hpp"
#include "tuner/ptx/facts.hpp"
#include "tuner/ptx/module.hpp"
#include "tuner/source/needed_code.hpp"
#include "tuner/source/source.hpp"

namespace warptune::fuzz {
namespace {

const Type float_type{"float", 4, 4, {{"", Scalar::f32}}};
const Type pair_type{"Pair", 16, 8, {{"key", Scalar::i32}, {"weight", Scalar::f64, 8}}};

void run_expression(std::string_view text) {
    const Expression expression = Expression::parse(text, "fuzz:1");
    const Scope scope{{"n", 1000}, {"x", -0.5}, {"s", "ldg"}, {"l", Value::List{1, 2, 3}}};
    const auto variable = [](const std::string& name) {
        return CppValue{name, name == "x" ? CppValue::Kind::real : CppValue::Kind::integer, name == "n"};
    };
    passes([&] { to_cpp(expression, {.variable = variable}); });
    passes([&] { expression.simplify({{"n", 1}}).text(); });
    const Value value = expression.evaluate(scope);
    for (const Expression& same : {Expression::parse(expression.text()), expression.substitute(scope)})
        require(same.evaluate(scope).repr() == value.repr(), "printing and substituting keep the value");
}

// Binds it to a kernel that takes a float pointer for each table and an int for anything else.
void use_problem(const Problem& problem) {
    const Space space(problem.params, problem.constraints, problem.sizes);
    passes([&] { space.contains(Config(problem.params.size(), 0)); });
    Signature signature;
    for (const Node& argument : problem.args.children) {
        const bool is_buffer = argument.kind == Node::Kind::table;
        signature.parameters.push_back({argument.key, is_buffer
                                                          ? Type{"float*", 8, 8, {{"", Scalar::pointer}}}
                                                          : Type{"int", 4, 4, {{"", Scalar::i32}}}});
        if (is_buffer) signature.pointees[argument.key] = float_type;
    }
    for (const Node& symbol : problem.symbols.children) signature.symbols[symbol.key] = {float_type, 64};
    for (const std::string& name : named_types(problem)) signature.named_types[name] = pair_type;
    passes([&] { bind_call(problem, signature); });
}

void run_toml(std::string_view text) {
    use_problem(load_problem(saved("fuzz.toml", text)));
}

void run_t1(std::string_view text) {
    const std::filesystem::path file = saved("fuzz.json", text);
    use_problem(make_problem(read_t1(file).root, file, {}));
}

void run_npy(std::string_view bytes) {
    const std::filesystem::path file = saved("fuzz.npy", bytes);
    const auto inspect = [&](const Type& element) {
        const DataFile data = inspect_data_file(file, element);
        require(data.offset_bytes + data.length * element.size_bytes == bytes.size(),
                "the data ends the file");
    };
    if (!passes([&] { inspect(pair_type); })) inspect(float_type);
}

void run_space(std::string_view text) {
    const RecordedSpace recorded = read_recorded_space(saved("fuzz.csv", text));
    require(replay(recorded, "random", 2, 0, 1).back() <= 1, "no time beats the optimum");
}

void run_text(std::string_view bytes) {
    const std::string text = decode_source(bytes, "fuzz.txt");
    require(text.find('\r') == std::string::npos && valid_utf8(text) == text,
            "text is UTF-8 with LF line ends");
    require(decode_text(bytes, "fuzz.txt") == text, "other text reads as source does, or is refused");
}

void run_source(std::string_view text) {
    const SourceFiles files(saved("fuzz.cu", text), {});
    Extraction extraction{.macros = {{"BLOCK", "32"}}, .arch = 90, .cuda_version = 13000};
    const std::vector<std::string> kernels = kernel_names(files, extraction);
    extraction.roots = {kernels.empty() ? "k" : kernels.back()};
    needed_code(files, extraction.roots, extraction.macros);
    const Unit unit = extract(files, extraction);
    unit.parameter_names();
    for (const Declaration& declaration : unit.declarations())
        if (!declaration.names.empty()) data_members(unit, declaration.names.front()->text());
    extraction.macros = {{"BLOCK", "64"}};
    Program({{"original", unit}, {"tuned", extract(files, extraction)}})
        .qualify("tuned", extraction.roots[0]);
}

// PTX comes from the compiler and not from the user, so it is refused with a plain runtime_error.
void run_ptx(std::string_view text) {
    try {
        for (const ptx::Function& function : ptx::parse_module(text).functions) {
            if (!function.is_entry) continue;
            analyse_ptx(text, function.name);
            code_hash(text, "", function.name);
            return;
        }
    } catch (const std::runtime_error& error) {
        throw InputError(error.what());
    }
}

void run_cubin(std::string_view bytes) {
    if (!ptx::kernel_image(bytes, "k")) throw InputError("not a cubin");
}

void run_units(std::string_view text) {
    const std::optional<double> seconds = parse_seconds(text);
    const std::optional<std::uint64_t> bytes = parse_bytes(text);
    if (!seconds && !bytes) throw InputError("not a quantity");
    require(!seconds || *seconds > 0, "a time is above 0");
    require(!bytes || *bytes > 0, "a size is above 0");
}

void run_plan(std::string_view text) {
    const std::string stored = json_text(parse_json_plan(text));
    require(passes([&] { parse_json_plan(stored); }), "a plan that was written can be read");
}

}  // namespace

void require(bool holds, const char* promise) {
    if (!holds) throw std::logic_error(fmt::format("broken promise: {}", promise));
}

std::filesystem::path saved(std::string_view name, std::string_view bytes) {
    static const testing::Scratch scratch;
    if (std::filesystem::is_empty(scratch.folder()))
        for (const std::filesystem::path& file : sample_files({".cu", ".cuh", ".h"}))
            scratch.write(file.filename().string(), testing::read_bytes(file));
    return scratch.write(name, bytes);
}

std::vector<Target> targets() {
    std::vector<Target> all{{"expression", run_expression, expression_seeds},
                            {"toml", run_toml, toml_seeds},
                            {"t1", run_t1, t1_seeds},
                            {"npy", run_npy, npy_seeds},
                            {"space", run_space, space_seeds},
                            {"text", run_text, text_seeds},
                            {"source", run_source, source_seeds},
                            {"ptx", run_ptx, ptx_seeds},
                            {"cubin", run_cubin, cubin_seeds},
                            {"units", run_units, unit_seeds},
                            {"plan", run_plan, plan_seeds}};
    std::ranges::copy(program_targets(), std::back_inserter(all));
    return all;
}

bool accepts(const Target& target, std::string_view bytes) {
    return passes([&] { target.run(bytes); });
}

}  // namespace warptune::fuzz
