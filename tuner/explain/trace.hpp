// Puts the sampled lanes' logs together again as the requests that their warps made.
#pragma once

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "tuner/device/bench.hpp"
#include "tuner/device/probe.hpp"
#include "tuner/explain/instrument.hpp"

namespace warptune {

inline constexpr std::int64_t sector_bytes = 32;
// Stands for global memory that is in no buffer, such as a table that the source initialises.
inline constexpr const char* unnamed_memory = "(other)";

struct LaneAccess {
    int lane = 0;
    std::int64_t offset_bytes = 0;  // in the buffer
};

// One instruction of one warp, as far as it reaches one buffer.
struct WarpRequest {
    std::size_t warp = 0;  // among those sampled
    AccessKind kind = AccessKind::load;
    int size_bytes = 0;
    std::vector<LaneAccess> lanes;  // in rising order of lane
    std::size_t mark = 0;
};

// How much of something each instruction accounts for, by its mark.
using Heat = std::map<std::size_t, double>;

// The sampled requests to shared or constant memory that take more passes than their bytes need.
struct Conflicts {
    double requests = 0;
    double least_passes = 0;  // of them all
    double extra_passes = 0;
    Heat heat;
};

struct Trace {
    // By buffer, and whether they write. A warp's are together, in the order that it made them.
    std::map<std::pair<std::string, bool>, std::vector<WarpRequest>> requests;
    std::map<std::string, Placement> buffers;
    Residency residency;
    bool has_local_arrays = false;
    Conflicts banks, shared_atomics, constants;
    std::vector<std::string> marks;        // as in Instrumented
    std::map<std::size_t, Effort> marked;  // of all sampled warps

    double warps = 0;  // that were sampled
    double threads = 0;
    double kept_share = 1;  // of their requests
    Effort of_warp;         // of an average one, with what was not kept made up for
    Effort of_thread;

    double launched_warps() const { return static_cast<double>(residency.blocks) * residency.block_warps; }
    // From the sample to the launch.
    double scale() const { return launched_warps() / warps / kept_share; }
};

// The original, made to log its accesses.
struct Tracer {
    Instrumented code;
    Probe probe;
};

Tracer build_tracer(const Generator& generator);

// Nothing if the bench runs no kernels; throws if it fails.
std::optional<Trace> trace_original(const Tracer& tracer, Bench& bench);

}  // namespace warptune
