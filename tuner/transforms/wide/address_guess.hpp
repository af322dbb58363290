// Guesses how an element's address changes from one thread to the next, in the call that is tuned. Nothing
// rests on the guess but speed.
#pragma once

#include "tuner/syntax/polynomial.hpp"
#include "tuner/transforms/wide/rehearsal.hpp"

namespace warptune {

// The address, in bytes from the buffer's start, is step_bytes * position + rest + offset_bytes.
struct AddressGuess {
    std::int64_t step_bytes = 0;
    std::int64_t offset_bytes = 0;
    syntax::Polynomial rest;
    bool moves_by_index = false;  // and not by the pointer
};

// For neighbours along that axis of the launch. Nothing if the step is not a constant.
std::optional<AddressGuess> guess_address(const KnownKernel& kernel, const syntax::Variables& variables,
                                          const ElementSite& site, std::size_t axis);

}  // namespace warptune
