// Explains a problem in the test's own process, on the test driver, with no search.
#pragma once

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <cstdlib>

#include "tests/support/scratch.hpp"
#include "tuner/compile/nvrtc.hpp"
#include "tuner/device/variant_runner.hpp"
#include "tuner/explain/explain.hpp"

namespace warptune::testing {

inline Compiler& ptx_compiler() {
    setenv("WARPTUNE_PTX_ONLY", "1", 1);
    static const std::unique_ptr<Compiler> compiler = open_nvrtc();
    return *compiler;
}

// Deriving knobs takes compiles of its own, and the original is the same without them.
inline Problem original_only(const std::filesystem::path& file, const ProblemOptions& options = {}) {
    Problem problem = load_problem(file, options);
    problem.rewrite = false;
    return problem;
}

class OriginalBench final : public Bench {
public:
    explicit OriginalBench(const Problem& problem)
        : generator(problem, gpu().info().target, ptx_compiler()),
          cache_(WARPTUNE_TEST_CACHE, default_cache_bytes) {
        Builder builder(ptx_compiler(), cache_, gpu().info().device.arch, {});
        prepare(make_setup(generator, builder));
    }

    const DeviceInfo& info() override { return gpu().info(); }
    Baseline prepare(const BenchSetup& setup) override {
        runner_.emplace(gpu(), setup, std::nullopt).prepare();
        return runner_->baseline();
    }
    Measurement measure(const Runnable& variant, double best_us) override {
        return runner_->measure(variant, best_us, false);
    }
    std::optional<Samples> race(const std::vector<Runnable>& variants, int count) override {
        return runner_->race(variants, count);
    }
    std::optional<double> conversion_us(const Runnable& variant) override {
        return runner_->conversion_us(variant);
    }
    std::optional<Probed> probe(const Probe& request) override {
        std::optional<Probed> probed = runner_->probe(request);
        if (probed) probed->residency.local_bytes += spilled_bytes;
        return probed;
    }

    // The original as its own winner, with its simulated time.
    Winner unbeaten() const {
        const Baseline& baseline = runner_->baseline();
        return {.is_original = true,
                .time_us = baseline.time_us,
                .original_time_us = baseline.time_us,
                .copy_gb_per_s = baseline.copy_gb_per_s};
    }

    Explanation explained(const std::vector<Winner>& winners) {
        std::vector<std::string> warnings;
        const auto explanation = explain(observe(start_tracer(generator), *this), generator, winners,
                                         warnings, with_lines ? find_source_lines(generator) : SourceLines());
        if (!explanation) throw std::runtime_error(warnings.at(0));
        return *explanation;
    }
    Explanation explained() { return explained({unbeaten()}); }

    const Generator generator;
    int spilled_bytes = 0;  // the test driver has no ptxas, so it never spills
    bool with_lines = false;

private:
    static const Gpu& gpu() {
        setenv("WARPTUNE_LIBCUDA", WARPTUNE_TEST_DRIVER, 1);
        static const Gpu opened(0);
        return opened;
    }

    DiskCache cache_;
    std::optional<VariantRunner> runner_;
};

inline Problem slow_case(const std::string& name, const Scope& sizes) {
    return original_only(project_file(fmt::format("tests/cases/slow/{}.toml", name)), {.sizes = sizes});
}

// The kernel `k`, with these entries of [launch] and [args].
inline Problem written_problem(const Scratch& scratch, std::string_view source, std::string_view launch,
                               std::string_view args) {
    scratch.write("k.cu", source);
    return original_only(scratch.write(
        "p.toml",
        fmt::format("source = \"k.cu\"\nkernel = \"k\"\nlaunch = {{ {} }}\n[args]\n{}", launch, args)));
}

// A kernel of `i`, `in` and `out`, in blocks of 128 threads.
inline Problem in_out_problem(const Scratch& scratch, std::string_view body, int threads, int in_length) {
    return written_problem(
        scratch,
        fmt::format("__global__ void k(float* in, float* out) {{\nint i = blockIdx.x * blockDim.x + "
                    "threadIdx.x;\n{}\n}}",
                    body),
        fmt::format("grid = [{}], block = [128]", threads / 128),
        fmt::format("in = {{ shape = [{}], fill = 1 }}\nout = {{ shape = [{}], fill = 0 }}", in_length,
                    threads));
}

}  // namespace warptune::testing
