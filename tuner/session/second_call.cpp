#include "tuner/session/second_call.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "db/arguments.hpp"
#include "db/sizes.hpp"
#include "tuner/session/other_calls.hpp"

namespace warptune {
namespace {

std::string difference(const Call& call, const Call& tuned) {
    if (call.sizes != tuned.sizes) return fmt::format("{} and other values", describe(call.sizes));
    if (call.launch.grid == tuned.launch.grid) return "other values";
    return fmt::format("the grid {} and other values", evaluate(call.launch, call.sizes).grid);
}

}  // namespace

SecondCalls::SecondCalls(const Tools& tools)
    : bench_(tools.bench),
      tuned_(tools.generator.call()),
      calls_(second_calls(tools.generator)),
      is_invalid_(calls_.size()) {}

std::vector<Measurement> SecondCalls::verify(const std::vector<Runnable>& variants) {
    std::vector<Measurement> verdicts(variants.size());
    std::vector<bool> is_done(variants.size());
    for (std::size_t index = 0; index < calls_.size(); index++) {
        const Call& call = calls_[index];
        std::vector<std::size_t> served;
        for (std::size_t k = 0; k < variants.size() && !is_invalid_[index]; k++)
            if (!is_done[k] && serves(variants[k].route, call)) served.push_back(k);
        if (served.empty()) continue;
        is_invalid_[index] = !bench_.use_second_call(call);
        if (is_invalid_[index]) continue;
        for (const std::size_t k : served) {
            Measurement verdict = bench_.measure(variants[k], 0);
            // No launcher would take it for a call that passes its limits.
            is_done[k] = verdict.status != Status::resource_limit;
            if (!is_done[k]) continue;
            verdict.detail =
                fmt::format("on a second call, with {}: {}", difference(call, tuned_), verdict.detail);
            verdicts[k] = std::move(verdict);
        }
    }
    return verdicts;
}

}  // namespace warptune
