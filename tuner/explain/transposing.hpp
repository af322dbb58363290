// Works out what a buffer's sampled loads would touch if it were stored transposed.
#pragma once

#include <optional>

#include "tuner/explain/trace.hpp"

namespace warptune {

struct Transposing {
    std::int64_t row_length = 0;  // in elements
    double sectors_per_request = 0;
    // If not, these data are too scattered to gain, though each thread keeps to a row of its own.
    bool gains = false;
};

// Nothing unless it is a pointer that is only read, and some divisor of its length gains or gives each thread
// a row.
std::optional<Transposing> best_transposing(const Trace& trace, const Buffer& buffer);

}  // namespace warptune
