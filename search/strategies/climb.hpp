// The first tries in a space whose knobs are changes to an original: the seeds, their crosses with the best
// so far, and its neighbours. Most of such a space is no better than the original, so a model would need many
// tries to find what the seeds already say. It also keeps slow tries from taking the search's time.
#pragma once

#include <cmath>

#include "search/strategies/results.hpp"
#include "search/strategies/untried.hpp"

namespace warptune {

class Climb {
public:
    // These are the strategy's own, and must outlive this.
    Climb(const Opening& opening, Untried& untried, const ResultLog& results,
          const std::vector<Config>& pending);

    // Nothing where it leaves the turn to the model.
    std::optional<Config> next();
    // The model's choice, or something nearer the best if that looks slow and no time is to spare.
    Config tempered(const Config& choice);
    // Whether it differs from the best in a way that many tries have shown to be hopeless, or dear and no
    // better.
    bool looks_wasteful(const Config& config) const;
    // An untried change of one knob of a seed, for as long as there are no results to go by.
    std::optional<Config> near_a_seed();

private:
    void take_in_results();
    void list_moves();
    std::optional<Config> cross(const Config& base, const Config& over) const;
    std::optional<Config> step(Config config, std::size_t knob, std::size_t value);
    std::optional<Config> random_step(const Config& config);
    std::optional<Config> take_first(std::vector<Config>& configs, bool may_be_slow) const;

    bool is_loser(std::size_t knob) const;
    bool looks_lost(const Config& config) const;
    bool is_slow(double time) const;
    bool is_vital(std::size_t knob) const;
    bool looks_slow(const Config& config) const;
    bool affords_slow_try() const;

    Opening opening_;
    Untried& untried_;
    const ResultLog& results_;
    const std::vector<Config>& pending_;
    std::size_t first_own_result_;  // those before it are from earlier runs
    std::size_t taken_in_ = 0;
    struct Tries {
        std::size_t timed = 0;
        double least_time = HUGE_VAL;
    };
    std::vector<Tries> as_written_, changed_;  // for each knob, with its first value and with another
    std::optional<std::size_t> centre_;        // the result that the moves start from
    std::vector<Config> seeds_left_, crosses_, steps_;
    std::size_t turns_ = 0;
};

}  // namespace warptune
