// The GPU worker's side of a Bench: verifies and times variants on one device.
#pragma once

#include <list>

#include "tuner/device/launchable.hpp"
#include "tuner/device/own_error.hpp"
#include "tuner/device/probe.hpp"
#include "tuner/device/timer.hpp"
#include "tuner/device/verifier.hpp"

namespace warptune {

class VariantRunner {
public:
    // A worker that replaces a lost one is given that one's baseline, and does not measure it again.
    VariantRunner(const Gpu& gpu, BenchSetup setup, const std::optional<Baseline>& known);

    // Runs the original for the reference. Throws as establish_reference does.
    void prepare();
    // In its place: whether the original keeps to its buffers with this grid.
    bool stays_inside(const std::array<unsigned, 3>& grid);

    const Baseline& baseline() const { return baseline_; }
    // Then this process can judge no more variants.
    bool spoiled() const { return spoiled_; }

    // As in Bench. With `known_time`, that of the same code, the variant is verified only. Throws
    // CopyFailed.
    Measurement measure(const Runnable& variant, double best_us, bool known_time);
    std::optional<Samples> race(const std::vector<Runnable>& variants, int count);
    std::optional<Samples> time_smaller(const Call& call, const std::vector<Runnable>& variants, int count);
    std::optional<double> conversion_us(const Runnable& variant);
    Probed probe(const Probe& request);
    Samples meter(const std::vector<Runnable>& variants, const MeterPlan& plan);

private:
    std::shared_ptr<const LoadedModule> load(const Module& module);
    Timed timed(Launchable& kernel);
    Judgement verify(Launchable& kernel, const Runnable& variant, double& time_us);
    Judgement judge_latest(Launchable& kernel, const Runnable& variant);
    OwnError& own_error(const Runnable& variant) {
        return own_errors_.at(static_cast<std::size_t>(variant.rounding));
    }
    bool run_stochastic(OwnError& error, const std::map<std::string, double>& deviations);
    std::optional<std::map<std::string, double>> learn_own_error(const Runnable& variant);
    void learn_before_relaying(const Runnable& variant);
    void verify_and_time(const Runnable& variant, double best_us, bool known_time, Measurement& result);
    Samples take_turns(const std::vector<Launchable*>& kernels, int count);
    bool race_in_layout(const std::vector<Runnable>& variants, const std::string& layout_id, int count,
                        Samples& samples);
    Probed run_probe(const Probe& request);
    void time_original(Launchable& original);
    Status status_of(const CudaError& error);

    const Gpu& gpu_;
    BenchSetup setup_;
    Harness harness_;
    Timer timer_;
    Baseline baseline_;
    const bool has_baseline_;
    std::optional<Workspace> workspace_;
    std::optional<Verifier> verifier_;
    std::array<OwnError, 3> own_errors_{OwnError(Rounding::same), OwnError(Rounding::reordered),
                                        OwnError(Rounding::narrowed)};
    std::list<std::pair<std::string, std::shared_ptr<const LoadedModule>>> modules_;  // the latest used first
    bool spoiled_ = false;
};

}  // namespace warptune
