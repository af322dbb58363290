// A recorded program's turn on its GPU, among the tuners that share it. All its processes share the one turn,
// since they may wait for each other.
#pragma once

#include "tuner/capture/program.hpp"
#include "tuner/device/gpu_lock.hpp"

namespace warptune::capture {

class GpuTurn {
public:
    GpuTurn(const UsersProgram& program, std::filesystem::path folder)
        : program_(program), folder_(std::move(folder)) {}

    // If the program has come to its first launch, waits for the turn and lets it go on. The turn lasts as
    // long as this object.
    bool give_if_asked();
    double waited_s() const { return waited_s_; }

private:
    const UsersProgram& program_;
    const std::filesystem::path folder_;
    std::optional<GpuLock> lock_;
    double waited_s_ = 0;
};

}  // namespace warptune::capture
