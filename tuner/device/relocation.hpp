// Moves the addresses that a program had in its buffers to where the tuner has that memory.
// The old addresses are not restored, so that the memory keeps its guard zones.
#pragma once

#include <cstdint>
#include <map>
#include <span>

namespace warptune {

class Relocation {
public:
    void add(std::uint64_t recorded_address, std::size_t size_bytes, std::uint64_t address);

    // Changes each aligned 8-byte word that points into such memory, or just past its end.
    void apply(std::span<char> bytes) const;

private:
    struct Moved {
        std::size_t size_bytes = 0;
        std::uint64_t address = 0;
    };

    std::map<std::uint64_t, Moved, std::greater<>> moved_;  // by recorded address
};

}  // namespace warptune
