// A kernel with its arguments, textures and symbols bound to the workspace's buffers as they are now.
#pragma once

#include "tuner/device/workspace.hpp"

namespace warptune {

class Launchable {
public:
    // The module, and the buffers' layout, must last as long as this is launched.
    Launchable(const Gpu& gpu, const LoadedModule& module, const Route& route, const Workspace& workspace)
        : Launchable(gpu, module, route, workspace, workspace.call()) {}
    // With the scalars and the launch of another call, on the same memory.
    Launchable(const Gpu& gpu, const LoadedModule& module, const Route& route, const Workspace& workspace,
               const Call& call);

    void launch();

    Geometry geometry;
    int registers = 0;
    int static_shared_bytes = 0;
    int local_bytes = 0;
    std::optional<std::string> over_limit;  // then it cannot be launched

private:
    std::string texture_argument(const TextureBinding& binding, const Workspace& workspace);

    const Gpu& gpu_;
    CUfunction function_;
    std::vector<std::string> arguments_;
    std::vector<Texture> textures_;
};

}  // namespace warptune
