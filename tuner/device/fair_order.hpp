// The order in which rivals are timed. A launch's place in its batch can be worth 0.6 us on an H100.
#pragma once

#include <numeric>
#include <vector>

namespace warptune {

// Each runner comes once in each turn, and has every place in a batch once in every `batch_size` turns.
inline std::vector<std::size_t> fair_order(std::size_t runners, std::size_t turns, std::size_t batch_size) {
    // After so many turns in one order, the runners would have the same places again.
    const std::size_t period = batch_size / std::gcd(runners, batch_size);
    std::vector<std::size_t> order;
    for (std::size_t turn = 0; turn < turns; turn++)
        for (std::size_t k = 0; k < runners; k++) order.push_back((turn / period + k) % runners);
    return order;
}

}  // namespace warptune
