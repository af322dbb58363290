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
    double time(std::size_t number) const { return results_[number].time; }
    std::optional<double> time_of(const Config& config) const {
        return has(config) ? std::optional(time(numbers_.at(config))) : std::nullopt;
    }

    bool any_succeeded() const;
    std::size_t best() const { return best_; }
    // The last result that was the best so far by more than noise.
    std::size_t last_gain() const { return last_gain_; }
    // For each knob, the fastest result that has another value of it than the best has.
    const std::vector<std::optional<std::size_t>>& rivals() const { return rivals_; }
    // How many of `numbers` took no longer than `time`.
    std::size_t count_within(const std::vector<std::size_t>& numbers, double time) const;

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

    void rank(std::size_t number);

    std::vector<Result> results_;
    std::unordered_map<Config, std::size_t, ConfigHash> numbers_;
    std::size_t best_ = 0;
    std::vector<std::optional<std::size_t>> rivals_;
    std::size_t last_gain_ = 0;
};

}  // namespace warptune
