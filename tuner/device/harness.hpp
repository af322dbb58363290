// Queues the kernels of harness.cu and harness_comparing.cu, and brings back what they find.
#pragma once

#include <span>
#include <vector>

#include "tuner/compare/comparison.hpp"
#include "tuner/device/gpu.hpp"
#include "tuner/device/harness_types.hpp"

namespace warptune {

class Harness {
public:
    // `most_checks` is how many checks may be queued between two calls of `findings`.
    Harness(const Gpu& gpu, const std::string& image, const std::string& comparing_image,
            std::size_t most_checks);

    const Gpu& gpu() const { return gpu_; }

    void write_noise(const Noise& noise) const;
    void stir(const Floats& floats) const;
    void queue_gate(CUdeviceptr released, unsigned ticket) const;
    void flush_l2() const;

    // Checks. Each adds one finding; a checksum or a hash is its finding's count.
    void check_noise(const Noise& noise);
    void checksum(CUdeviceptr data, std::size_t size_bytes);
    void hash_records(const warptune_compare::List& list);
    void compare(const warptune_compare::Comparison& comparison);
    // Waits for the checks queued since the last call, and gives their findings in order.
    std::vector<Finding> findings();

    // Memory for anyone's passing use. It is also what a flush reads.
    CUdeviceptr staging() const { return staging_.get(); }
    static std::size_t staging_bytes(const Device& device);
    // Likewise on the host. It is pinned, so the device copies from it at the full rate of its link.
    std::span<char> host_staging(std::size_t size_bytes) const;

private:
    CUdeviceptr next_finding();

    const Gpu& gpu_;
    LoadedModule module_, comparing_;
    CUfunction gate_, flush_, checksum_, hash_records_, stir_, write_noise_, check_noise_, compare_;
    DeviceMemory staging_, findings_;
    mutable HostMemory host_staging_;
    mutable std::size_t host_staging_bytes_ = 0;
    std::size_t most_checks_;
    std::size_t queued_ = 0;
};

template <class T>
T* as_pointer(CUdeviceptr address) {
    return reinterpret_cast<T*>(address);  // NOLINT(performance-no-int-to-ptr): only the device follows it
}

}  // namespace warptune
