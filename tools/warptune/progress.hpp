// Shows a search's progress on standard error: a bar on a terminal, plain lines elsewhere.
#pragma once

#include <string>

#include "tuner/session/session.hpp"

namespace warptune {

class ProgressDisplay {
public:
    explicit ProgressDisplay(bool replayed);
    ProgressDisplay(const ProgressDisplay&) = delete;
    ProgressDisplay& operator=(const ProgressDisplay&) = delete;
    ~ProgressDisplay();

    void show(const Progress& progress);

private:
    bool replayed_;
    bool on_terminal_;
    double shown_at_s_ = -1e9;
    std::string shown_best_;
};

}  // namespace warptune
