#include <fmt/format.h>

#include <algorithm>
#include <future>

#include "tuner/compile/assemble.hpp"
#include "tuner/device/bench.hpp"
#include "tuner/device/harness_program.hpp"
#include "tuner/device/probe.hpp"
#include "tuner/device/stochastic.hpp"
#include "tuner/generator/fill_source.hpp"

namespace warptune {
namespace {

unsigned block_threads(const Call& call) {
    return static_cast<unsigned>(volume(evaluate(call.launch, call.sizes).block));
}

// A tolerance that the user gives is final. Without the copy, variants are held to the default one.
std::shared_ptr<const Module> build_stochastic(const Generator& generator) try {
    if (!generator.may_round_otherwise() || generator.call().tolerance) return nullptr;
    const Original& original = generator.examined();
    unsigned threads = 0;
    for (const Call& call : original.other_launches) threads = std::max(threads, block_threads(call));
    const std::string ptx = with_stochastic_rounding(original.facts.ptx, original.kernel.entry.symbol,
                                                     std::max(threads, block_threads(generator.call())));
    return make_module({.cubin = assemble(generator.compiler(), ptx, generator.target().arch)});
} catch (const std::runtime_error&) {
    return nullptr;
}

}  // namespace

Helper build_fills(const Call& call, Builder& builder) {
    const std::vector<const Buffer*> buffers = buffers_and_regions(call);
    std::vector<std::string> kernels;
    for (std::size_t index = 0; index < buffers.size(); index++)
        if (!buffers[index]->fills.empty()) kernels.push_back(fill_kernel_name(index));
    return builder.build_helper(fill_source(call), kernels);
}

BenchSetup make_setup(const Generator& generator, Builder& builder) {
    const Call& call = generator.call();
    const auto build_harness = [&](const char* file) {
        return builder.build_helper(harness_program(file), {});
    };
    auto harness = std::async(std::launch::async, build_harness, "harness.cu");
    auto comparing = std::async(std::launch::async, build_harness, "harness_comparing.cu");
    auto stochastic = std::async(std::launch::async, build_stochastic, std::cref(generator));
    BenchSetup setup{
        .call = call,
        .original = make_candidate(generator, generator.original(), generator.examined().kernel, {}).runnable,
        .fills = build_fills(call, builder),
        .has_recursion = generator.examined().facts.recursive,
        .order = order_facts(generator.problem(), generator.examined())};
    setup.harness = harness.get();
    setup.comparing = comparing.get();
    setup.stochastic = stochastic.get();
    return setup;
}

}  // namespace warptune
