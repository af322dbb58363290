// The statistics that turn samples into a time, and two kernels' samples into a verdict.
#pragma once

#include <span>

namespace warptune {

// A figure and its 95% confidence interval.
struct Estimate {
    double value = 0;
    double low = 0;
    double high = 0;
};

// The interval assumes nothing about the distribution. With too few samples it is their range.
Estimate median(std::span<const double> samples);

// How many times faster the candidate is: the ratio of the two medians. The samples were taken
// interleaved, so the two spans are equally long and pair up.
Estimate speedup(std::span<const double> original, std::span<const double> candidate);

// Whether a speed-up is beyond noise and large enough to be worth a different kernel.
bool significant(const Estimate& speedup);

// Whether a variant with these samples (one or more) could still beat `best_time`, and so deserves more.
bool could_win(std::span<const double> samples, double best_time);

}  // namespace warptune
