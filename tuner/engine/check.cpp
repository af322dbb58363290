#include "tuner/engine/check.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <atomic>
#include <future>
#include <span>

#include "core/input_error.hpp"
#include "db/detail_text.hpp"
#include "search/find_config.hpp"
#include "search/strategy.hpp"
#include "tuner/device/bench.hpp"
#include "tuner/engine/compilers.hpp"
#include "tuner/variant/layout_source.hpp"

namespace warptune {
namespace {

constexpr std::size_t check_batch = 8;

// Lets a new NVRTC check the source that an old board would get.
class NewerArch final : public Compiler {
public:
    NewerArch(Compiler& compiler, int arch)
        : compiler_(compiler), arch_(std::max(arch, compiler.info().archs.front())) {
        require_arch(compiler.info(), arch_);
    }
    int arch() const { return arch_; }
    const CompilerInfo& info() override { return compiler_.info(); }
    Binary compile(const CompileRequest& request) override {
        CompileRequest changed = request;
        changed.arch = arch_;
        return compiler_.compile(changed);
    }

private:
    Compiler& compiler_;
    int arch_;
};

// A problem's variants for an architecture, with no device to ask.
struct WithoutGpu {
    explicit WithoutGpu(const CheckRequest& request)
        : pool(open_pool(request.compiling)),
          arch(request.arch.value_or(default_arch(pool->info()))),
          compiler(*pool, arch),
          generator(request.problem, target_for(arch), compiler,
                    {.bit_identical = request.bit_identical, .float_math = request.float_math}) {}

    std::unique_ptr<CompilePool> pool;
    int arch;
    NewerArch compiler;
    Generator generator;
};

// Without their machine code, so that a large sample needs little memory.
std::vector<CheckedVariant> compile_sample(const Generator& generator, Builder& builder, std::size_t variants,
                                           std::size_t jobs) {
    const Space& space = generator.space();
    const std::vector<Config> configs =
        make_strategy("random", space, {.hints = {Config(space.knobs().size(), 0)}})->ask(variants);
    std::vector<CheckedVariant> results(configs.size());
    std::atomic<std::size_t> next = 0;
    const auto compile_batches = [&] {
        for (std::size_t first = 0; (first = next.fetch_add(check_batch)) < configs.size();) {
            const auto batch =
                std::span(configs).subspan(first, std::min(check_batch, configs.size() - first));
            for (const Candidate& candidate :
                 make_candidates(generator, builder, {batch.begin(), batch.end()}))
                results[first++] = {candidate.config, candidate.status, detail_text(candidate.failure())};
        }
    };
    std::vector<std::future<void>> threads(jobs);
    for (auto& thread : threads) thread = std::async(std::launch::async, compile_batches);
    for (auto& thread : threads) thread.get();
    return results;
}

std::string only_kernel(const Problem& problem, Compiler& compiler) {
    const std::vector<std::string> names = kernels_in_source(problem, compiler);
    if (names.size() > 1)
        throw InputError(fmt::format("{} has {} kernels; choose one with --kernel: {}",
                                     problem.tuned.source.string(), names.size(), fmt::join(names, ", ")));
    return names.front();
}

}  // namespace

CheckResult check(const CheckRequest& request, std::size_t variants) {
    WithoutGpu opened(request);
    auto& [pool, arch, compiler, generator] = opened;
    DiskCache cache(default_cache_folder(), default_cache_bytes);
    Builder builder(compiler, cache, compiler.arch(), generator.problem().options);
    make_setup(generator, builder);  // the fills must compile too
    CheckResult result{.name = request.problem.name,
                       .arch = arch,
                       .knobs = generator.space().knobs(),
                       .space = generator.space().size(),
                       .notes = generator.notes(),
                       .sample = compile_sample(generator, builder, variants, pool->size())};
    if (compiler.arch() != arch)
        result.notes.push_back(
            fmt::format("NVRTC {} has no sm_{}: these are sm_{}'s variants and limits, compiled for sm_{}",
                        version_text(compiler.info().version), arch, arch, compiler.arch()));
    return result;
}

VariantSource variant_source(const CheckRequest& request,
                             const std::map<std::string, std::string>& settings) {
    const WithoutGpu opened(request);
    const Generator& generator = opened.generator;
    const Config config = find_config(generator.space(), settings);
    const Variant variant = generator.variant(config);
    const Program program({{"tuned", variant.source.unit}});
    std::vector<KernelLaunch> launches;
    for (const Step& step : variant.route.steps)
        if (step.kind == Step::Kind::launch)
            launches.push_back(
                {program.qualify("tuned", step.entry.name.empty() ? variant.source.name : step.entry.name),
                 evaluate(step.launch, generator.tuned_scope())});
    return {.name = request.problem.name,
            .arch = opened.arch,
            .knobs = generator.space().knobs(),
            .config = generator.space().values(config),
            .launches = std::move(launches),
            .text = program.text() + layouts_text(variant.layouts)};
}

SourceFacts examine_kernel(Problem& problem) {
    const std::unique_ptr<CompilePool> pool = open_pool({.jobs = 1});
    if (problem.tuned.kernel.empty()) problem.tuned.kernel = only_kernel(problem, *pool);
    return examine_source(problem, *pool);
}

}  // namespace warptune
