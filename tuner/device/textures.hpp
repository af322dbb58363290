// A call's texture and surface objects, and the CUDA arrays behind them.
#pragma once

#include <functional>
#include <map>

#include "tuner/device/gpu.hpp"

namespace warptune {

// An array has a copy in plain memory, its region, which is what gets filled, reset and compared.
class Textures {
public:
    Textures() = default;
    // `address_of` finds a buffer or region. Throws InputError for one that the driver refuses.
    Textures(const Call& call, const std::function<CUdeviceptr(const std::string&)>& address_of);

    std::uint64_t handle(const std::string& name) const { return handles_.at(name); }

    // These do nothing for a region that is no array's.
    void queue_to_array(const std::string& region, CUstream stream) const;
    void queue_from_array(const std::string& region, CUstream stream) const;

private:
    struct Array {
        CudaArray array;
        CUDA_MEMCPY3D inward{};
    };

    CUarray array_for(const TextureObject& texture, CUdeviceptr texels, bool has_surface);
    CUDA_RESOURCE_DESC resource_of(const TextureObject& texture, CUdeviceptr texels, const Call& call);

    std::map<std::string, Array> arrays_;  // by region
    std::vector<Texture> textures_;
    std::vector<Surface> surfaces_;
    std::map<std::string, std::uint64_t> handles_;
};

}  // namespace warptune
