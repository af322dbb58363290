#include "core/statistics.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <numeric>
#include <vector>

#include "core/random.hpp"

namespace warptune {
namespace {

// Simulated event timings in microseconds: skewed noise, an outlier in twenty, and a 32 ns tick.
std::vector<double> timings(std::mt19937_64& random, double time_us, double noise, std::size_t count) {
    const auto fraction = [&] { return (static_cast<double>(random_below(random, 100000)) + 0.5) / 100000; };
    std::vector<double> samples(count);
    for (double& sample : samples) {
        const double skewed = fraction() - std::log(fraction());
        const double outlier = random_below(random, 20) == 0 ? 1 + fraction() : 1;
        sample = std::round(time_us * (1 + noise * skewed) * outlier / 0.032) * 0.032;
    }
    return samples;
}

int significant_in(int runs, double original_us, double candidate_us, double noise, std::size_t pairs) {
    std::mt19937_64 random(1);
    int count = 0;
    while (runs-- > 0) {
        const std::vector<double> original = timings(random, original_us, noise, pairs);
        count += significant(speedup(original, timings(random, candidate_us, noise, pairs)));
    }
    return count;
}

TEST(Statistics, TheMediansIntervalComesFromTheBinomialTable) {
    std::vector<double> samples(100);
    std::iota(samples.rbegin(), samples.rend(), 1);
    const Estimate hundred = median(samples);
    EXPECT_EQ(std::tuple(hundred.low, hundred.value, hundred.high), std::tuple(40, 50.5, 61));
    const Estimate three = median(std::vector<double>{9, 1, 4});
    EXPECT_EQ(std::tuple(three.low, three.value, three.high), std::tuple(1, 4, 9));
}

TEST(Statistics, IdenticalKernelsShowNoGain) {
    EXPECT_LE(significant_in(100, 75, 75, 0.02, 40), 1);
    EXPECT_EQ(significant_in(50, 3.4, 3.4, 0.005, 40), 0);
    EXPECT_EQ(significant_in(50, 75, 75, 0.02, 5), 0);
}

TEST(Statistics, ASmallRealGainShows) {
    EXPECT_EQ(significant_in(10, 75, 73.5, 0.01, 100), 10);
    EXPECT_EQ(significant_in(10, 73.5, 75, 0.01, 100), 0);
}

TEST(Statistics, PairingCancelsDrift) {
    std::vector<double> original, candidate;
    for (int i = 0; i < 60; i++) {
        candidate.push_back(100 + i);
        original.push_back(1.03 * candidate.back());
    }
    EXPECT_NEAR(speedup(original, candidate).low, 1.03, 1e-9);
}

TEST(Statistics, HopelessVariantsGoEarlyAndContendersStay) {
    std::mt19937_64 random(1);
    const double best = median(timings(random, 75, 0.01, 1001)).value;
    int contenders_dropped = 0;
    for (int run = 0; run < 200; run++) {
        EXPECT_FALSE(could_win(timings(random, 95, 0.01, 1), best));
        EXPECT_FALSE(could_win(timings(random, 79, 0.01, 3), best));
        EXPECT_FALSE(could_win(timings(random, 76.8, 0.01, 15), best));
        for (const std::size_t count : {3, 7, 15})
            contenders_dropped += !could_win(timings(random, 74.5, 0.01, count), best);
    }
    EXPECT_EQ(contenders_dropped, 0);
}

}  // namespace
}  // namespace warptune
