// Runs the original for its output, and refuses one that cannot serve as the reference.
#pragma once

#include "tuner/device/launchable.hpp"
#include "tuner/device/timer.hpp"
#include "tuner/device/verifier.hpp"

namespace warptune {

// The original's first launch went outside its buffers. The text follows "the original".
class Overrun : public std::runtime_error {
public:
    Overrun(const std::string& what, bool is_fault) : std::runtime_error(what), faulted(is_fault) {}
    bool faulted;  // and so this process can launch no more
};

struct Trial {
    const BenchSetup& setup;
    Launchable& original;
    Workspace& workspace;
    Verifier& verifier;
    Timer& timer;
};

// Runs the original on what the buffers hold, and gives its time. Throws an Overrun.
double run_inside(const Trial& trial);

// Sets the baseline's written buffers, variations and racing buffer; with `is_known`, it has the last two of
// this call already. Throws an Overrun, or InputError if the original hangs, writes nothing, differs from run
// to run in a way that atomics do not explain, or reads memory that nothing has written. Gives the times of
// its launches, in microseconds, as Timer::run_once does.
std::vector<double> establish_reference(const Trial& trial, bool is_known, Baseline& baseline);

}  // namespace warptune
