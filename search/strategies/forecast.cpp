#include "search/strategies/forecast.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

namespace warptune {
namespace {

double expected_improvement(double lead, double deviation) {
    const double z = lead / deviation;
    return deviation * std::exp(-z * z / 2) * std::numbers::inv_sqrtpi / std::numbers::sqrt2 +
           lead * std::erfc(-z / std::numbers::sqrt2) / 2;
}

}  // namespace

struct Forecast::Pick {
    const Candidate* candidate = nullptr;
    float mean = 0;
    float variance = 0;
    double promise = 0;

    std::optional<Config> config() const {
        return candidate ? std::optional(candidate->config) : std::nullopt;
    }
};

double remove_priors(std::vector<double>& scores, const std::vector<float>& priors) {
    const double mean =
        std::accumulate(priors.begin(), priors.end(), 0.0) / static_cast<double>(priors.size());
    for (std::size_t i = 0; i < scores.size(); i++) scores[i] -= priors[i] - mean;
    return mean;
}

void Forecast::add_try(const Config& config) {
    if (!tries_.try_emplace(config, tries()).second) return;
    if (const auto place = places_.find(config); place != places_.end())
        candidates_[place->second].open = false;
    surrogate_.add_try(surrogate_.covariance().point(config));
}

void Forecast::observe(const Config& config) {
    add_try(config);
    surrogate_.observe(tries_.at(config));
    observed_priors_.push_back(surrogate_.covariance().prior_score(config));
}

void Forecast::set_scores(std::vector<double> scores, double margin) {
    const double best = std::ranges::max(scores);
    score_to_beat_ = static_cast<float>(best + margin + remove_priors(scores, observed_priors_));
    surrogate_.set_scores(scores);
}

void Forecast::add_candidates(std::vector<Config> configs) {
    const std::size_t first = candidates_.size();
    std::vector<Point> points;
    for (Config& config : configs) {
        if (knows(config)) continue;
        places_.emplace(config, candidates_.size());
        points.push_back(surrogate_.covariance().point(config));
        const float prior_score = surrogate_.covariance().prior_score(config);
        candidates_.push_back({std::move(config), prior_score});
    }
    std::size_t number = surrogate_.add_candidates(points);
    for (std::size_t place = first; place < candidates_.size(); place++) candidates_[place].number = number++;
}

void Forecast::consider(const Candidate& candidate, Pick& pick) const {
    const float mean = surrogate_.mean(candidate.number) + candidate.prior_score;
    const float variance = std::max(surrogate_.variance(candidate.number), 1e-6F);
    // The expectation rises with both, so most candidates need no more than this.
    if (!candidate.open || (pick.candidate && mean <= pick.mean && variance <= pick.variance)) return;
    const double promise = expected_improvement(mean - score_to_beat_, std::sqrt(variance));
    if (!pick.candidate || promise > pick.promise) pick = {&candidate, mean, variance, promise};
}

std::optional<Config> Forecast::most_promising() const {
    Pick pick;
    for (const Candidate& candidate : candidates_) consider(candidate, pick);
    return pick.config();
}

std::optional<Config> Forecast::most_promising_of(const std::vector<Config>& configs) const {
    Pick pick;
    for (const Config& config : configs) {
        if (const auto place = places_.find(config); place != places_.end())
            consider(candidates_[place->second], pick);
    }
    return pick.config();
}

}  // namespace warptune
