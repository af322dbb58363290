#include "db/succession.hpp"

#include <algorithm>
#include <tuple>

namespace warptune {
namespace {

// Whether a run that is later than this one, on its device, has winners and passes the test.
template <class Test>
bool has_later_winners(const Run& run, const std::vector<Run>& runs, Test test) {
    for (const Run& other : runs) {
        if (other.id.value == run.id.value) break;
        if (other.has_winners && device_distance(other.device, run.device) == 0 && test(other)) return true;
    }
    return false;
}

}  // namespace

bool is_replaced(const Run& run, const std::vector<Run>& runs) {
    const auto question = [](const Subject& s) { return std::tie(s.input, s.cache, s.sizes); };
    return has_later_winners(
        run, runs, [&](const Run& other) { return question(other.subject) == question(run.subject); });
}

bool is_superseded(const Run& run, const std::vector<Run>& runs) {
    const auto current = std::find_if(runs.begin(), runs.end(), [&](const Run& other) {
        return other.has_winners && device_distance(other.device, run.device) == 0;
    });
    // Winners are chosen from the measurements of earlier runs too, which are as current as they are.
    const auto feeds_current_winners = [&](const Run& other) {
        return same_subject(other, run) && other.toolchain == run.toolchain && !is_replaced(other, runs);
    };
    const auto has_other_source = [&](const Run&) {
        return current->subject.source_hash != run.subject.source_hash;
    };
    return has_later_winners(run, runs, has_other_source) ||
           (is_replaced(run, runs) && !has_later_winners(run, runs, feeds_current_winners));
}

bool is_judged(const Run& run, const std::vector<Run>& runs) {
    return run.has_winners ||
           has_later_winners(run, runs, [&](const Run& other) { return same_subject(other, run); });
}

}  // namespace warptune
