// Copies one launch's arguments and memory out of the program, before and after its kernel runs.
#pragma once

#include <set>

#include "tools/preload/record/allocations.hpp"
#include "tools/preload/record/content_store.hpp"
#include "tools/preload/record/parameters.hpp"

namespace warptune::record {

// Both steps wait for all of the context's work, and throw, naming what cannot be replayed.
class Snapshot {
public:
    Snapshot(const capture::WantedKernel& wanted, const hooks::KernelLaunch& launch, ContentStore& store);

    capture::CapturedLaunch finish();

private:
    std::size_t add_allocation(const AddressRange& range);
    void find_arguments_memory();
    void find_objects();
    void keep_variables(const hooks::Kernel& kernel);
    void keep_allocations();
    // Sets `holds_pointers` if it does. Before the launch, what they lead to is added.
    std::string keep_memory(const AddressRange& range, bool is_before, bool& holds_pointers);
    std::string keep_array(capture::CapturedArray& array);

    const capture::WantedKernel& wanted_;
    ContentStore& store_;
    capture::CapturedLaunch captured_;
    AllocationFinder finder_;
    std::optional<AddressFilter> filter_;  // if pointers are sought
    std::map<std::uint64_t, std::size_t> index_by_address_;
    std::set<std::size_t> written_allocations_;
    std::set<std::size_t> written_arrays_;
    std::map<std::string, AddressRange> written_variables_;
};

}  // namespace warptune::record
