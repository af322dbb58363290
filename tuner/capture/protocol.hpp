// What the command and the library that it injects into a program tell each other, through files in one
// folder.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <map>
#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "tuner/variant/symbol_names.hpp"

namespace warptune::capture {

inline constexpr const char* folder_variable = "WARPTUNE_CAPTURE_FOLDER";
inline constexpr const char* cupti_variable = "WARPTUNE_LIBCUPTI";

// The library times every kernel. With this file, it also takes one launch.
inline constexpr const char* request_file = "request.json";
// Made by the process that gets to the wanted launch first.
inline constexpr const char* claim_file = "claim";
// Every process that loads the library writes Reports, named by its id: one of times, and one of the rest.
inline constexpr const char* report_suffix = ".report";

struct WantedPointer {
    std::string name;
    std::size_t parameter = 0;
    std::size_t offset_bytes = 0;
    bool is_used = false;  // the kernel may read or write through it
    bool is_written = false;
    bool is_compared = false;  // its value is read, and it is never followed; not sent to the library
};

struct WantedVariable {
    std::string name;
    std::string symbol;
};

struct Request {
    std::string declaration;  // "scale(float const*, int)"
    std::uint64_t launch = 1;
    std::vector<std::size_t> parameter_bytes;
    std::vector<std::size_t> parameter_aligns;
    std::vector<WantedPointer> pointers;
    std::vector<WantedVariable> variables;
};

struct Allocation {
    std::uint64_t address = 0;
    std::uint64_t size_bytes = 0;
    bool on_host = false;
    bool is_managed = false;
    std::string before;  // the file of its contents
    std::string after;   // empty if the kernel cannot write it
};

struct CapturedLaunch {
    int device = 0;
    std::array<unsigned, 3> grid{};
    std::array<unsigned, 3> block{};
    unsigned shared_bytes = 0;
    std::vector<std::vector<std::uint8_t>> arguments;
    std::vector<Allocation> allocations;
    std::map<std::string, std::string> variables;  // the file of each one that the program has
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

struct Report {
    std::string failure;
    std::map<std::string, KernelTime> times;  // by symbol
    std::uint64_t launches = 0;               // of the wanted kernel, up to the one that was taken
    std::uint64_t graph_launches = 0;         // of it, that were only recorded into a graph
    std::string namesake;                     // a kernel with its name and other parameters
    std::vector<CapturedLaunch> captured;     // at most one
    // By parameter: 1 for each byte that was not the same in all of that kernel's launches.
    std::vector<std::vector<std::uint8_t>> changed_bytes;
};

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(WantedPointer, name, parameter, offset_bytes, is_used, is_written)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(WantedVariable, name, symbol)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Request, declaration, launch, parameter_bytes, parameter_aligns, pointers,
                                   variables)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Allocation, address, size_bytes, on_host, is_managed, before, after)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(CapturedLaunch, device, grid, block, shared_bytes, arguments, allocations,
                                   variables)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(KernelTime, launches, total_ns, shortest_ns, longest_ns)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Report, failure, times, launches, graph_launches, namesake, captured,
                                   changed_bytes)

// The symbol of an extern "C" kernel is its bare name.
inline bool is_requested(const std::string& symbol, const Request& request) {
    return source_name(symbol) == request.declaration || symbol == function_name(request.declaration);
}

inline std::uint64_t pointer_value(const CapturedLaunch& launch, const WantedPointer& pointer) {
    std::uint64_t address = 0;
    std::memcpy(&address, launch.arguments.at(pointer.parameter).data() + pointer.offset_bytes,
                sizeof address);
    return address;
}

}  // namespace warptune::capture
