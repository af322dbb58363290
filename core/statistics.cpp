#include "core/statistics.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>
#include <vector>

#include "core/random.hpp"

namespace warptune {
namespace {

double middle_of(std::vector<double>& samples) {
    const auto upper = samples.begin() + std::ssize(samples) / 2;
    std::nth_element(samples.begin(), upper, samples.end());
    return samples.size() % 2 == 1 ? *upper : (*upper + *std::max_element(samples.begin(), upper)) / 2;
}

// How many of the smallest samples lie below the median's interval. The number of samples below the
// true median is binomial, and each tail may hold 2.5%.
std::size_t samples_outside(std::size_t count) {
    const auto n = static_cast<double>(count);
    double log_chance = -n * std::log(2.0);
    double tail = 0;
    for (std::size_t k = 0;; k++) {
        tail += std::exp(log_chance);
        if (tail > 0.025) return k == 0 ? 0 : k - 1;
        log_chance += std::log((n - static_cast<double>(k)) / static_cast<double>(k + 1));
    }
}

// A timer can read 0 for a kernel that does nothing.
double time_ratio(double original, double candidate) {
    return original > 0 && candidate > 0 ? original / candidate : 1;
}

// The timer's tick, as far as the samples show it: the least step between them, if most are repeats.
double visible_tick(std::span<const double> samples) {
    std::vector<double> sorted(samples.begin(), samples.end());
    std::ranges::sort(sorted);
    sorted.erase(std::unique(sorted.begin(), sorted.end()), sorted.end());
    if (2 * sorted.size() > samples.size()) return 0;
    double tick = 0;
    for (std::size_t i = 1; i < sorted.size(); i++) {
        if (i == 1 || sorted[i] - sorted[i - 1] < tick) tick = sorted[i] - sorted[i - 1];
    }
    return tick;
}

}  // namespace

Estimate median(std::span<const double> samples) {
    if (samples.empty()) return {};
    std::vector<double> sorted(samples.begin(), samples.end());
    const double middle = middle_of(sorted);
    std::ranges::sort(sorted);
    const std::size_t outside = samples_outside(sorted.size());
    return {middle, sorted[outside], sorted[sorted.size() - 1 - outside]};
}

Estimate speedup(std::span<const double> original, std::span<const double> candidate) {
    if (original.size() != candidate.size())
        throw std::invalid_argument("speedup: the samples do not pair up");
    const Estimate before = median(original);
    const Estimate after = median(candidate);
    const double ratio = time_ratio(before.value, after.value);
    constexpr std::size_t fewest_to_resample = 10;
    if (original.size() < fewest_to_resample) {
        return {ratio, std::min(ratio, time_ratio(before.low, after.high)),
                std::max(ratio, time_ratio(before.high, after.low))};
    }

    // Resampling whole pairs cancels the drift that both kernels saw.
    constexpr std::size_t resamples = 1000;
    std::mt19937_64 random(original.size());
    std::vector<double> ratios(resamples), a(original.size()), b(original.size());
    for (double& resampled : ratios) {
        for (std::size_t i = 0; i < a.size(); i++) {
            const std::size_t pair = random_below(random, a.size());
            a[i] = original[pair];
            b[i] = candidate[pair];
        }
        resampled = time_ratio(middle_of(a), middle_of(b));
    }
    std::ranges::sort(ratios);

    // Medians of a coarse timer jump by whole ticks, which resampling can miss.
    const double half_tick = std::min(visible_tick(original), visible_tick(candidate)) / 2;
    const double blur = 1 + (half_tick > 0 ? half_tick / std::max(before.value, after.value) : 0);
    constexpr std::size_t tail = resamples / 40;
    return {ratio, std::min(ratio, ratios[tail]) / blur,
            std::max(ratio, ratios[resamples - 1 - tail]) * blur};
}

bool significant(const Estimate& speedup) {
    return speedup.low > 1.005;
}

bool could_win(std::span<const double> samples, double best_time) {
    // Disturbances only add time, and a first sample is often disturbed, so few samples get a wide margin.
    const double margin = samples.size() < 3    ? 0.15
                          : samples.size() < 7  ? 0.03
                          : samples.size() < 15 ? 0.01
                                                : 0.003;
    return median(samples).low <= best_time * (1 + margin);
}

}  // namespace warptune
