// Wall-clock time since a moment, for deadlines and budgets.
#pragma once

#include <chrono>

namespace warptune {

class Stopwatch {
public:
    double elapsed_s() const {
        return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
    }

private:
    std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

}  // namespace warptune
