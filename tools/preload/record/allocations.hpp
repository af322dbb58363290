// Finds the allocation that an address lies in.
#pragma once

#include <map>
#include <optional>
#include <unordered_set>

#include "tuner/capture/protocol.hpp"

namespace warptune::record {

struct AddressRange {
    std::uint64_t address = 0;
    std::uint64_t size_bytes = 0;
};

// Remembers the driver's answers, so it goes stale as the program allocates and frees.
class AllocationFinder {
public:
    std::optional<AddressRange> find(std::uint64_t address);

private:
    std::map<std::uint64_t, std::uint64_t> sizes_bytes_;  // by start
    std::unordered_set<std::uint64_t> strays_;
};

// Tells at little cost most of the numbers that cannot be addresses, for searching gigabytes.
class AddressFilter {
public:
    // Passes what the process has mapped, and what lies near those allocations.
    explicit AddressFilter(const std::vector<capture::Allocation>& known);

    bool passes(std::uint64_t word) const {
        return word >= least_address && word >> step_bits < steps_.size() && steps_[word >> step_bits];
    }

private:
    static constexpr std::uint64_t least_address = 1 << 20;
    static constexpr int step_bits = 28;

    void pass(std::uint64_t first, std::uint64_t last);

    std::vector<bool> steps_;
};

// With its kind of memory.
capture::Allocation describe_allocation(const AddressRange& range);

}  // namespace warptune::record
