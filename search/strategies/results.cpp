#include "search/strategies/results.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "search/random.hpp"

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
        best_ = static_cast<std::size_t>(std::ranges::min_element(results_, {}, &Result::time) -
                                         results_.begin());
        return false;
    }
    results_.push_back({config, time});
    if (time < results_[best_].time) best_ = number;
    if (time < clear_gain * results_[last_gain_].time) last_gain_ = number;
    return true;
}

bool ResultLog::any_succeeded() const {
    return !results_.empty() && std::isfinite(results_[best_].time);
}

std::size_t ResultLog::close_to_best(double ratio) const {
    std::size_t count = 0;
    for (std::size_t number = 0; number < size(); number++)
        count += number != best_ && results_[number].time < ratio * results_[best_].time;
    return count;
}

std::optional<ResultLog::Rival> ResultLog::draw_rival(double ratio, std::mt19937_64& random) const {
    const Result& best = results_[best_];
    std::optional<Rival> drawn;
    std::size_t chances = 0;
    for (std::size_t param = 0; param < best.config.size(); param++) {
        std::optional<Rival> rival;
        double time = ratio * best.time;
        for (std::size_t number = 0; number < size(); number++) {
            if (results_[number].time >= time || config(number)[param] == best.config[param]) continue;
            rival = {param, number};
            time = results_[number].time;
        }
        if (!rival) continue;
        const auto place = static_cast<std::size_t>(
            std::ranges::count_if(results_, [&](const Result& result) { return result.time <= time; }));
        chances += place;
        if (random_below(random, chances) < place) drawn = rival;
    }
    return drawn;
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
