// A plan's code on a GPU, and the texture objects and scratch memory that its kernels use.
#pragma once

#include <map>
#include <memory>
#include <tuple>
#include <vector>

#include "core/arguments.hpp"
#include "db/library/scratch.hpp"

namespace warptune::library {

class DeviceModule {
public:
    // In the thread's context if that is on the device, else in the device's primary one.
    DeviceModule(const Plan& plan, int device);
    DeviceModule(const DeviceModule&) = delete;
    DeviceModule& operator=(const DeviceModule&) = delete;
    ~DeviceModule();

    // The rest need this to be current.
    cu::Context context() const { return context_; }

    cu::Function function(const Entry& entry) const;
    // Throws a Failure unless it has that size.
    cu::Address variable(const Entry& entry, std::size_t size_bytes) const;

    // The binding's objects for this buffer, made on first use. Null if textures cannot cover it.
    const cu::Texture* textures(const TextureBinding& binding, cu::Address data, std::size_t size_bytes);

    // For a context that has ended, and taken the module and its textures along.
    void abandon() { module_ = nullptr; }

    std::shared_ptr<ScratchPool>& scratch_pool() { return scratch_pool_; }

private:
    int load(const Plan& plan, int device);

    cu::Context context_ = nullptr;
    cu::Module module_ = nullptr;
    const std::size_t texture_align_bytes_;
    const std::size_t most_texels_;
    // By the buffer's address and size, and the binding's numbers.
    std::map<std::tuple<cu::Address, std::size_t, int, int, int>, std::vector<cu::Texture>> texture_sets_;
    std::vector<cu::Texture> textures_;
    std::shared_ptr<ScratchPool> scratch_pool_;
};

// Opts in to more shared memory if need be. False if the function cannot have this launch on its device.
bool admit(cu::Function function, const Geometry& geometry);

void queue_kernel(cu::Function function, const Geometry& geometry, void* stream,
                  const void* const* arguments);

}  // namespace warptune::library
