// What the original's PTX says of how the order of its threads can show in its output.
#pragma once

#include <map>
#include <string>

#include "tuner/variant/original.hpp"

namespace warptune {

struct OrderFacts {
    struct Output {
        // If atomics' results decide where it is written: a record's likely size, and a bit for each of them.
        std::size_t record_bytes = 0;
        std::uint64_t atomics = 0;
        // Its records come from the threads, and not from their slots as the results of queued work do. So
        // their order may change with the launch, however alike the original's runs are.
        bool is_appended_to = false;
        bool holds_many_lists = false;  // one for each of several counters
        bool follows_atomics = false;   // their order can show in it
        bool is_summed = false;         // its floats may come from sums that atomics make
        bool updated_by_twins = false;  // threads that the kernel cannot tell apart read and write it
        std::string race_cause;         // the likely one, should its threads race on it
    };

    bool atomics_show = false;              // it adds floats atomically, or uses atomics' results
    bool reads_clock = false;               // or another register that tells when or where a thread runs
    bool has_own_variants = false;          // which the user wrote, so that they may be wrong in any way
    std::map<std::string, Output> outputs;  // by the buffer that owns the memory
};

OrderFacts order_facts(const Problem& problem, const Original& original);

// "threads race on 'out': ...", for one of the outputs.
std::string race_text(const OrderFacts& order, const std::string& buffer);

}  // namespace warptune
