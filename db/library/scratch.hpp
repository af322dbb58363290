// Scratch memory for the steps of one call. It is allocated and freed in the order of the call's stream, so
// calls on other streams and threads never share it.
#pragma once

#include <vector>

#include "db/library/gpu.hpp"

namespace warptune::library {

// Keeps what is freed into it, so that only a call that needs more than any before waits for the driver.
class ScratchPool {
public:
    explicit ScratchPool(int device) : device_(device) {}
    ScratchPool(const ScratchPool&) = delete;
    ScratchPool& operator=(const ScratchPool&) = delete;
    ~ScratchPool();

    // Made on first use. Null if the device or the driver has no pools.
    cu::Pool get();

private:
    const Driver& api_ = driver();
    int device_;
    cu::Pool pool_ = nullptr;
};

class Scratch {
public:
    explicit Scratch(void* stream) : stream_(static_cast<cu::Stream>(stream)) {}
    Scratch(const Scratch&) = delete;
    Scratch& operator=(const Scratch&) = delete;
    ~Scratch();  // NOLINT(bugprone-exception-escape): with a buffer, the driver is open already

    // False if it cannot be had. It never can while the stream is being captured: a graph that allocates can
    // be neither cloned, nested nor instantiated twice, which the application may rely on.
    bool take(ScratchPool& pool, const std::vector<std::size_t>& sizes_bytes);

    const cu::Address& address(std::size_t index) const { return buffers_.at(index).start; }
    std::size_t size_bytes(std::size_t index) const { return buffers_.at(index).size_bytes; }
    void queue_clear(std::size_t index) const;

private:
    cu::Stream stream_;
    std::vector<Span> buffers_;
};

}  // namespace warptune::library
