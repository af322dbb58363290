// A recorded program's turn on its GPU, among the tuners that share it. All its processes share the one turn,
// since they may wait for each other.
#pragma once

#include "core/stopwatch.hpp"
#include "tuner/capture/program.hpp"
#include "tuner/device/gpu_lock.hpp"

namespace warptune::capture {

// Once it has been taken, it lasts as long as this object.
class GpuTurn {
public:
    // If the GPU is known, this waits for it, since a wait within the program could trip the program's own
    // time limits.
    GpuTurn(const UsersProgram& program, const std::filesystem::path& folder);

    // Lets the processes that have come to their first launch go on, unless another tuner has the GPU.
    void give_if_asked();
    // For which they were kept waiting.
    double waited_s() const { return waited_s_; }

private:
    const UsersProgram& program_;
    const std::filesystem::path link_;
    std::optional<GpuLock> lock_;
    std::optional<Stopwatch> waiting_;
    double waited_s_ = 0;
};

}  // namespace warptune::capture
