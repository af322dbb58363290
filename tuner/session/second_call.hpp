// Verifies variants on a call that is not the tuned one, since one call proves too little.
#pragma once

#include <algorithm>
#include <vector>

#include "tuner/session/pipeline.hpp"

namespace warptune {

class SecondCalls {
public:
    SecondCalls(const Tools& tools, const Runnable& original, std::vector<std::string>& warnings);

    // A verdict for each, from the most different call that it serves and that the original is valid for, and
    // from the problem's other launches that it serves. The bench is left on one of those calls.
    std::vector<Measurement> verify(const std::vector<Runnable>& variants);
    bool are_all_invalid() const { return std::ranges::count(is_invalid_, false) == 0; }
    // The widest that any of the calls has needed, for variants that round in that way.
    Tolerances rounding_tolerances(Rounding rounding) const {
        return rounding_tolerances_.contains(rounding) ? rounding_tolerances_.at(rounding) : Tolerances();
    }

private:
    // On the bench's present call. Nothing if the original does not hold up there.
    std::optional<std::vector<Measurement>> verify_here(const std::vector<const Runnable*>& variants,
                                                        const std::string& where);
    void verify_on_other_launch(std::size_t index, const std::vector<Runnable>& variants,
                                std::vector<Measurement>& verdicts);

    Tools tools_;
    std::vector<std::string>& warnings_;
    const Runnable& original_;
    const Call& tuned_;
    std::vector<Call> calls_;
    std::vector<bool> is_invalid_;
    std::vector<bool> is_launch_invalid_;
    std::map<Rounding, Tolerances> rounding_tolerances_;
};

}  // namespace warptune
