// Makes one plan of the winners for several devices and sizes.
#pragma once

#include <string>
#include <vector>

#include "db/catalog.hpp"

namespace warptune {

// One winner's part in a merged plan.
struct MergedWinner {
    Run run;
    Winner winner;                    // of its plan, only what a heading shows
    Geometry launch;                  // of the original, as it was tuned
    std::vector<std::size_t> routes;  // in the merged plan; none if the original won
};

struct MergedPlan {
    // The first answer's call and original, and every winner's routes. A size that differs between the
    // winners and that no argument carries has become one more argument.
    Plan plan;
    std::vector<MergedWinner> winners;
    std::vector<std::string> left_out;  // and why
};

// Whether the call is a program's launch, whose sizes only describe it. A winner is then chosen by its
// launch, and serves any call that passes its checks.
bool is_recorded(const Plan& plan);

// "NVIDIA H100 (sm_90) at n=4096: why"
std::string describe_left_out(const Run& run, std::string_view why);

// The answers are drop-in winners of one source, each at the sizes that it was tuned at.
MergedPlan merge_winners(const std::vector<Answer>& answers);

}  // namespace warptune
