// Guesses whether a launch finds its buffers in L2, as if each launch touched all of every allocation that
// its arguments point into, and the cache kept the most recent.
#pragma once

#include "tools/preload/record/allocations.hpp"

namespace warptune::record {

struct Footprint {
    std::uint64_t size_bytes = 0;
    bool is_warm = false;  // half of it, or more
};

// Of one GPU.
class CacheModel {
public:
    explicit CacheModel(int device);

    Footprint touch(const capture::ArgumentBytes& arguments);

private:
    void find_touched(const capture::ArgumentBytes& arguments);

    std::uint64_t cache_bytes_ = 0;
    std::uint64_t launches_ = 0;
    AllocationFinder finder_;
    std::vector<AddressRange> touched_;
    std::vector<AddressRange> cached_;  // the most recent first
};

}  // namespace warptune::record
