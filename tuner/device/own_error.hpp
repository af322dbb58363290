// The rounding error that the original has itself on one call, by which variants that round otherwise are
// judged. It is measured only once one of them needs it, since that takes launches of the original.
#pragma once

#include "tuner/device/reference.hpp"

namespace warptune {

// The copy of the original faulted or hung, which is no verdict on the variant that needed it.
class CopyFailed : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

class OwnError {
public:
    explicit OwnError(Rounding rounding) : rounding_(rounding) {}

    // They only grow, so what has passed stays right.
    const Tolerances& tolerances() const { return tolerances_; }
    bool is_measured() const { return runs_ > 0; }

    // Whether there is more to learn that could matter to an output with these deviations.
    bool could_excuse(const std::map<std::string, double>& deviations, const Workspace& workspace) const;
    // Runs the trial's original, which is the copy that rounds at random, and so overwrites the outputs.
    void learn(const Trial& trial, CUdeviceptr plan_address, const std::map<std::string, double>& deviations);

private:
    Rounding rounding_;
    Tolerances tolerances_;
    unsigned runs_ = 0;
};

}  // namespace warptune
