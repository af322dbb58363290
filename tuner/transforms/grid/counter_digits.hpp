// Indices that are put together again from quotients and remainders of a grid-stride loop's counter.
#pragma once

#include "tuner/syntax/polynomial.hpp"
#include "tuner/transforms/grid/grid_loop.hpp"

namespace warptune {

// counter % high / low. With neither, it is the counter.
struct CounterDigit {
    Expression low{Value(1)};
    std::optional<Expression> high;
};

// The atom's value at `use`, if the call meets what this adds to the loop's conditions.
std::optional<CounterDigit> counter_digit(const KernelTree& tree, const syntax::Atom& atom,
                                          const syntax::Node& use, GridLoop& grid);

// What a number from 0 to `most` adds to an address.
struct AddressPart {
    Expression stride_bytes;
    Expression most;

    bool operator==(const AddressPart&) const = default;
};

// A sum of digits, each with its stride in bytes, as parts whose numbers together give the counter. Adds to
// the loop's conditions. Throws InputError if the call that is tuned cannot meet those that it has.
std::vector<AddressPart> parts_of_digits(const std::vector<std::pair<CounterDigit, Expression>>& digits,
                                         const Scope& tuned, GridLoop& grid);

}  // namespace warptune
