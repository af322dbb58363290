#include "tuner/device/order_facts.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/arguments.hpp"

namespace warptune {
namespace {

bool reads_other_registers(const PtxFacts& facts) {
    return std::ranges::any_of(facts.special_registers, [](const std::string& name) {
        return name.find("tid.") == std::string::npos && name.find("ctaid.") == std::string::npos;
    });
}

// Empty if the kernel reads its place along every axis that the launch uses.
std::string twins_cause(const Original& original) {
    const PtxFacts& facts = original.facts;
    if (reads_other_registers(facts) || facts.uses_atomic_results || !facts.cooperation.empty()) return "";
    const Geometry geometry = evaluate(original.bound.call.launch, original.bound.call.sizes);
    for (std::size_t axis = 0; axis < 3; axis++)
        for (const bool of_block : {true, false}) {
            const unsigned extent = (of_block ? geometry.block : geometry.grid)[axis];
            const char letter = "xyz"[axis];
            if (extent > 1 &&
                !facts.special_registers.contains(fmt::format("{}.{}", of_block ? "tid" : "ctaid", letter)))
                return fmt::format(
                    "the {0} has {1} {2} along {3} and the kernel never reads {4}.{3}, so {1} threads update "
                    "each element "
                    "at once. Launch it with {0}.{3} = 1",
                    of_block ? "block" : "grid", extent, of_block ? "threads" : "blocks", letter,
                    of_block ? "threadIdx" : "blockIdx");
        }
    return "";
}

std::string likely_cause(const PtxFacts& facts, const MemoryUse& use) {
    if (use.read)
        return "some probably read elements that others write in the same launch. Write to a second buffer, "
               "or use atomics";
    if (!facts.cooperation.empty()) return "a barrier is probably missing, or several write one element";
    return "several probably write one element, and the last one wins";
}

}  // namespace

OrderFacts order_facts(const Problem& problem, const Original& original) {
    const Call& call = original.bound.call;
    const PtxFacts& facts = original.facts;
    OrderFacts order{.atomics_show = facts.float_atomics || facts.uses_atomic_results,
                     .reads_clock = std::ranges::any_of(facts.special_registers,
                                                        [](const std::string& name) {
                                                            return name.starts_with("clock") ||
                                                                   name.starts_with("globaltimer") ||
                                                                   name == "smid";
                                                        }),
                     .has_own_variants = problem.original || !problem.params.empty()};
    bool loads_by_slot =
        std::ranges::any_of(facts.variables, [](const auto& one) { return one.second.loaded_by_slot; });
    std::map<const Buffer*, MemoryUse> uses;
    for (const Buffer* buffer : buffers_and_regions(call)) {
        const MemoryUse use = use_of(*buffer, call, original);
        loads_by_slot |= use.loaded_by_slot;
        if (buffer->read_only) continue;
        MemoryUse& all = uses[&owner_of(call, *buffer)];
        all.read |= use.read;
        all.ordered |= use.ordered;
        all.stored_by.merge(use.stored_by);
    }
    const std::string twins = twins_cause(original);
    for (const auto& [buffer, use] : uses) {
        OrderFacts::Output& output = order.outputs[buffer->name];
        if (const ptx::Slot& slot = use.stored_by;
            slot.step != 0 && buffer->place != Buffer::Place::pitched) {
            output.record_bytes =
                slot.step % buffer->element.size_bytes == 0 ? slot.step : buffer->element.size_bytes;
            output.atomics = slot.atomics;
            output.holds_many_lists = slot.of_many_counters;
            output.is_appended_to =
                slot.stores_of_thread && !slot.stores_of_slot && !loads_by_slot && !slot.of_many_counters;
        }
        // The last block to finish often works out results from the sums.
        const bool may_hold_results = facts.float_atomics && facts.uses_atomic_results && !use.read;
        output.is_summed = order.atomics_show && (use.ordered || facts.sums_in_shared || may_hold_results);
        output.follows_atomics = output.is_summed || facts.uses_atomic_results;
        output.updated_by_twins = !twins.empty() && use.read && !use.ordered;
        output.race_cause = output.updated_by_twins ? twins : likely_cause(facts, use);
    }
    return order;
}

std::string race_text(const OrderFacts& order, const std::string& buffer) {
    return fmt::format("threads race on '{}': {}", buffer, order.outputs.at(buffer).race_cause);
}

}  // namespace warptune
