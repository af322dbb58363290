// What the command and the recorder inside a program tell each other, through files in one folder.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "tuner/variant/symbol_names.hpp"

namespace warptune::capture {

inline constexpr const char* folder_variable = "WARPTUNE_CAPTURE_FOLDER";
inline constexpr const char* cupti_variable = "WARPTUNE_LIBCUPTI";

inline constexpr const char* request_file = "request.json";
// Made by a process that the recorder ends. Those that a script starts later are ended too.
inline constexpr const char* stop_file = "stopped";
// Before its first launch, a process makes this link, whose target is its GPU's UUID, and waits. The command
// removes it once no other tuner is using that GPU.
inline constexpr const char* wanted_gpu_link = "wanted-gpu";
// Every process that starts CUDA writes a Report, named by its id, and one more for each launch that it
// takes.
inline constexpr const char* report_suffix = ".report";
// Marks a report whose latest state could not be written.
inline constexpr const char* unsaved_suffix = ".unsaved";

// Of a file of recorded memory, from the halves of its contents' XXH3 hash.
std::string content_name(std::uint64_t high, std::uint64_t low);

// Made by the process that gets to that wanted launch first.
inline std::string claim_file(std::size_t kernel, std::size_t launch) {
    return "claim-" + std::to_string(kernel) + "-" + std::to_string(launch);
}

struct Shape {
    std::array<unsigned, 3> grid{};
    std::array<unsigned, 3> block{};
    unsigned shared_bytes = 0;

    auto operator<=>(const Shape&) const = default;  // NOLINT(modernize-use-nullptr)
};

// The first launch with this shape from that number on. An empty shape stands for any.
struct ChosenLaunch {
    std::uint64_t number = 1;  // among the kernel's launches, from 1
    Shape shape;
};

using ArgumentBytes = std::vector<std::vector<std::uint8_t>>;  // by parameter
// 1 for each byte that was not the same in all of a kernel's launches.
using ChangedBytes = ArgumentBytes;

struct WantedPointer {
    std::string name;
    std::size_t parameter = 0;
    std::size_t offset_bytes = 0;
    bool is_used = false;  // the kernel may read or write through it
    bool is_written = false;
    bool is_compared = false;  // its value is read, and it is never followed; not sent to the recorder
};

// A texture or surface object among the arguments.
struct WantedObject {
    std::string name;
    std::size_t parameter = 0;
    std::size_t offset_bytes = 0;
    bool is_surface = false;
    bool is_certain = false;  // else it is one only if the driver knows its value
};

struct WantedVariable {
    std::string name;
    std::string symbol;
    bool is_written = false;
};

struct WantedKernel {
    std::string declaration;  // "scale(float const*, int)"
    std::string symbol;       // if set, it and the code choose the kernel, and not the declaration
    std::string code;
    std::vector<std::size_t> parameter_bytes;
    std::vector<std::size_t> parameter_aligns;
    std::vector<WantedPointer> pointers;
    std::vector<WantedObject> objects;
    std::vector<WantedVariable> variables;
    bool has_stored_pointers = false;  // its buffers and variables may hold addresses
    bool writes_through_them = false;
    std::vector<ChosenLaunch> launches;
    std::uint64_t watched_launches = 0;  // the program is not stopped before it has made so many
};

enum class Purpose {
    survey,     // times every launch, and takes the wanted ones
    record,     // only takes them
    time,       // adds up times by the program's kernels, whatever runs in their place
    time_host,  // only adds up the host's time in launches and in waits for them
};

// A limit of 0 is none.
struct Request {
    Purpose purpose = Purpose::survey;
    std::vector<WantedKernel> kernels;
    std::uint64_t most_bytes = 0;
    bool stop_when_recorded = false;
    double limit_s = 0;  // from the first launch
    std::uint64_t most_launches = 0;
};

// Memory around one launch. Files are named by their contents.
struct Contents {
    std::string before;
    std::string after;  // empty if the kernel cannot write it
    bool holds_pointers = false;

    bool operator==(const Contents&) const = default;
};

struct Allocation {
    std::uint64_t address = 0;
    std::uint64_t size_bytes = 0;
    bool on_host = false;
    bool is_managed = false;
    bool is_argument = false;  // else a texture or a stored pointer leads to it
    Contents contents;

    bool operator==(const Allocation&) const = default;
};

// A CUDA array, with its rows side by side.
struct CapturedArray {
    std::uint64_t handle = 0;
    std::uint64_t size_bytes = 0;
    Contents contents;

    bool operator==(const CapturedArray&) const = default;
};

// Words are the problem file's.
struct CapturedObject {
    std::string name;
    bool is_surface = false;
    std::string kind;
    std::size_t memory = 0;  // among the arrays, for that kind; else among the allocations
    std::uint64_t offset_bytes = 0;
    std::string format;
    unsigned channels = 1;
    std::vector<std::uint64_t> extent;
    std::uint64_t pitch_bytes = 0;
    bool is_layered = false;
    std::string filter;
    std::vector<std::string> addressing;
    std::array<std::uint32_t, 4> border_bits{};
    bool normalized_coordinates = false;
    bool normalized_values = false;
    bool srgb = false;

    bool operator==(const CapturedObject&) const = default;
};

struct CapturedLaunch {
    int device = 0;
    Shape shape;
    ArgumentBytes arguments;
    std::vector<Allocation> allocations;
    std::vector<CapturedArray> arrays;
    std::vector<CapturedObject> objects;
    std::map<std::string, Contents> variables;  // those that the program has

    bool operator==(const CapturedLaunch&) const = default;
};

struct TakenLaunch {
    std::size_t kernel = 0;  // these two index the request
    std::size_t launch = 0;
    std::string symbol;
    std::string code;
    std::string refusal;
    CapturedLaunch captured;  // unless it was refused
};

struct KernelTime {
    std::uint64_t launches = 0;
    std::uint64_t total_ns = 0;
    std::uint64_t shortest_ns = UINT64_MAX;
    std::uint64_t longest_ns = 0;

    void add(const KernelTime& more) {
        launches += more.launches;
        total_ns += more.total_ns;
        shortest_ns = std::min(shortest_ns, more.shortest_ns);
        longest_ns = std::max(longest_ns, more.longest_ns);
    }
};

// Launches of one shape. Past a kernel's first few shapes, those within a factor of 2 are one group.
struct LaunchGroup {
    Shape shape;  // of its first launch
    KernelTime time;
    std::optional<ChosenLaunch> typical;  // near the median time; none if only the clock saw the launches
    std::optional<ChosenLaunch> other;    // with other arguments if there is one; perhaps of another group
    std::uint64_t buffer_bytes = 0;       // of the allocations that its arguments point into
    bool is_warm = false;                 // those are probably in L2 when it starts
};

struct SurveyedKernel {
    std::string symbol;
    std::string code;
    std::string binary;          // the executable or library that holds it
    std::string name;            // with its parameters only if the program launches an overload of it too
    std::string declaration;     // with them
    std::uint64_t launches = 0;  // timed or not
    KernelTime time;
    std::vector<LaunchGroup> groups;  // heaviest first
    bool knows_parameters = false;    // else changed_bytes, buffer_bytes and is_warm say nothing
    ChangedBytes changed_bytes;
};

// A winner's further steps, clears and copies count for the kernel that it stands in for.
struct TimedKernel {
    std::string symbol;
    std::string code;
    std::uint64_t launches = 0;
    std::uint64_t replaced_launches = 0;
    std::uint64_t total_ns = 0;
    std::uint64_t routed_launches = 0;  // those replaced one at a time, and not by a graph's replay
};

struct Report {
    std::string failure;
    std::string clock;  // "CUPTI" or "events"
    int device = 0;     // of the first launch
    bool was_stopped = false;
    std::string untimed;  // why some launches have no time
    std::vector<SurveyedKernel> kernels;
    std::vector<TimedKernel> timed;
    std::uint64_t pauses_ns = 0;
    std::uint64_t host_ns = 0;
    std::uint64_t elsewhere_ns = 0;
    std::vector<TakenLaunch> taken;
};

// These throw std::exception for text that is not theirs. That of a report carries its own hash.
std::string to_text(const Request& request);
std::string to_text(const Report& report);
Request read_request(const std::string& text);
Report read_report(const std::string& text);

// The symbol of an extern "C" kernel is its bare name.
inline bool has_declaration(const std::string& symbol, const std::string& declaration) {
    return source_name(symbol) == declaration || symbol == function_name(declaration);
}

inline bool is_wanted(const std::string& symbol, const std::string& code, const WantedKernel& wanted) {
    return wanted.symbol.empty() ? has_declaration(symbol, wanted.declaration)
                                 : symbol == wanted.symbol && code == wanted.code;
}

// Of a WantedPointer or a WantedObject.
template <class Wanted>
std::uint64_t word_of(const CapturedLaunch& launch, const Wanted& wanted) {
    std::uint64_t word = 0;
    std::memcpy(&word, launch.arguments.at(wanted.parameter).data() + wanted.offset_bytes, sizeof word);
    return word;
}

}  // namespace warptune::capture
