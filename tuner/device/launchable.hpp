// A route's steps, with their arguments, textures and symbols bound to the workspace's buffers as they are
// now.
#pragma once

#include "tuner/device/scratch_memory.hpp"
#include "tuner/device/timer.hpp"

namespace warptune {

struct BoundKernel {
    CUfunction function = nullptr;
    Geometry geometry;
    int registers = 0;
    int static_shared_bytes = 0;
    int local_bytes = 0;
    std::vector<std::string> arguments;
};

class Launchable {
public:
    // The module, and the buffers' layout, must last as long as this is launched. Throws NoRoom.
    Launchable(const Gpu& gpu, const LoadedModule& module, const Route& route, const Workspace& workspace)
        : Launchable(gpu, module, route, workspace, workspace.call()) {}
    // With the scalars and the launch of another call, on the same memory.
    Launchable(const Gpu& gpu, const LoadedModule& module, const Route& route, const Workspace& workspace,
               const Call& call);

    // All of the steps. The variables and arrays that they may write come from the workspace after `before`,
    // and go back to it afterwards.
    Timed timed(std::function<void()> before = {});

    // That of the first launch, which stands for the route in reports.
    BoundKernel& first_kernel() { return kernels_.front(); }
    const BoundKernel& first_kernel() const { return kernels_.front(); }
    ScratchMemory& scratch() { return scratch_; }

    std::optional<std::string> over_limit;  // then it cannot be launched

private:
    struct Variable {
        const DeviceBuffer* buffer;
        CUdeviceptr address;
    };

    void launch();
    void queue_inward(bool read_only) const;
    void queue_outward() const;
    std::optional<std::string> admit(BoundKernel& kernel) const;
    std::string argument(const Binding& binding, const Workspace& workspace, const Call& call);
    std::string texture_argument(const TextureBinding& binding, const Workspace& workspace);

    const Gpu& gpu_;
    const Workspace& workspace_;
    Scope scope_;
    ScratchMemory scratch_;
    std::vector<Step> steps_;
    std::vector<BoundKernel> kernels_;  // one for each step that is a launch
    std::vector<Texture> textures_;
    std::vector<Variable> variables_;
};

}  // namespace warptune
