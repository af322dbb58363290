// The things that the store keeps: devices, what was tuned on them, measurements and winners.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/plan.hpp"
#include "core/statistics.hpp"

namespace warptune {

// Results belong to a kind of device (name, arch and multiprocessors), not to one card.
struct Device {
    std::string name;
    int arch = 0;  // 90 for sm_90
    int multiprocessors = 0;
    std::uint64_t memory_bytes = 0;
    std::uint64_t l2_bytes = 0;
    bool replayed = false;  // its times come from a recording, and were not measured where they are shown
};

// The store has no mark for the test driver, so its device is known by its name.
inline bool is_simulated(const Device& device) {
    return device.name.starts_with("Simulated");
}

// "NVIDIA H100 (sm_90)", with "replayed" where it is.
std::string describe(const Device& device);

// 0 for the same kind of device, 1 for the same Jetson in a power mode with more or fewer multiprocessors,
// 2 for another of the same architecture, else 3.
int device_distance(const Device& a, const Device& b);

// The same kind of device, in whatever power mode.
inline bool same_hardware(const Device& a, const Device& b) {
    return device_distance(a, b) <= 1;
}

// What besides the device a time depends on.
struct Toolchain {
    int driver = 0;          // 13000 for CUDA 13.0
    int nvrtc = 0;           // likewise
    std::string power_mode;  // a Jetson's, else empty

    bool operator==(const Toolchain&) const = default;
};

// "13.0" for 13000.
std::string version_text(int version);

enum class CacheMode { cold, warm };

// A subject's hashes by the whole text of its files and one spelling of its kernel's name.
struct TextKey {
    std::string source_hash;
    std::string call_hash;

    bool operator==(const TextKey&) const = default;
};

// How the files stood in one run. Runs of one subject can differ in it.
struct SourceText {
    std::vector<TextKey> keys;              // for each spelling; none in a run that is stored under one
    std::vector<std::uint32_t> loop_lines;  // that knobs can be named after; alike in number for one source
};

// What is tuned. Two subjects with the same fields share their measurements.
struct Subject {
    std::string name;
    Scope sizes;
    std::string input;  // the named input, "default", or "file" for --data
    CacheMode cache = CacheMode::cold;
    std::string source_hash;  // the code that the kernel needs, its options, and how variants are made
    std::string call_hash;    // scalars, the original's launch, input data and tolerance
    std::string path;         // of the problem file; not part of the key
    SourceText text;          // nor is this
};

struct RunId {
    std::int64_t value = 0;
};

// One search, as the database has it. Time stamps count from 1970, in UTC.
struct Run {
    RunId id;
    Device device;
    Toolchain toolchain;
    Subject subject;
    std::int64_t started_at_ms = 0;
    std::int64_t finished_at_ms = 0;  // 0 if it is going on, or was killed
    bool has_winners = false;         // true of at most one run for each subject and device
    RunId keyed_by;  // for a run that is stored under a TextKey, the one that gave it its key
};

// Whether the two runs tuned the same subject on the same kind of device.
bool same_subject(const Run& a, const Run& b);

// "2025-03-14 09:26 UTC"
std::string utc_text(std::int64_t time_stamp_ms);

enum class Status { ok, compile_error, resource_limit, fault, timeout, mismatch, out_of_bounds };

inline constexpr std::array all_statuses{Status::ok,           Status::compile_error, Status::resource_limit,
                                         Status::fault,        Status::timeout,       Status::mismatch,
                                         Status::out_of_bounds};

std::string_view to_string(Status status);
std::string_view to_string(CacheMode mode);
std::string_view to_string(Needs needs);

struct Measurement {
    Scope config;
    Status status = Status::ok;
    std::string detail;               // why it failed
    bool is_transient = false;        // the moment is to blame, as with a lack of memory, and not the variant
    std::optional<double> timeout_s;  // the limit at which its launch was still running
    // The GPU that timed it, unless that is its run's first. Identical GPUs differ by a few percent, so only
    // times from the same one are compared.
    std::string other_gpu;
    Estimate time_us;
    int samples = 0;
    bool relaid = false;
    bool bit_identical = false;  // its output equalled the original's bit for bit
    int registers = 0;
    std::int64_t shared_bytes = 0;
    std::int64_t local_bytes = 0;
    std::string code_hash;           // the same for variants with the same machine code and launch
    double found_at_s = 0;           // since its run began
    std::string buffer;              // the output that a mismatch is in; not stored
    Tolerances rounding_tolerances;  // that its output was held to; not stored
};

// A subject has at most one winner of each kind.
enum class WinnerKind {
    drop_in,     // the fastest that leaves the caller's buffers as they are; may be the original
    relaid,      // the fastest that needs data stored differently
    own_kernel,  // the fastest that needs only another launch, where the drop-in winner needs more
};

// What a winner was chosen by. One for energy is a drop-in, and is served only to those who ask for it.
enum class Objective { time, energy };

// What the board draws for one launch, its idle draw included.
struct Energy {
    Estimate joules;
    Estimate original_joules;  // from the same rounds
    Estimate gain;             // how many times less than the original's
    std::string meter;
};

struct Winner {
    WinnerKind kind = WinnerKind::drop_in;
    Scope config;              // the original's own values if it won
    bool is_original = false;  // nothing beat the original beyond noise
    Estimate time_us;
    Estimate original_time_us;  // from the same interleaved samples
    Estimate speedup;
    bool bit_identical = false;
    std::optional<double> conversion_us;  // of a re-laid winner, where it could be measured
    double moved_bytes = 0;               // the least that the kernel must read and write
    double copy_gb_per_s = 0;             // the device's measured rate, bytes read plus written
    Plan plan;
    Objective objective = Objective::time;
    std::optional<Energy> energy;
};

// The launches after which a re-laid winner has paid for its conversion, against a kernel that takes
// `other_us`. Nothing if that was not measured, or if it never does.
std::optional<std::int64_t> break_even_launches(const Winner& winner, double other_us);

}  // namespace warptune
