#include "tools/preload/record/allocations.hpp"

#include <fstream>

#include "core/driver.hpp"

namespace warptune::record {

std::optional<AddressRange> AllocationFinder::find(std::uint64_t address) {
    constexpr std::size_t most_strays = 1 << 16;
    if (auto after = sizes_bytes_.upper_bound(address); after != sizes_bytes_.begin()) {
        const auto& [start, size_bytes] = *--after;
        if (address - start < size_bytes) return AddressRange{start, size_bytes};
    }
    if (strays_.contains(address)) return std::nullopt;
    cu::Address start = 0;
    std::size_t size_bytes = 0;
    if (cuda().address_range.unchecked(&start, &size_bytes, address) == cu::success) {
        sizes_bytes_[start] = size_bytes;
        return AddressRange{start, size_bytes};
    }
    if (strays_.size() == most_strays) strays_.clear();
    strays_.insert(address);
    return std::nullopt;
}

AddressFilter::AddressFilter(const std::vector<capture::Allocation>& known)
    : steps_(std::size_t{1} << (49 - step_bits)) {
    // A Jetson's GPU has addresses of its own, which the process has not mapped.
    constexpr std::uint64_t near_bytes = std::uint64_t{1} << 40;
    for (const capture::Allocation& one : known)
        pass(one.address - std::min(one.address, near_bytes), one.address + one.size_bytes + near_bytes);
    std::ifstream maps("/proc/self/maps");
    for (std::string line; std::getline(maps, line);) {
        char* end = nullptr;
        const std::uint64_t first = std::strtoull(line.c_str(), &end, 16);
        if (*end == '-') pass(first, std::strtoull(end + 1, nullptr, 16));
    }
}

void AddressFilter::pass(std::uint64_t first, std::uint64_t last) {
    for (std::uint64_t step = first >> step_bits; step <= last >> step_bits && step < steps_.size(); step++)
        steps_[step] = true;
}

capture::Allocation describe_allocation(const AddressRange& range) {
    enum { memory_type = 2, is_managed = 8 };
    constexpr unsigned host_memory = 1;
    unsigned type = 0;
    unsigned managed = 0;
    cuda().pointer_attribute.unchecked(&type, memory_type, range.address);
    cuda().pointer_attribute.unchecked(&managed, is_managed, range.address);
    return {.address = range.address,
            .size_bytes = range.size_bytes,
            .on_host = type == host_memory,
            .is_managed = managed != 0};
}

}  // namespace warptune::record
