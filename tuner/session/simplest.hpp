// Sets each of a winner's knobs back to "as written" unless that costs over 1%, and credits those that stay
// with what it would cost.
#pragma once

#include "core/stopwatch.hpp"
#include "tuner/session/budget.hpp"
#include "tuner/session/pipeline.hpp"

namespace warptune {

struct Contender {
    Tried tried;
    Runnable runnable;
    double time_us = 0;
};

struct Simplest {
    Contender contender;
    std::vector<KnobCredit> credits;
    bool is_original = false;  // no knob is left that changes the code
};

class Simplifier {
public:
    // All its calls together keep to a share of the budget. What has failed in `tried`, which may grow, is
    // avoided.
    Simplifier(const Tools& tools, const Runnable& original, const Baseline& baseline,
               const std::vector<Tried>& tried, const Budget& budget);

    Simplest simplify(const Contender& fastest);

private:
    struct Rival {
        Config config;
        std::optional<Runnable> runnable;  // if it has been built, and may take the winner's place
        std::optional<double> slowdown;
    };

    bool is_as_written(const Config& config) const;
    std::optional<Config> without(Config config, std::size_t knob) const;
    bool has_time_for(double launches_us) const;
    bool recall(const Contender& base, Rival& rival) const;
    std::vector<Rival> weigh(const Contender& base, const std::vector<Config>& configs);
    void race(const Contender& base, const std::vector<Rival*>& rivals);
    std::vector<std::pair<std::size_t, Rival>> credit(Simplest& simplest);
    std::optional<Rival> drop_together(const Contender& fastest, const Config& config,
                                       std::vector<std::pair<std::size_t, Rival>> idle);

    Tools tools_;
    const Runnable& original_;
    const Baseline& baseline_;
    const std::vector<Tried>& tried_;
    double left_s_;
    Stopwatch watch_;  // of the present call
};

}  // namespace warptune
