#include "search/strategies/results.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "core/random.hpp"

namespace warptune {
namespace {

// Tukey's lambda approximation.
double normal_quantile(double p) {
    return 4.91 * (std::pow(p, 0.14) - std::pow(1 - p, 0.14));
}

}  // namespace

bool ResultLog::record(const Config& config, double time) {
    constexpr double clear_gain = 0.995;
    const auto [entry, fresh] = numbers_.try_emplace(config, size());
    const std::size_t number = entry->second;
    if (!fresh) {
        results_[number].time = time;
        best_ = 0;
        rivals_.clear();
        for (std::size_t each = 0; each < size(); each++) rank(each);
        return false;
    }
    results_.push_back({config, time});
    rank(number);
    if (time < clear_gain * results_[last_gain_].time) last_gain_ = number;
    return true;
}

void ResultLog::rank(std::size_t number) {
    const std::size_t loser = time(number) < time(best_) ? std::exchange(best_, number) : number;
    rivals_.resize(config(number).size());
    for (std::size_t knob = 0; knob < rivals_.size(); knob++) {
        if (config(loser)[knob] == config(best_)[knob]) continue;
        std::optional<std::size_t>& rival = rivals_[knob];
        if (!rival || time(loser) <= time(*rival)) rival = loser;
    }
}

bool ResultLog::any_succeeded() const {
    return !results_.empty() && std::isfinite(results_[best_].time);
}

std::size_t ResultLog::count_within(const std::vector<std::size_t>& numbers, double time) const {
    return static_cast<std::size_t>(
        std::ranges::count_if(numbers, [&](std::size_t number) { return results_[number].time <= time; }));
}

std::vector<std::size_t> ResultLog::digest(std::size_t count, std::mt19937_64& random) const {
    std::vector<std::size_t> numbers(size());
    std::iota(numbers.begin(), numbers.end(), 0);
    std::ranges::stable_sort(numbers, {}, [this](std::size_t number) { return results_[number].time; });
    if (size() <= count) return numbers;
    for (std::size_t i = count / 3; i < count; i++)
        std::swap(numbers[i], numbers[i + random_below(random, size() - i)]);
    numbers.resize(count);
    return numbers;
}

std::vector<double> ResultLog::scores(const std::vector<std::size_t>& numbers) const {
    std::vector<double> scores;
    scores.reserve(numbers.size());
    for (const std::size_t number : numbers) scores.push_back(results_[number].time);
    std::vector<double> sorted = scores;
    std::ranges::sort(sorted);
    for (double& score : scores) {
        const auto [from, to] = std::equal_range(sorted.begin(), sorted.end(), score);
        const auto twice_the_rank = static_cast<double>((from - sorted.begin()) + (to - sorted.begin()));
        score = -normal_quantile(twice_the_rank / static_cast<double>(2 * sorted.size()));
    }
    return scores;
}

}  // namespace warptune
