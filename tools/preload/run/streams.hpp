// Follows the program's streams. A winner that writes a __device__ variable works on a copy, which is right
// only while no other kernel can run beside it: for as long as the program has launched on one stream alone.
#pragma once

#include <mutex>

#include "core/driver_types.hpp"

namespace warptune::run {

// Tells streams apart, also threads' own, for as long as none is destroyed.
std::uintptr_t stream_key(cu::Stream stream);
std::uint64_t destroyed_streams();

// Before each launch. The first one on a second stream waits for the winners that are working on copies.
void note_stream(cu::Stream stream);
bool has_launched();

// Held while such a winner is queued.
class SoleStream {
public:
    SoleStream();
    // False once there are two streams.
    explicit operator bool() const { return lock_.owns_lock(); }
    // After the last copy back. Throws CudaError.
    void mark_end(cu::Context context, cu::Stream stream) const;

private:
    std::unique_lock<std::mutex> lock_;
};

void watch_streams();

}  // namespace warptune::run
