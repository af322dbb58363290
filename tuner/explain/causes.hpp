// The reasons why a kernel may be slow, each with a rough price by which they are ranked.
#pragma once

#include <vector>

#include "tuner/explain/pattern.hpp"

namespace warptune {

// All that was measured of the original, and of what beat it.
struct Evidence {
    const Generator& generator;
    const Device& device;
    const Trace& trace;
    const std::vector<Pattern>& patterns;
    const Winner& best;
    const Winner* relaid = nullptr;

    double time_us() const { return best.original_time_us.value; }
    double copy_us(double bytes) const { return bytes / best.copy_gb_per_s / 1000; }
    // For work that is spread over all multiprocessors.
    double cycles_us(double cycles) const {
        return cycles / device.multiprocessors / trace.residency.clock_mhz;
    }

    double occupancy() const;
    double waves() const;
};

// Prices come from counts and nominal rates. They are good for ranking, and are never shown as times.
struct Cause {
    Diagnosis diagnosis;
    double cost_us = 0;
};

// In how threads meet global memory.
std::vector<Cause> access_causes(const Evidence& evidence);
// In what each thread computes, and in how many threads there are.
std::vector<Cause> thread_causes(const Evidence& evidence);

// ", see the `records` template", unless that is what is being tuned.
std::string see_template(const Evidence& evidence, const std::string& name);
// " The tuner left out ...: why.", from the generator's first note that holds `naming`. Else empty.
std::string left_out(const Evidence& evidence, const std::string& naming);
// "32", "4.6"
std::string amount_text(double amount);

}  // namespace warptune
