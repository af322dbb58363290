#include "tuner/variant/target.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace warptune {
namespace {

std::size_t shared_kibibytes(int arch) {
    if (arch < 70) return 48;
    if (arch < 75) return 96;
    if (arch == 75) return 64;
    if (arch == 80 || arch == 87) return 163;
    if (arch >= 90 && arch < 120) return 227;
    return 99;
}

}  // namespace

Target target_for(int arch) {
    return {.arch = arch,
            .registers_per_block = arch == 53 || arch == 62 ? 32768 : 65536,
            .shared_bytes_per_block = shared_kibibytes(arch) << 10,
            .texture_texels = std::int64_t{1} << (arch == 60 || arch >= 70 ? 28 : 27)};
}

unsigned most_resident_blocks(int arch, unsigned block_threads) {
    const unsigned threads = arch == 75 ? 1024 : (arch > 80 && arch < 90) || arch >= 110 ? 1536 : 2048;
    return std::clamp(threads / block_threads, 1U, 16U);
}

std::optional<std::string> exceeded_limit(const Target& target, const Geometry& geometry) {
    return exceeded_limit(target, geometry, 0, 0);
}

std::optional<std::string> exceeded_limit(const Target& target, const Geometry& geometry, int registers,
                                          std::size_t static_shared_bytes) {
    const std::uint64_t threads = volume(geometry.block);
    if (threads > max_block_threads)
        return fmt::format("threads per block: needs {}, and the limit is {}", threads, max_block_threads);
    for (std::size_t axis = 0; axis < 3; axis++) {
        if (geometry.block[axis] > max_block[axis])
            return fmt::format("block {}: needs {}, and the limit is {}", "xyz"[axis], geometry.block[axis],
                               max_block[axis]);
        if (geometry.grid[axis] > max_grid[axis])
            return fmt::format("grid {}: needs {}, and the limit is {}", "xyz"[axis], geometry.grid[axis],
                               max_grid[axis]);
    }
    const std::size_t shared_bytes = geometry.shared_bytes + static_shared_bytes;
    if (shared_bytes > target.shared_bytes_per_block)
        return fmt::format("shared memory per block: needs {} bytes, and the limit is {}", shared_bytes,
                           target.shared_bytes_per_block);
    // Registers go to whole warps, in lots of 8 a thread.
    const std::uint64_t block_registers = (threads + 31) / 32 * 32 * ((registers + 7) / 8 * 8);
    if (block_registers > static_cast<std::uint64_t>(target.registers_per_block))
        return fmt::format("registers per block: needs {} ({} a thread), and the limit is {}",
                           block_registers, registers, target.registers_per_block);
    return std::nullopt;
}

}  // namespace warptune
