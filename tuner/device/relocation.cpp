#include "tuner/device/relocation.hpp"

#include <cstring>

namespace warptune {

void Relocation::add(std::uint64_t recorded_address, std::size_t size_bytes, std::uint64_t address) {
    moved_[recorded_address] = {size_bytes, address};
}

void Relocation::apply(std::span<char> bytes) const {
    std::uint64_t word = 0;
    for (std::size_t at = 0; at + sizeof word <= bytes.size(); at += sizeof word) {
        std::memcpy(&word, &bytes[at], sizeof word);
        const auto below = moved_.lower_bound(word);
        if (below == moved_.end() || word - below->first > below->second.size_bytes) continue;
        word += below->second.address - below->first;
        std::memcpy(&bytes[at], &word, sizeof word);
    }
}

}  // namespace warptune
