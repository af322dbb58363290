// The reasons why a kernel may be slow, each with a rough price by which they are ranked.
#pragma once

#include <algorithm>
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
    // For work that is spread over all multiprocessors that have a block.
    double cycles_us(double cycles) const {
        const auto busy = std::min<std::int64_t>(device.multiprocessors, trace.residency.blocks);
        return cycles / static_cast<double>(busy) / trace.residency.clock_mhz;
    }

    double occupancy() const;
    double waves() const;
};

// Prices come from counts and nominal rates. They are good for ranking, and are never shown as times.
struct Cause {
    Diagnosis diagnosis;
    double cost_us = 0;
    Heat heat;  // where in the code it is; empty if that is the launch
};

// In how threads meet global memory.
std::vector<Cause> access_causes(const Evidence& evidence);
// In what each thread computes, and in how many threads there are.
std::vector<Cause> thread_causes(const Evidence& evidence);
// In how they meet shared and constant memory.
std::vector<Cause> shared_causes(const Evidence& evidence);
// What the winner's most valuable knob says of the original.
Diagnosis winner_cause(const Winner& best);

// ", see the `records` template", unless that is what is being tuned.
std::string see_template(const Evidence& evidence, const std::string& name);
// " The tuner left out ...: why.", from the generator's first note that holds `naming`. Else empty.
std::string left_out(const Evidence& evidence, const std::string& naming);
// " The winner does so with `pad.tile=1`, and takes 1.80x as long without.", if it is credited with a knob
// whose name starts so. Else as `left_out`.
std::string outcome_text(const Evidence& evidence, std::string_view knob_prefix, const std::string& naming);
// "32", "4.6"
std::string amount_text(double amount);

}  // namespace warptune
