// A route's scratch buffers in the GPU worker, each between guards.
#pragma once

#include "tuner/device/workspace.hpp"

namespace warptune {

class ScratchMemory {
public:
    // Throws NoRoom if they do not fit beside the workspace.
    ScratchMemory(const Workspace& workspace, const Route& route, const Scope& scope);
    ScratchMemory(const ScratchMemory&) = delete;
    ScratchMemory& operator=(const ScratchMemory&) = delete;
    ~ScratchMemory();

    CUdeviceptr address(std::size_t index) const { return buffers_.at(index).memory.data(); }
    void queue_clear(std::size_t index) const;
    // Other bytes each time, so that a step which reads what no step has written gives a wrong output.
    void queue_noise();
    // "writes past the end of ...", if some step has.
    std::optional<std::string> overrun() const;

private:
    struct Named {
        std::string name;
        GuardedMemory memory;
    };

    Harness& harness_;
    std::vector<Named> buffers_;
    std::size_t total_bytes_ = 0;
    std::uint64_t seed_ = std::uint64_t{1} << 63;  // far from those of the call's buffers
};

}  // namespace warptune
