#include "tests/driver/memory.hpp"

#include <algorithm>
#include <cstring>

#include "tests/driver/settings.hpp"

namespace warptune::sim {

void fill_with_garbage(std::span<std::byte> bytes, std::uint64_t seed) {
    for (std::size_t at = 0; at < bytes.size(); at += sizeof seed) {
        seed = seed * 6364136223846793005U + 1442695040888963407U;
        std::memcpy(&bytes[at], &seed, std::min(sizeof seed, bytes.size() - at));
    }
}

CUdeviceptr Memory::allocate(std::size_t size_bytes, Use use) {
    require(size_bytes != 0);
    require(size_bytes < region_bytes, CUDA_ERROR_OUT_OF_MEMORY);
    require(use != Use::device || size_bytes <= capacity_bytes_ - used_bytes_, CUDA_ERROR_OUT_OF_MEMORY);
    for (std::size_t tried = 0; tried < region_count; tried++) {
        const std::size_t index = next_region_;
        next_region_ = index + 1 == region_count ? first_region : index + 1;
        Region& region = regions_[index];
        if (!region.bytes.empty()) continue;
        region = {.bytes = std::vector<std::byte>(size_bytes), .use = use};
        fill_with_garbage(region.bytes, index);
        if (use == Use::device) used_bytes_ += size_bytes;
        if (use == Use::pinned) pinned_regions_.push_back(index);
        return index * region_bytes;
    }
    throw Failure{CUDA_ERROR_OUT_OF_MEMORY};
}

bool Memory::free(CUdeviceptr address, Use use) {
    const std::size_t index = address / region_bytes;
    if (address % region_bytes != 0 || index >= region_count) return false;
    Region& region = regions_[index];
    if (region.bytes.empty() || region.use != use) return false;
    if (use == Use::device) used_bytes_ -= region.bytes.size();
    std::erase(pinned_regions_, index);
    region = {};
    if (settings().reuses_addresses) next_region_ = index;
    return true;
}

CUdeviceptr Memory::pinned_address(const void* host) const {
    for (const std::size_t index : pinned_regions_) {
        const std::vector<std::byte>& bytes = regions_[index].bytes;
        const auto offset =
            reinterpret_cast<std::uintptr_t>(host) - reinterpret_cast<std::uintptr_t>(bytes.data());
        if (offset < bytes.size()) return index * region_bytes + offset;
    }
    return 0;
}

}  // namespace warptune::sim
