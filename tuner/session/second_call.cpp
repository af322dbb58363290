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

SecondCalls::SecondCalls(const Tools& tools, const Runnable& original, std::vector<std::string>& warnings)
    : tools_(tools),
      warnings_(warnings),
      original_(original),
      tuned_(tools.generator.call()),
      calls_(second_calls(tools.generator)),
      is_invalid_(calls_.size()),
      is_launch_invalid_(tools.generator.examined().other_launches.size()) {}

std::optional<std::vector<Measurement>> SecondCalls::verify_here(const std::vector<const Runnable*>& variants,
                                                                 const std::string& where) try {
    std::vector<Measurement> verdicts;
    for (const Runnable* variant : variants) {
        Measurement& verdict = verdicts.emplace_back(tools_.bench.measure(*variant, 0));
        widen(rounding_tolerances_[variant->rounding], verdict.rounding_tolerances);
        if (verdict.status == Status::ok) continue;
        if (tools_.bench.measure(original_, 0).status != Status::ok) return std::nullopt;
        verdict.detail = fmt::format("on {}: {}", where, verdict.detail);
    }
    return verdicts;
} catch (const InputError&) {
    return std::nullopt;  // from a worker that replaced a spoiled one
}

void SecondCalls::verify_on_other_launch(std::size_t index, const std::vector<Runnable>& variants,
                                         std::vector<Measurement>& verdicts) {
    const Call& call = tools_.generator.examined().other_launches[index];
    const std::string file = tools_.generator.problem().other_launches[index].file.string();
    std::vector<const Runnable*> served;
    for (std::size_t k = 0; k < variants.size(); k++)
        if (verdicts[k].status == Status::ok && serves(variants[k].route, call))
            served.push_back(&variants[k]);
    if (served.empty()) return;
    const std::optional<std::string> why_not =
        tools_.bench.use_other_launch(call, build_fills(call, tools_.builder));
    const auto found = why_not ? std::nullopt : verify_here(served, "the launch in " + file);
    if (!found) {
        is_launch_invalid_[index] = true;
        tools_.bench.use_tuned_call();
        warnings_.push_back(fmt::format("the winner was not verified on the launch in {}: {}", file,
                                        why_not.value_or("the original fails on it now and then")));
        return;
    }
    for (std::size_t k = 0; k < served.size(); k++)
        if ((*found)[k].status != Status::resource_limit) verdicts[served[k] - variants.data()] = (*found)[k];
}

std::vector<Measurement> SecondCalls::verify(const std::vector<Runnable>& variants) {
    std::vector<Measurement> verdicts(variants.size());
    std::vector<bool> is_done(variants.size());
    for (std::size_t index = 0; index < calls_.size(); index++) {
        std::vector<const Runnable*> served;
        for (std::size_t k = 0; k < variants.size() && !is_invalid_[index]; k++)
            if (!is_done[k] && serves(variants[k].route, calls_[index])) served.push_back(&variants[k]);
        if (served.empty()) continue;
        const std::optional<std::vector<Measurement>> found =
            tools_.bench.use_second_call(calls_[index])
                ? verify_here(served, "a second call, with " + difference(calls_[index], tuned_))
                : std::nullopt;
        is_invalid_[index] = !found;
        if (!found) tools_.bench.use_tuned_call();
        for (std::size_t k = 0; found && k < served.size(); k++) {
            // No launcher would take it for a call that passes its limits.
            if ((*found)[k].status == Status::resource_limit) continue;
            const auto place = static_cast<std::size_t>(served[k] - variants.data());
            is_done[place] = true;
            verdicts[place] = (*found)[k];
        }
    }
    for (std::size_t index = 0; index < is_launch_invalid_.size(); index++)
        if (!is_launch_invalid_[index]) verify_on_other_launch(index, variants, verdicts);
    return verdicts;
}

}  // namespace warptune
