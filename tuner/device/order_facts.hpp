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
        bool updated_by_twins = false;  // threads that the kernel cannot tell apart read and write it
        std::string race_cause;         // the likely one, should its threads race on it
    };

    bool atomics_show = false;   // it adds floats atomically, or uses atomics' results
    bool reads_clock = false;    // or another register that tells when or where a thread runs
    bool loads_by_slot = false;  // as from a queue of work, whose results can each have their own place
    std::map<std::string, Output> outputs;  // by the buffer that owns the memory
};

OrderFacts order_facts(const Original& original);

// "threads race on 'out': ...", for one of the outputs.
std::string race_text(const OrderFacts& order, const std::string& buffer);

}  // namespace warptune
