// Guesses a slow kernel's variants' times from part of its work, so that a search can try many of them.
//
// A guess only steers the search. It is neither stored nor reported, and a variant that is to win is first
// verified and timed whole.
#pragma once

#include <optional>
#include <vector>

#include "tuner/device/bench.hpp"

namespace warptune {

class Screening {
public:
    Screening() = default;
    // Times the original on parts of about that length, and keeps those that are much quicker than the whole.
    Screening(const Generator& generator, Bench& bench, const Runnable& original, double original_us,
              double part_us);

    // Nothing if the variant serves no part, fails on it, or is fast enough to be measured whole.
    std::optional<double> guess_us(Bench& bench, const Runnable& variant) const;

private:
    struct Part {
        Call call;
        double scale = 1;  // from its time to the whole launch's
    };

    std::vector<Part> parts_;
};

}  // namespace warptune
