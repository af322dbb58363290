#include "tuner/device/own_error.hpp"

#include <algorithm>

#include "core/stopwatch.hpp"
#include "tuner/device/rules.hpp"
#include "tuner/device/stochastic.hpp"

namespace warptune {
namespace {

constexpr unsigned most_error_runs = 8;
// Runs beyond those that a variant needs make the tolerance hold for other data too.
constexpr double spare_error_runs_s = 0.02;
// The copy's noise is already more than another order of the terms has.
constexpr double error_margin = 1.5;
// An output that is less certain than this says too little of a variant.
constexpr double widest_error = 0.01;
// Four units in the last place, which most of CUDA's float functions keep to.
constexpr float narrowing_jitter = 0x1p-21F;

}  // namespace

bool OwnError::could_excuse(const std::map<std::string, double>& deviations,
                            const Workspace& workspace) const {
    // One that passes narrowly might fail on other data.
    const double headroom = runs_ == 0 ? 4 : 1;
    bool needs_more = false;
    for (const auto& [name, deviation] : deviations) {
        if (deviation > widest_error) return false;
        const double learnt = tolerances_.contains(name) ? tolerances_.at(name) : 0;
        needs_more |=
            headroom * deviation > std::max(learnt, narrowest_default(workspace.buffer(name).spec.element));
    }
    return needs_more && runs_ < most_error_runs;
}

void OwnError::learn(const Trial& trial, CUdeviceptr plan_address,
                     const std::map<std::string, double>& deviations) {
    const Stopwatch watch;
    do {
        const StochasticPlan plan{.seed = static_cast<std::uint32_t>(warptune_compare::mixed(++runs_)),
                                  .jitter = rounding_ == Rounding::narrowed ? narrowing_jitter : 0};
        cuda().upload(plan_address, static_cast<const void*>(&plan), sizeof plan);
        trial.timer.run_once(trial.original.timed([&] { trial.workspace.reset(); }));
        for (const auto& [name, error] : trial.verifier.deviations())
            if (const double tolerance = error_margin * error;
                tolerance <= widest_error &&
                tolerance > narrowest_default(trial.workspace.buffer(name).spec.element))
                widen(tolerances_, {{name, tolerance}});
    } while (could_excuse(deviations, trial.workspace) ||
             (runs_ < most_error_runs && watch.elapsed_s() < spare_error_runs_s));
}

}  // namespace warptune
