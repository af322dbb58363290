#include "db/library/scratch.hpp"

#include <algorithm>

namespace warptune::library {

ScratchPool::~ScratchPool() {
    if (pool_) api_.destroy_pool.unchecked(pool_);
}

cu::Pool ScratchPool::get() {
    if (pool_ || !has_memory_pools(device_)) return pool_;
    const cu::PoolProperties properties{.device = device_};
    if (api_.create_pool.unchecked(&pool_, reinterpret_cast<const CUmemPoolProps_st*>(&properties)) !=
        cu::success)
        return pool_ = nullptr;
    std::uint64_t all_bytes = UINT64_MAX;
    api_.set_pool_attribute(pool_, cu::kept_bytes, &all_bytes);
    return pool_;
}

Scratch::~Scratch() {  // NOLINT(bugprone-exception-escape)
    if (buffers_.empty()) return;
    const BesideCapture beside;
    for (const Span& buffer : buffers_) driver().queue_free.unchecked(buffer.start, stream_);
}

bool Scratch::take(ScratchPool& pool, const std::vector<std::size_t>& sizes_bytes) {
    int capturing = 0;
    if (driver().is_capturing.unchecked(stream_, &capturing) != cu::success || capturing) return false;
    const BesideCapture beside;
    if (!pool.get()) return false;
    for (const std::size_t size_bytes : sizes_bytes) {
        cu::Address start = 0;
        if (driver().queue_allocate.unchecked(&start, std::max<std::size_t>(size_bytes, 1), pool.get(),
                                              stream_) != cu::success)
            break;
        buffers_.push_back({start, size_bytes});
    }
    return buffers_.size() == sizes_bytes.size();
}

void Scratch::queue_clear(std::size_t index) const {
    const Span& buffer = buffers_.at(index);
    if (buffer.size_bytes > 0) driver().queue_set(buffer.start, 0, buffer.size_bytes, stream_);
}

}  // namespace warptune::library
