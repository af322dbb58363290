// Finds the accesses whose addresses come from an atomic's result, as those that append to a list do.
#pragma once

#include <cstdint>
#include <map>

#include "tuner/ptx/module.hpp"

namespace warptune::ptx {

// How a value depends on atomics' results. This is a good guess, to be confirmed by running the kernel.
struct Slot {
    std::uint64_t step = 0;     // from one thread's value to the next one's; 0 if it does not depend on any
    std::uint64_t atomics = 0;  // a bit for each instruction that it may come from
    bool of_many_counters = false;  // threads choose among counters, as among the buckets of a sort
    bool of_thread = false;         // it depends on the thread's place, other than through those results
    // Of a store's address: what the value stored depends on.
    bool stores_of_slot = false;
    bool stores_of_thread = false;

    bool merge(const Slot& other);  // whether this changed
    bool operator==(const Slot&) const = default;
};

// Each address's step is in bytes.
std::map<const Instruction*, Slot> slot_addresses(const Module& module,
                                                  const std::vector<std::size_t>& functions);

}  // namespace warptune::ptx
