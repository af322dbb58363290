// Turns a call's and a plan's expressions into the numbers of one launch, with no CUDA.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <set>
#include <string>

#include "core/plan.hpp"

namespace warptune {

struct Geometry {
    std::array<unsigned, 3> grid{1, 1, 1};
    std::array<unsigned, 3> block{1, 1, 1};
    std::size_t shared_bytes = 0;

    bool operator==(const Geometry&) const = default;
};

// The threads of a block, or the blocks of a grid.
constexpr std::uint64_t volume(const std::array<unsigned, 3>& extents) {
    return std::uint64_t{extents[0]} * extents[1] * extents[2];
}

// What every CUDA device allows.
inline constexpr std::array<unsigned, 3> max_grid{2147483647, 65535, 65535};
inline constexpr std::array<unsigned, 3> max_block{1024, 1024, 64};
inline constexpr unsigned max_block_threads = 1024;
inline constexpr std::size_t max_shared_bytes_without_opt_in = 48 << 10;

// Throws InputError for a dimension below 1 or beyond 32 bits.
Geometry evaluate(const Launch& launch, const Scope& scope);

// Whether the grid and block are within the limits above.
bool launchable(const Geometry& geometry);

// The variables that plan.hpp lists, as the original's call has them at these sizes. A pitched buffer's
// xsize is in bytes, as cudaMalloc3D gives it, and its pitch is that rounded up to 512.
Scope launcher_scope(const Call& call, const Scope& sizes);

// The setting whose value is exactly this size, from which a launcher learns it. Null if there is none.
const Setting* carrier(const Call& call, const std::string& size);

// What serves the calls with other values of the scalars that the winner fixes. Null if the original does.
const Route* general_route(const Plan& plan);

Expression::Replacements as_replacements(const Scope& values);

// What each size is to a launcher: the argument that carries it if it is among `variable`, else its value.
Expression::Replacements launcher_sizes(const Call& call, const std::set<std::string>& variable);

Expression product(const std::vector<Expression>& factors);

// These throw InputError if the call has no such buffer.
const Buffer& buffer_named(const Call& call, const std::string& name);
std::size_t buffer_index(const Call& call, const std::string& name);

// The buffer that owns this one's memory.
const Buffer& owner_of(const Call& call, const Buffer& buffer);

}  // namespace warptune
