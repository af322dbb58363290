#include <fmt/format.h>

#include <future>

#include "tuner/device/bench.hpp"
#include "tuner/device/harness_program.hpp"
#include "tuner/device/probe.hpp"
#include "tuner/generator/fill_source.hpp"

namespace warptune {

std::optional<Probed> Bench::probe(const Probe& /*request*/) {
    return std::nullopt;
}

std::optional<Samples> Bench::time_smaller(const Call& /*call*/, const std::vector<Runnable>& /*variants*/,
                                           int /*count*/) {
    return std::nullopt;
}

bool Bench::use_second_call(const Call& /*call*/) {
    return false;
}

std::optional<std::string> Bench::use_other_launch(const Call& /*call*/, const Helper& /*fills*/) {
    return "this device runs no kernels";
}

Helper build_fills(const Call& call, Builder& builder) {
    const std::vector<const Buffer*> buffers = buffers_and_regions(call);
    std::vector<std::string> kernels;
    for (std::size_t index = 0; index < buffers.size(); index++)
        if (!buffers[index]->fills.empty()) kernels.push_back(fill_kernel_name(index));
    return builder.build_helper(fill_source(call), kernels);
}

BenchSetup make_setup(const Generator& generator, Builder& builder) {
    const Call& call = generator.call();
    auto harness =
        std::async(std::launch::async, [&] { return builder.build_helper(harness_program(), {}); });
    BenchSetup setup{
        .call = call,
        .original = make_candidate(generator, generator.original(), generator.examined().kernel, {}).runnable,
        .fills = build_fills(call, builder),
        .has_recursion = generator.examined().facts.recursive,
        .order = order_facts(generator.problem(), generator.examined())};
    setup.harness = harness.get();
    return setup;
}

}  // namespace warptune
