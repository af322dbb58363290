// The simulated device's memory. Its addresses mean nothing on the host, so mixing the two up shows.
#pragma once

#include <cuda.h>

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace warptune::sim {

// Ends an entry point with this result, or a kernel with this sticky error.
struct Failure {
    CUresult code;
};

inline void require(bool condition, CUresult otherwise = CUDA_ERROR_INVALID_VALUE) {
    if (!condition) throw Failure{otherwise};
}

// An address's high bits pick its region: an allocation, or one of these windows.
constexpr int region_bits = 34;
constexpr std::uint64_t region_bytes = std::uint64_t{1} << region_bits;
constexpr std::uint64_t shared_window = 1 * region_bytes;
constexpr std::uint64_t local_window = 2 * region_bytes;
constexpr std::uint64_t parameter_window = 3 * region_bytes;
constexpr std::uint64_t code_window = 4 * region_bytes;

inline std::byte* bytes_within(std::span<std::byte> region, std::uint64_t offset, std::size_t size_bytes,
                               CUresult otherwise = CUDA_ERROR_ILLEGAL_ADDRESS) {
    require(offset <= region.size() && size_bytes <= region.size() - offset, otherwise);
    return region.data() + offset;
}

void fill_with_garbage(std::span<std::byte> bytes, std::uint64_t seed);

// A running kernel may use `at` while the host allocates, but not while it frees.
class Memory {
public:
    enum class Use { device, pinned, texture };

    explicit Memory(std::size_t capacity_bytes) : capacity_bytes_(capacity_bytes) {}

    CUdeviceptr allocate(std::size_t size_bytes, Use use);
    bool free(CUdeviceptr address, Use use);  // false if no such allocation starts there
    std::size_t used_bytes() const { return used_bytes_; }

    std::byte* at(CUdeviceptr address, std::size_t size_bytes, CUresult otherwise) {
        require(address / region_bytes < region_count, otherwise);
        return bytes_within(regions_[address / region_bytes].bytes, address % region_bytes, size_bytes,
                            otherwise);
    }

    // The start and size of the allocation that holds the address, or zeros.
    std::pair<CUdeviceptr, std::size_t> range(CUdeviceptr address) const {
        const std::size_t region = address / region_bytes;
        if (region >= region_count || address % region_bytes >= regions_[region].bytes.size()) return {};
        return {region * region_bytes, regions_[region].bytes.size()};
    }

    // 0 if `host` lies in no pinned allocation.
    CUdeviceptr pinned_address(const void* host) const;

private:
    static constexpr std::size_t first_region = 8;
    static constexpr std::size_t region_count = 1 << 14;

    struct Region {
        std::vector<std::byte> bytes;
        Use use = Use::device;
    };

    std::vector<Region> regions_{region_count};
    std::vector<std::size_t> pinned_regions_;
    std::size_t next_region_ = first_region;  // goes round, so that a stale address stays invalid for long
    std::size_t capacity_bytes_;
    std::size_t used_bytes_ = 0;
};

// A texture or surface object is the address of one of these.
struct Texture {
    CUdeviceptr base = 0;
    std::size_t texels = 0;  // in a row
    std::size_t rows = 1;
    std::size_t pitch_bytes = 0;
    std::size_t channels = 0;
    unsigned channel_bits = 0;
    bool is_signed = false;
    bool is_float = false;
    bool normalised = false;
    bool is_filtered = false;
    bool has_border = false;  // else it is clamped
};

}  // namespace warptune::sim
