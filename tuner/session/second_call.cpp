#include "tuner/session/second_call.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "core/arguments.hpp"
#include "core/input_error.hpp"
#include "core/sizes.hpp"
#include "tuner/session/other_calls.hpp"

namespace warptune {
namespace {

std::string difference(const Call& call, const Call& tuned) {
    if (call.sizes != tuned.sizes) return fmt::format("{} and other values", describe(call.sizes));
    if (call.launch.grid == tuned.launch.grid) return "other values";
    return fmt::format("the grid {} and other values", evaluate(call.launch, call.sizes).grid);
}

}  // namespace

SecondCalls::SecondCalls(const Tools& tools, const Runnable& original)
    : bench_(tools.bench),
      original_(original),
      tuned_(tools.generator.call()),
      calls_(second_calls(tools.generator)),
      is_invalid_(calls_.size()) {}

std::optional<std::vector<Measurement>> SecondCalls::verify_on(
    const Call& call, const std::vector<const Runnable*>& variants) try {
    if (!bench_.use_second_call(call)) return std::nullopt;
    std::vector<Measurement> verdicts;
    for (const Runnable* variant : variants) {
        Measurement& verdict = verdicts.emplace_back(bench_.measure(*variant, 0));
        if (verdict.status == Status::ok) continue;
        if (bench_.measure(original_, 0).status != Status::ok) return std::nullopt;
        verdict.detail =
            fmt::format("on a second call, with {}: {}", difference(call, tuned_), verdict.detail);
    }
    return verdicts;
} catch (const InputError&) {
    return std::nullopt;  // from a worker that replaced a spoiled one
}

std::vector<Measurement> SecondCalls::verify(const std::vector<Runnable>& variants) {
    std::vector<Measurement> verdicts(variants.size());
    std::vector<bool> is_done(variants.size());
    for (std::size_t index = 0; index < calls_.size(); index++) {
        std::vector<const Runnable*> served;
        for (std::size_t k = 0; k < variants.size() && !is_invalid_[index]; k++)
            if (!is_done[k] && serves(variants[k].route, calls_[index])) served.push_back(&variants[k]);
        if (served.empty()) continue;
        const std::optional<std::vector<Measurement>> found = verify_on(calls_[index], served);
        is_invalid_[index] = !found;
        if (!found) bench_.use_tuned_call();
        for (std::size_t k = 0; found && k < served.size(); k++) {
            // No launcher would take it for a call that passes its limits.
            if ((*found)[k].status == Status::resource_limit) continue;
            const auto place = static_cast<std::size_t>(served[k] - variants.data());
            is_done[place] = true;
            verdicts[place] = (*found)[k];
        }
    }
    return verdicts;
}

}  // namespace warptune
