// One generation of the model search's model: a surrogate, the tries it knows and the candidates it rates.
#pragma once

#include <optional>
#include <unordered_map>
#include <vector>

#include "search/strategies/surrogate.hpp"

namespace warptune {

class Forecast {
public:
    explicit Forecast(const Covariance& covariance) : surrogate_(covariance) {}

    std::size_t tries() const { return surrogate_.tries(); }
    bool knows(const Config& config) const { return places_.contains(config) || tries_.contains(config); }

    // It is being measured, and is no candidate any more.
    void add_try(const Config& config);
    // Its result has come, whether or not it was added as a try.
    void observe(const Config& config);
    // One for each observed try, in the order of observation. Only what passes the best of them by `margin`
    // counts as an improvement.
    void set_scores(std::vector<double> scores, double margin);

    // Those that it knows already are left out.
    void add_candidates(std::vector<Config> configs);

    // The candidate with the highest expected improvement.
    std::optional<Config> most_promising() const;
    std::optional<Config> most_promising_of(const std::vector<Config>& configs) const;

private:
    struct Candidate {
        Config config;
        float prior_score;
        std::size_t number = 0;  // in the surrogate
        bool open = true;
    };
    struct Pick;

    void consider(const Candidate& candidate, Pick& pick) const;

    Surrogate surrogate_;
    std::unordered_map<Config, std::size_t, ConfigHash> tries_;  // their numbers in the surrogate
    std::vector<float> observed_priors_;
    float score_to_beat_ = 0;
    std::vector<Candidate> candidates_;
    std::unordered_map<Config, std::size_t, ConfigHash> places_;  // in candidates_
};

// Takes the prior scores, less their mean, off `scores`, which leaves what the surrogate must explain.
// Gives that mean.
double remove_priors(std::vector<double>& scores, const std::vector<float>& priors);

}  // namespace warptune
