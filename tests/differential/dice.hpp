// The draws that the generators make, the same for a seed on every platform.
#pragma once

#include <cstdint>
#include <initializer_list>

#include "core/random.hpp"

namespace warptune::differential {

class Dice {
public:
    explicit Dice(std::uint64_t seed) : engine(seed) {}

    // Both ends are included.
    std::int64_t between(std::int64_t low, std::int64_t high) {
        return low +
               static_cast<std::int64_t>(random_below(engine, static_cast<std::size_t>(high - low + 1)));
    }
    bool percent(int chance) { return between(1, 100) <= chance; }

    template <class Item>
    Item one_of(std::initializer_list<Item> items) {
        return items.begin()[random_below(engine, items.size())];
    }

    std::mt19937_64 engine;
};

}  // namespace warptune::differential
