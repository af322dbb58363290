// What variants are made for: an architecture and its limits.
#pragma once

#include <optional>
#include <string>

#include "core/arguments.hpp"
#include "tuner/compile/kernel.hpp"

namespace warptune {

struct Target {
    int arch = 0;  // 90 for sm_90
    int registers_per_block = 65536;
    std::size_t shared_bytes_per_block = max_shared_bytes_without_opt_in;  // with opt-in
    std::int64_t texture_texels = std::int64_t{1} << 27;                   // in one linear texture
    std::size_t texture_align_bytes = 512;
    int multiprocessors = 64;  // a guess, where there is no device
};

// The limits that NVIDIA documents for the architecture, for use without a device.
Target target_for(int arch);

// How many blocks of that size a multiprocessor holds at once, if registers and shared memory allow.
unsigned most_resident_blocks(int arch, unsigned block_threads);

// Names the limit that the launch passes, if any.
std::optional<std::string> exceeded_limit(const Target& target, const Geometry& geometry);
std::optional<std::string> exceeded_limit(const Target& target, const Geometry& geometry, int registers,
                                          std::size_t static_shared_bytes);

}  // namespace warptune
