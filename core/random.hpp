// Random draws that are the same on every platform, which the standard's distributions are not.
#pragma once

#include <cstddef>
#include <random>
#include <utility>
#include <vector>

namespace warptune {

// The bias of the remainder is below count / 2^64.
inline std::size_t random_below(std::mt19937_64& random, std::size_t count) {
    return random() % count;
}

template <class Item>
const Item& random_item(std::mt19937_64& random, const std::vector<Item>& items) {
    return items[random_below(random, items.size())];
}

template <class Item>
void shuffle_items(std::mt19937_64& random, std::vector<Item>& items) {
    for (std::size_t left = items.size(); left > 1; left--) {
        std::swap(items[left - 1], items[random_below(random, left)]);
    }
}

}  // namespace warptune
