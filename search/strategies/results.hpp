// The times that the model search has been told, and the scores that it models in their place.
#pragma once

#include <optional>
#include <random>
#include <unordered_map>
#include <vector>

#include "search/space.hpp"

namespace warptune {

// Results are numbered in the order that they came. A failure's time is infinite.
class ResultLog {
public:
    // False if the configuration had a time already, which this one replaces.
    bool record(const Config& config, double time);

    std::size_t size() const { return results_.size(); }
    bool has(const Config& config) const { return numbers_.contains(config); }
    const Config& config(std::size_t number) const { return results_[number].config; }

    bool any_succeeded() const;
    std::size_t best() const { return best_; }
    // The last result that was the best so far by more than noise.
    std::size_t last_gain() const { return last_gain_; }
    // How many others took less than `ratio` times as long as the best.
    std::size_t close_to_best(double ratio) const;

    // The fastest result that differs from the best in one given parameter, and perhaps in others.
    struct Rival {
        std::size_t param;
        std::size_t number;
    };
    // One that took less than `ratio` times as long as the best, if there is any. Its chance goes by how
    // many results are ahead of it, since the search has then neglected it the more.
    std::optional<Rival> draw_rival(double ratio, std::mt19937_64& random) const;

    // Up to `count`: first the fastest, in order, which show where to refine; then a sample of the rest,
    // which shows what to avoid.
    std::vector<std::size_t> digest(std::size_t count, std::mt19937_64& random) const;
    // Normal scores of their ranks, high for fast. Ranks keep a few very slow variants from hiding the rest.
    std::vector<double> scores(const std::vector<std::size_t>& numbers) const;

private:
    struct Result {
        Config config;
        double time;
    };

    std::vector<Result> results_;
    std::unordered_map<Config, std::size_t, ConfigHash> numbers_;
    std::size_t best_ = 0;
    std::size_t last_gain_ = 0;
};

}  // namespace warptune
