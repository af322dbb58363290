// Hand-made plans over kernels.cu, which between them use every feature of a plan.
#pragma once

#include <fmt/format.h>

#include "tests/db/samples.hpp"
#include "tests/support/scratch.hpp"

namespace warptune::testing {

inline std::string fill_kernel(int index, std::string_view type, std::string_view value) {
    return fmt::format(
        "__global__ void fill_{0}(Span s, Sizes) {{\n"
        "    for (long long i = blockIdx.x * blockDim.x + threadIdx.x; i < s.count; i += gridDim.x * "
        "blockDim.x)\n"
        "        (({1}*)(s.out + i / s.row_length * s.pitch_bytes))[i % s.row_length] = ({1})({2});\n}}\n",
        index, type, value);
}

inline std::string fill_namespace(std::string_view sizes, const std::string& kernels) {
    return fmt::format(
        "#pragma once\nnamespace warptune_fill {{\n"
        "struct Span {{ unsigned char* out; long long first, count, row_length, pitch_bytes; }};\n"
        "struct Sizes {{ long long {}, none; }};\n{}}}\n",
        sizes, kernels);
}

inline Answer answer_for(const std::string& name, Plan plan) {
    plan.source = read_bytes(project_file("tests/output/kernels.cu"));
    plan.arch = 90;
    Answer answer{
        .run = {.device = h100, .subject = {.name = name, .sizes = plan.call.sizes, .input = "smooth"}},
        .winner = {.time_us = {50, 49, 51}, .original_time_us = {100, 99, 101}, .speedup = {2, 1.9, 2.1}},
        .sizes = plan.call.sizes,
        .route = plan.routes.empty() ? plan.original : plan.routes[0]};
    answer.winner.config = answer.route.config;
    answer.winner.is_original = plan.routes.empty();
    answer.winner.plan = std::move(plan);
    return answer;
}

// `file` holds the floats of `in`, after 8 bytes.
inline Call mix_call(const std::filesystem::path& file) {
    const Type cell{"Cell", 8, 4, {{"tag", Scalar::i8, 0}, {"value", Scalar::f32, 4}}};
    const Type real = scalar_type(Scalar::f32);
    const std::map<std::string, Expression> filled{{"", expr("i")}};
    return {
        .kernel = "mix",
        .sizes = {{"n", 200}, {"slices", 2}},
        .parameters = {{"grid", {"const unsigned*"}},
                       {"stream", {"View"}},
                       {"block", {"cudaPitchedPtr"}},
                       {"in", {"const float*"}},
                       {"floor", {"float*"}},
                       {"n", {"int"}},
                       {"step", {"long long"}}},
        .settings = {{"stream.scale", 1, 0, Scalar::i16, expr("3")},
                     {"n", 5, 0, Scalar::i32, expr("n")},
                     {"step", 6, 0, Scalar::i64, expr("2 * slices")}},
        .buffers = {{.name = "grid",
                     .element = scalar_type(Scalar::u32),
                     .shape = {expr("n")},
                     .fills = filled,
                     .read_only = true},
                    {.name = "stream.cells",
                     .parameter = 1,
                     .offset_bytes = 8,
                     .element = cell,
                     .shape = {expr("n")}},
                    {.name = "block",
                     .place = Buffer::Place::pitched,
                     .parameter = 2,
                     .element = scalar_type(Scalar::i32),
                     .shape = {expr("slices"), expr("3"), expr("n")},
                     .fills = filled},
                    {.name = "in",
                     .parameter = 3,
                     .element = real,
                     .shape = {expr("n")},
                     .file = file,
                     .file_offset_bytes = 8},
                    {.name = "floor", .parameter = 4, .element = real, .shape = {expr("n")}, .same_as = "in"},
                    {.name = "dsp::gain",
                     .place = Buffer::Place::symbol,
                     .element = real,
                     .shape = {expr("2")},
                     .fills = filled,
                     .read_only = true}},
        .launch = {.grid = {expr("ceil_div(n, 32)"), expr("1"), expr("1")},
                   .block = {expr("32"), expr("1"), expr("1")},
                   .shared_bytes = expr("4 * n")}};
}

inline Plan mix_plan(const std::filesystem::path& file) {
    Plan plan{.call = mix_call(file), .original = original_route("original::mix", 7)};
    plan.original.symbols["dsp::gain"] = {"original::gain"};
    plan.lengths = {{"grid", expr("n")}, {"in", expr("n")}, {"floor", expr("n")}};
    plan.fill_source =
        fill_namespace("n, slices", fill_kernel(0, "unsigned", "i + 1") + fill_kernel(2, "int", "7 * i") +
                                        fill_kernel(5, "float", "i + 0.5"));
    Route tuned{.label = "tuned",
                .config = {{"ITEMS", 2}, {"LOAD", "texture"}},
                .steps = {{.entry = {"tuned::mix"},
                           .launch = {.grid = {expr("ceil_div(n, 2 * blockDim.x)"), expr("1"), expr("1")},
                                      .block = {expr("32"), expr("1"), expr("1")},
                                      .shared_bytes = expr("launch.shared_bytes")},
                           .bindings = {{.kind = Binding::Kind::texture, .texture = {"grid", 4, 3, 7}},
                                        {.parameter = 1},
                                        {.parameter = 2},
                                        {.parameter = 4},
                                        {.parameter = 6}}}},
                .symbols = {{"dsp::gain", {"tuned::gain"}}},
                .checks = overlap_checks(plan.call)};
    tuned.checks.insert(tuned.checks.end(),
                        {{.kind = Check::Kind::aligned, .buffer = "block", .align_bytes = 16},
                         {.kind = Check::Kind::aligned, .buffer = "floor", .align_bytes = 8},
                         condition("blockDim.x == 32"),
                         condition("stream.scale == 3"),
                         condition("n == 200")});
    Route general = tuned;
    general.label = "general";
    general.config["LOAD"] = "plain";
    general.checks.back() =
        condition("1000 // step * step * step * n < 10**9 and block.xsize <= block.pitch");
    Step& step = general.steps[0];
    step.entry = {"tuned::general<float, 2>"};
    step.launch.block[0] = expr("blockDim.x");
    step.bindings[0] = {.kind = Binding::Kind::wrapped};
    step.bindings.insert(step.bindings.end() - 1,
                         {.kind = Binding::Kind::computed, .scalar = Scalar::u16, .value = expr("n")});
    plan.routes = {tuned, general};
    return plan;
}

inline Plan relaid_plan() {
    const Buffer table{.name = "table",
                       .element = scalar_type(Scalar::i32),
                       .shape = {expr("rows"), expr("3")},
                       .fills = {{"", expr("i")}},
                       .read_only = true};
    Buffer sums = table;
    sums.name = "sums";
    sums.parameter = 1;
    sums.read_only = false;
    Plan plan{
        .call = {.kernel = "transposed",
                 .sizes = {{"rows", 100}},
                 .parameters = {{"table", {"const int*"}}, {"sums", {"int*"}}, {"rows", {"int"}}},
                 .settings = {{"rows", 2, 0, Scalar::i32, expr("rows")}},
                 .buffers = {table, sums},
                 .launch = {.grid = {expr("rows // 32 + 1"), expr("1"), expr("1")},
                            .block = {expr("32"), expr("1"), expr("1")}}},
        .original = original_route("original::transposed", 3),
        .fill_source = fill_namespace("rows", fill_kernel(0, "int", "i * i") + fill_kernel(1, "int", "-i"))};
    plan.routes = {{.label = "tuned",
                    .steps = {{.entry = {"tuned::transposed"},
                               .launch = {.grid = {expr("ceil_div(rows, 64)"), expr("1"), expr("1")},
                                          .block = {expr("64"), expr("1"), expr("1")}},
                               .bindings = {{.kind = Binding::Kind::texture, .texture = {"table"}},
                                            {.parameter = 1},
                                            {.parameter = 2}}}},
                    .checks = overlap_checks(plan.call)}};
    plan.routes[0].checks.push_back(condition("rows < 1000"));
    for (const char* buffer : {"table", "sums"})
        plan.layouts.push_back({.name = "by_column",
                                .buffer = buffer,
                                .rows = expr("rows"),
                                .columns = expr("3"),
                                .length = expr("3 * rows"),
                                .arguments = {expr("rows")},
                                .index_function = "by_column",
                                .to_relaid = {"convert<true>"},
                                .to_plain = {"convert<false>"}});
    return plan;
}

}  // namespace warptune::testing
