// A small kernel made from a seed, with its problem file and the rules that a valid call of it keeps.
// It is one frame (frames.cpp) around a few parts (parts.cpp). To add a kind of kernel, add to either list.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/arguments.hpp"
#include "tests/differential/dice.hpp"

namespace warptune::differential {

// A value that differs between calls: a multiple of `unit`, from `low` to `high` of them.
struct Number {
    enum class Role {
        size,        // under [sizes], if the problem has any
        table_size,  // likewise, or written into the shapes
        scalar,
        flag,  // a scalar that is usually not 0 when tuned, and often is later
    };

    std::string name;
    Role role = Role::scalar;
    std::int64_t low = 0;
    std::int64_t high = 0;
    std::string argument;  // as the problem file names it; empty if none carries it
    Value unit = 1;

    Value draw(Dice& dice) const;
};

// In `folded`, @ is an element, and in `made`, an unsigned int.
struct Element {
    std::string type;
    std::size_t size_bytes = 0;
    std::size_t align_bytes = 0;
    std::string folded;
    std::string made;
};

// A pointer's buffer. Its expressions are of the numbers.
struct Array {
    enum class Contents {
        any_bits,
        indices,      // below `limit`
        permutation,  // of its own indices
        whole_floats,
        fractions,  // floats between -1 and 1
    };

    std::string name;
    Element element;
    std::vector<std::string> shape;
    Contents contents = Contents::any_bits;
    std::string limit;
    bool written = false;
    // If not empty, only the work for `i` touches the i-th run of that many elements. Two such arrays can
    // share their memory, the second up to `spare` elements further on.
    std::string run;
    int spare = 0;
    std::string needed_if = "1";  // else the kernel does not follow the pointer
    bool restricted = false;

    std::int64_t length(const Scope& numbers) const;
    bool is_needed(const Scope& numbers) const;
};

// Two arrays in one memory, by their places in the kernel's.
struct Alias {
    std::size_t host = 0;
    std::size_t guest = 0;
};

// A __constant__ array of unsigned int that the application sets.
struct Variable {
    std::string name;
    std::size_t words = 0;
};

// How threads find their work: `opening` defines `i`, the flat index of an element of `shape`.
struct Frame {
    std::vector<std::string> shape;
    std::vector<std::string> grid;  // of the sizes and bx, by and bz
    std::size_t block_axes = 1;
    std::string opening;
    std::string closing;
    bool checks_bounds = true;
};

struct RandomKernel {
    std::uint64_t seed = 0;
    Frame frame;
    std::vector<Number> numbers;
    std::vector<Array> arrays;
    std::vector<Variable> variables;
    bool rounds = false;  // its float arithmetic is not exact

    Scope tuned;  // the numbers
    Geometry tuned_geometry;
    std::optional<Alias> tuned_alias;

    std::string device_code;  // of the kernel `k`
    std::string host_code;
    std::string problem;  // for both of those in k.cu

    // Those that leave the kernel free of races.
    std::vector<Alias> aliases() const;
    // Nothing if the grid would be empty.
    std::optional<Geometry> geometry(Scope values, const std::array<unsigned, 3>& block) const;
    std::array<unsigned, 3> draw_block(Dice& dice) const;
};

class Draft;

RandomKernel random_kernel(std::uint64_t seed, void (*add_some_parts)(Draft&));

}  // namespace warptune::differential
