// The part of VariantRunner that measures the original's own rounding error.
#include "tuner/device/stochastic.hpp"
#include "tuner/device/variant_runner.hpp"

namespace warptune {

bool VariantRunner::run_stochastic(OwnError& error, const std::map<std::string, double>& deviations) try {
    const auto module = load(*setup_.stochastic);
    Launchable copy(gpu_, *module, setup_.original.route, *workspace_);
    if (copy.over_limit) return false;
    const double timeout_s = std::exchange(timer_.timeout_s, probe_timeout_factor * timer_.timeout_s);
    error.learn({setup_, copy, *workspace_, *verifier_, timer_}, module->variable(stochastic_plan_symbol),
                deviations);
    timer_.timeout_s = timeout_s;
    if (const Judgement inputs = verifier_->check_inputs(); inputs.status != Status::ok)
        throw CopyFailed(inputs.detail);
    return true;
} catch (const std::runtime_error& failure) {
    spoiled_ = true;
    throw CopyFailed(failure.what());
}

// For the variant whose output is there. If anything was run, which overwrites that, gives its deviations.
std::optional<std::map<std::string, double>> VariantRunner::learn_own_error(const Runnable& variant) {
    if (variant.rounding == Rounding::same || !setup_.stochastic || !variant.layouts.empty())
        return std::nullopt;
    std::map<std::string, double> deviations = verifier_->deviations();
    std::erase_if(deviations, [&](const auto& output) { return verifier_->is_list(output.first); });
    // The copy would be blamed for an input that the variant has changed.
    const bool has_run = own_error(variant).could_excuse(deviations, *workspace_) &&
                         verifier_->check_inputs().status == Status::ok &&
                         run_stochastic(own_error(variant), deviations);
    return has_run ? std::optional(std::move(deviations)) : std::nullopt;
}

// The copy reads the plain layout, so it cannot wait until a re-laid variant is seen to need it.
void VariantRunner::learn_before_relaying(const Runnable& variant) {
    if (variant.rounding == Rounding::same || !setup_.stochastic || variant.layouts.empty() ||
        own_error(variant).is_measured())
        return;
    workspace_->use_layouts({});
    run_stochastic(own_error(variant), {});
}

}  // namespace warptune
