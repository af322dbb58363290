// Verifies variants on a call that is not the tuned one, since one call proves too little.
#pragma once

#include <vector>

#include <algorithm>
#include "tuner/session/pipeline.hpp"

namespace warptune {

class SecondCalls {
public:
    SecondCalls(const Tools& tools, const Runnable& original);

    // A verdict for each, from the most different call that it serves and that the original is valid for. The
    // bench is left on one of those calls.
    std::vector<Measurement> verify(const std::vector<Runnable>& variants);
    bool are_all_invalid() const { return std::ranges::count(is_invalid_, false) == 0; }

private:
    // Nothing if the original does not hold up on that call.
    std::optional<std::vector<Measurement>> verify_on(const Call& call,
                                                      const std::vector<const Runnable*>& variants);

    Bench& bench_;
    const Runnable& original_;
    const Call& tuned_;
    std::vector<Call> calls_;
    std::vector<bool> is_invalid_;
};

}  // namespace warptune
