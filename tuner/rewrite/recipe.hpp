// How one variant differs from the kernel as written, and the source that follows from that.
#pragma once

#include <array>
#include <map>
#include <optional>

#include "tuner/compile/kernel.hpp"

namespace warptune {

using Extents = std::array<unsigned, 3>;

// A scalar argument, a field of one, or a pitch, with the value that it is tuned at.
struct KnownScalar {
    std::size_t parameter = 0;
    std::string name;  // a launcher's: "shape.extent.1"
    std::string code;  // the kernel's: "shape.extent[1]"
    Scalar scalar = Scalar::i32;
    Value value;
    bool is_field = false;
    bool needs_cast = false;  // it may be an enumeration
    bool varies = false;      // between the program's launches
};

// Which physical thread does the work of which threads of the original launch. Axes are the original's.
struct ThreadMapping {
    Extents written{1, 1, 1};                  // the original's block
    Extents block{1, 1, 1};                    // the physical block's threads along each axis
    std::array<std::size_t, 3> slot{0, 1, 2};  // the physical axis that serves each
    unsigned items = 1;
    std::size_t item_axis = 0;
    bool adjacent = false;  // a thread's items are neighbours, and not a block apart
    // What the body probably checks its position against.
    std::array<std::optional<KnownScalar>, 3> bounds;

    unsigned tile(std::size_t axis) const { return block[axis] * (axis == item_axis ? items : 1); }
    bool moves(std::size_t axis) const {
        return slot[axis] != axis || block[axis] != written[axis] || tile(axis) != written[axis];
    }
    bool moves_any() const { return moves(0) || moves(1) || moves(2); }
    bool may_overhang(std::size_t axis) const { return written[axis] % tile(axis) != 0; }
};

inline constexpr std::size_t assumed_align_bytes = 16;

struct PointerRecipe {
    std::string element;
    std::int64_t length = 0;
    bool restricted = false;
    bool aligned = false;
    std::string load = "plain";  // from access.cuh, with a texture's arguments; or "shared"
    std::int64_t columns = 0;    // if it is stored transposed

    bool is_texture() const { return load.starts_with("texture"); }
    bool is_accessor() const { return load != "plain" || columns != 0; }
    bool changes() const { return restricted || aligned || is_accessor(); }
};

struct Recipe {
    ThreadMapping mapping;
    bool fixes_block = false;                       // the body gets blockDim as a constant
    bool built_ins_are_arguments = false;           // for finding out whether other code reads the real ones
    std::map<std::size_t, PointerRecipe> pointers;  // by parameter; only those that change
    std::vector<KnownScalar> constants;
    std::map<std::string, int> unroll;  // by BodyLoop::name
    std::string launch_bounds;          // its arguments

    bool needs_wrapper() const;
    bool changes() const {
        return needs_wrapper() || !pointers.empty() || !unroll.empty() || !launch_bounds.empty();
    }
};

struct Rewritten {
    KernelSource source;
    // After the original's parameters, the kernel takes the original grid's size along these axes.
    std::vector<std::size_t> grid_axes;
};

Rewritten rewrite_kernel(const KernelSource& source, const Recipe& recipe);

}  // namespace warptune
