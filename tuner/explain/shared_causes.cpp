// Causes in shared and constant memory, where a warp's request may take several passes.
#include <fmt/format.h>

#include "tuner/explain/causes.hpp"

namespace warptune {
namespace {

Cause conflict_cause(const Evidence& evidence, const Conflicts& conflicts, double cycles_a_pass,
                     const std::string& kind, std::string_view request, const std::string& rest) {
    if (conflicts.requests == 0) return {};
    return {{kind, "",
             fmt::format("A warp's {} takes {} passes where {} would do, since its lanes {}", request,
                         amount_text((conflicts.least_passes + conflicts.extra_passes) / conflicts.requests),
                         amount_text(conflicts.least_passes / conflicts.requests), rest)},
            evidence.cycles_us(cycles_a_pass * conflicts.extra_passes * evidence.trace.scale()),
            conflicts.heat};
}

}  // namespace

std::vector<Cause> shared_causes(const Evidence& evidence) {
    const Trace& trace = evidence.trace;
    return {
        conflict_cause(evidence, trace.banks, 1, "bank_conflicts", "access to shared memory",
                       "use different words of one bank. One more element in each row of the array would "
                       "spread a column over the banks." +
                           outcome_text(evidence, "pad.", "padding")),
        conflict_cause(
            evidence, trace.shared_atomics, 2, "atomics", "atomic in shared memory",
            "update the same word or bank. Combine values within the warp first, or keep several copies."),
        conflict_cause(evidence, trace.constants, 2, "constant_memory", "load from constant memory",
                       "read different entries. Shared or global memory serves those together." +
                           outcome_text(evidence, "table.", "constant table"))};
}

}  // namespace warptune
