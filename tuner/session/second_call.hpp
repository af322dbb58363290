// Verifies variants on a call that is not the tuned one, since one call proves too little.
#pragma once

#include <vector>

#include "tuner/session/pipeline.hpp"

namespace warptune {

class SecondCalls {
public:
    explicit SecondCalls(const Tools& tools);

    // A verdict for each, from the most different call that it serves and that the original is valid for. The
    // bench is left on one of those calls.
    std::vector<Measurement> verify(const std::vector<Runnable>& variants);

private:
    Bench& bench_;
    const Call& tuned_;
    std::vector<Call> calls_;
    std::vector<bool> is_invalid_;
};

}  // namespace warptune
