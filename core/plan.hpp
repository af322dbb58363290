// Everything that a launcher needs to run a winner in the original's place.
//
// A plan's expressions use only what the caller hands to the launcher:
//   n, run.trials                      a Setting, by its name
//   gridDim.x ... blockDim.z           the original's launch
//   launch.shared_bytes                its dynamic shared memory
//   table.length                       a buffer's elements (a pitched one has no length)
//   volume.pitch, .xsize, .ysize       a cudaPitchedPtr's fields
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "core/call.hpp"
#include "core/statistics.hpp"

namespace warptune {

// A buffer seen as `parts` linear textures of 2^shift texels each, read as unsigned integers. The kernel
// takes a struct of `parts` cudaTextureObject_t; those past the buffer's end repeat the first.
struct TextureBinding {
    std::string buffer;
    int texel_bytes = 4;  // 1, 2 or 4 in one channel; 8 or 16 in 32-bit channels
    int parts = 1;
    int shift = 27;
};

// One argument of a kernel.
struct Binding {
    enum class Kind {
        forward,   // the caller's argument `parameter`
        wrapped,   // the same, for a kernel that takes a struct holding just that pointer: `{table}`
        computed,  // `value`, as a `scalar`
        texture,
        scratch,  // a pointer to the route's scratch buffer `scratch`
    };

    Kind kind = Kind::forward;
    std::size_t parameter = 0;
    Scalar scalar = Scalar::i32;
    Expression value;
    TextureBinding texture;
    std::size_t scratch = 0;
};

// A kernel in Plan::source, and the same in Plan::ptx and Plan::cubin.
struct Entry {
    std::string name;    // C++, from global scope: "tuned::gather"
    std::string symbol;  // mangled
};

// Device memory that lasts for the steps of one call. It starts with any contents.
struct ScratchBuffer {
    std::string name;
    Expression size_bytes;
};

inline constexpr std::size_t scratch_align_bytes = 256;

// One piece of work on the caller's stream.
struct Step {
    enum class Kind {
        launch,
        clear,  // sets the route's scratch buffer `scratch` to zeros
    };

    Kind kind = Kind::launch;
    Entry entry;
    Launch launch;
    std::vector<Binding> bindings;
    std::size_t scratch = 0;
    // The share of a multiprocessor's on-chip memory that the kernel would have as shared memory, and not as
    // L1 cache. It is a hint, on which no result depends.
    std::optional<int> carveout_percent;
};

// Something that must be true of a call. Launchers get these from checks_of, in core/checks.hpp.
struct Check {
    enum class Kind {
        known_length,  // `buffer` is not null, and the launcher knows its length
        condition,     // `condition` is true
        aligned,       // the address of `buffer`, and its pitch, are multiples of `align_bytes`
        same_start,    // `buffer` and `other` start at one address, once their `lead_bytes` are taken off
        apart,         // `buffer` and `other` share no byte
        texture,       // the textures of `texture` can be made over `buffer`
        launch,        // the device takes the launch of step `step`, whose computed arguments fit their types
        scratch,       // the route's scratch buffers can be had
    };

    Kind kind = Kind::condition;
    Expression condition;
    std::string fixes;  // the variable that the condition holds to one value, if it does just that
    std::string buffer;
    std::string other;
    std::size_t align_bytes = 1;
    TextureBinding texture;
    std::size_t step = 0;
};

// One way to serve a call. A launcher makes all of its checks before it takes the first step.
struct Route {
    std::string label;  // "tuned", "general" or "original"
    Scope config;
    std::vector<Step> steps;  // at least one is a launch
    std::vector<ScratchBuffer> scratch;
    std::map<std::string, Entry> symbols;  // by Buffer::name: the variables that its kernels use
    std::vector<Check> checks;             // what its code relies on

    // Of a general route, from the race that gave the winner's figures. An old plan has none.
    std::optional<Estimate> time_us;
    std::optional<Estimate> speedup;
};

// How an output rightly differs between two launches of the original, which comparisons allow for.
struct Variation {
    double tolerance = 0;          // for its floats, where that is wider than the call's
    std::size_t record_bytes = 0;  // if it is a list, whose records come in any order
    std::size_t list = 0;          // buffers with the same number hold parts of the same records
};

// By buffer: for floats that may round otherwise than the original's, the tolerance that the original's own
// rounding error gives them.
using Tolerances = std::map<std::string, double>;

inline void widen(Tolerances& tolerances, const Tolerances& by) {
    for (const auto& [buffer, tolerance] : by)
        if (tolerances[buffer] < tolerance) tolerances[buffer] = tolerance;
}

// What one of a winner's knobs is worth.
struct KnobCredit {
    std::string knob;
    std::optional<double> slowdown;  // its time with the knob as written, over its own; if that was measured
    std::vector<std::string> with;   // the knobs that mean nothing without it, and so went back too
};

// A buffer stored differently. The plain one is rows x columns units, and the re-laid one `length` units.
// Both kernels take (const void* from, void* to, long long first_row, long long row_count, long long...
// arguments). The plain side's pointer is at `first_row`; the re-laid side's at the buffer's start.
// They are launched with blocks of 32 x 8 threads, and any one-dimensional grid covers the rows.
struct Layout {
    std::string name;
    std::string buffer;
    std::size_t unit_bytes = 4;
    Expression rows;
    Expression columns;
    Expression length;
    std::vector<Expression> arguments;
    std::string index_function;  // in Plan::source, for host and device: (row, column, arguments...)
    Entry to_relaid;
    Entry to_plain;
};

// What a caller must have in order to use a winner's geometry.
enum class Needs { launch, params, generated_kernel };

struct Plan {
    Call call;
    std::vector<Route> routes;    // tried in order; none if the original won
    std::vector<Layout> layouts;  // that the routes need
    // Assumes nothing, and serves the calls that no route does. It cannot read re-laid data, so with
    // layouts such a call is an error.
    Route original;
    // By buffer. A length that a route needs and that is not here must come from the caller.
    std::map<std::string, Expression> lengths;
    // The buffers whose shape is only what a capture saw in one launch, and no author's statement.
    std::set<std::string> captured_lengths;
    Needs needs = Needs::generated_kernel;
    bool reorders_sums = false;
    bool narrows_doubles = false;                 // it computes in float what the original does in double
    Tolerances rounding_tolerances;               // where one of those two needs more than the default
    std::vector<KnobCredit> credits;              // of the first route; the greatest comes first
    std::map<std::string, Variation> variations;  // by buffer
    bool races = false;                           // the original's threads do, so no output is the right one
    std::vector<std::string> warnings;            // why its output or its gain may not hold in the program

    // The program's kernel that the call was recorded from, if any: its mangled name, and a hash of its code.
    std::string program_symbol;
    std::string program_code;

    std::string source;                // device code, readable; builds with NVRTC and with nvcc
    std::vector<std::string> options;  // compiler options that it needs beyond the architecture
    int arch = 0;                      // 90 for sm_90
    std::string ptx;
    std::string cubin;  // empty where NVRTC makes none

    // Kernels that make the tuning data again, for self-tests: see kernel_templates/fill.cuh.
    std::string fill_source;
};

}  // namespace warptune
