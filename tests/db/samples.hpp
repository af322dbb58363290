// Small records and plans for the tests of the database and the exporter.
#pragma once

#include <sys/resource.h>

#include <csignal>

#include "core/checks.hpp"
#include "db/catalog.hpp"
#include "db/store.hpp"

namespace warptune::testing {

inline const Device h100{"NVIDIA H100", 90, 132, 80ULL << 30, 50 << 20};
inline const Device h200{"NVIDIA H200", 90, 132, 141ULL << 30, 50 << 20};
inline const Device orin{"Orin", 87, 16, 32ULL << 30, 4 << 20};

inline Expression expr(std::string_view text) {
    return Expression::parse(text);
}

inline Check condition(std::string_view text) {
    return condition_check(expr(text));
}

inline Route original_route(const std::string& kernel, std::size_t parameters) {
    Step step{.entry = {kernel, "_Z8original"},
              .launch = {.grid = {expr("gridDim.x"), expr("gridDim.y"), expr("gridDim.z")},
                         .block = {expr("blockDim.x"), expr("blockDim.y"), expr("blockDim.z")},
                         .shared_bytes = expr("launch.shared_bytes")}};
    for (std::size_t i = 0; i < parameters; i++) step.bindings.push_back({.parameter = i});
    return {.label = "original", .steps = {step}};
}

// `cols` and `rows` are arguments and `levels` is not. The tuned route fixes `cols`; the general one needs it
// even.
inline Winner sample_winner(const Scope& sizes, int arch = 90, int items = 4) {
    Plan plan{.call = {.kernel = "lookup",
                       .sizes = sizes,
                       .parameters = {{"image", {"float*", 8, 8, {{"", Scalar::pointer}}}},
                                      {"cols", scalar_type(Scalar::i32)},
                                      {"rows", scalar_type(Scalar::i32)}},
                       .settings = {{"cols", 1, 0, Scalar::i32, expr("cols")},
                                    {"rows", 2, 0, Scalar::i32, expr("rows")}},
                       .buffers = {{.name = "image",
                                    .element = scalar_type(Scalar::f32),
                                    .shape = {expr("rows"), expr("cols")},
                                    .fills = {{"", expr("uniform(0, levels)")}}}},
                       .launch = {.grid = {expr("ceil_div(cols, 32)"), expr("ceil_div(rows, 16)"), expr("1")},
                                  .block = {expr("32"), expr("16"), expr("1")}}},
              .original = original_route("original::lookup", 3),
              .lengths = {{"image", expr("rows * cols")}},
              .source = "// source\n",
              .options = {"-DN=4"},
              .arch = arch,
              .ptx = ".version 8.0\n",
              .cubin = std::string("\177ELF\0\xFF", 6),
              .fill_source = "// fills\n"};
    Route route = original_route("tuned::lookup", 3);
    route.steps[0].launch = {
        .grid = {expr("ceil_div(cols, 64 * " + std::to_string(items) + ")"), expr("rows"), expr("1")},
        .block = {expr("64"), expr("1"), expr("1")}};
    for (const bool fixed : {true, false}) {
        route.label = fixed ? "tuned" : "general";
        route.config = {{"ITEMS", items}, {"FIXED", fixed}};
        route.checks = {condition(fixed ? "cols == " + sizes.at("cols").text() : "cols % 2 == 0")};
        plan.routes.push_back(route);
    }
    return {.config = plan.routes[0].config,
            .time_us = {50, 49, 51},
            .original_time_us = {100, 99, 101},
            .speedup = {2, 1.9, 2.1},
            .bit_identical = true,
            .moved_bytes = 1e6,
            .copy_gb_per_s = 3000,
            .plan = plan};
}

inline RunInfo sample_run(int cols = 2048, int rows = 1024, const Device& device = h100) {
    return {.device = device,
            .toolchain = {13000, 13000},
            .subject = {.name = "gather",
                        .sizes = {{"cols", cols}, {"levels", 256}, {"rows", rows}},
                        .input = "random",
                        .source_hash = "s1",
                        .call_hash = "c1",
                        .path = "gather.toml"},
            .strategy = "random",
            .seed = 1};
}

inline Measurement timed(int items, double time_us) {
    return {.config = {{"ITEMS", items}}, .time_us = {time_us, time_us, time_us}, .samples = 5};
}

inline RunId store_winner(Store& store, const RunInfo& info, int items = 4) {
    const RunId run = store.begin_run(info);
    store.finish_run(run, {sample_winner(info.subject.sizes, info.device.arch, items)}, 1);
    return run;
}

// Stands in for a full disk: while it lives, no file of this process grows past the limit.
class FileSizeLimit {
public:
    explicit FileSizeLimit(rlim_t bytes) : handler_(std::signal(SIGXFSZ, SIG_IGN)) {
        getrlimit(RLIMIT_FSIZE, &old_);
        const rlimit limit{bytes, old_.rlim_max};
        setrlimit(RLIMIT_FSIZE, &limit);
    }
    FileSizeLimit(const FileSizeLimit&) = delete;
    FileSizeLimit& operator=(const FileSizeLimit&) = delete;
    ~FileSizeLimit() {
        setrlimit(RLIMIT_FSIZE, &old_);
        std::signal(SIGXFSZ, handler_);
    }

private:
    rlimit old_{};
    void (*handler_)(int);
};

}  // namespace warptune::testing
