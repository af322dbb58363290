// What a kernel's PTX proves about it, for any input. Where the analysis cannot tell, it assumes the worst.
#pragma once

#include <cstddef>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "tuner/ptx/block_facts.hpp"
#include "tuner/ptx/conduct.hpp"
#include "tuner/ptx/cooperation.hpp"
#include "tuner/ptx/slots.hpp"

namespace warptune {

struct MemoryUse {
    bool read = false;      // may be
    bool written = false;   // may be: by a store or atomic, or because the pointer escapes
    bool ordered = false;   // a volatile, atomic, acquire, release or relaxed access, or an uncached load
    ptx::Slot stored_by{};  // how the addresses of its stores depend on atomics' results
    bool loaded_by_slot = false;
};

struct PtxParameter {
    std::size_t size_bytes = 0;
    // By the offset of each 8-byte word in the parameter: what is done through it, were it a pointer.
    std::map<std::size_t, MemoryUse> pointers;
};

// These cover the functions that the kernel calls too.
struct PtxFacts {
    std::string ptx;  // the module that they were found in
    std::vector<PtxParameter> parameters;
    std::map<std::string, MemoryUse> variables;  // __device__ and __constant__ ones, by mangled name

    // Some store or atomic may reach global memory or a surface.
    bool writes_anything = false;
    // Accesses through addresses that come from no parameter or variable, such as pointers read from
    // a buffer. They may reach any buffer, and are included in every pointer's MemoryUse.
    MemoryUse unknown;

    std::vector<Cooperation> cooperation;  // empty if each thread could run alone, at any time
    // Those read, without the % sign: "tid.x", "nctaid.y", "laneid", "smid", "clock64".
    std::set<std::string> special_registers;
    std::set<std::string> calls;   // functions with no body here: "vprintf", "malloc", "__assertfail"
    bool recursive = false;        // or calls through a pointer, so that its stack has no known bound
    std::size_t global_loads = 0;  // instructions
    bool float_atomics = false;
    bool sums_in_shared = false;       // by float atomics, or by compare-and-swap
    bool uses_atomic_results = false;  // so its output may depend on the order that threads run in

    Conduct conduct;
    BlockFacts blocks;
};

// What is done through the pointer at that offset of that parameter. Anything, where none is known there.
MemoryUse pointer_use(const PtxFacts& facts, std::size_t parameter, std::size_t offset_bytes);

// Throws std::runtime_error if `ptx` has no such entry.
PtxFacts analyse_ptx(std::string_view ptx, std::string_view symbol);

// That part alone, of several kernels in one module.
std::vector<Conduct> conduct_of(std::string_view ptx, const std::vector<std::string>& symbols);

// Whether the source gives that variable a value to start with.
bool has_initialiser(std::string_view ptx, std::string_view symbol);

// The parameters' sizes alone, which is far cheaper.
std::vector<std::size_t> ptx_parameter_sizes(std::string_view ptx, std::string_view symbol);

// Equal for two kernels, of any names and in any modules, only if they have the same code. Taken from
// the cubin where there is one. Empty for a kernel that refers to other functions or module variables.
std::string code_hash(std::string_view ptx, std::string_view cubin, std::string_view symbol);

}  // namespace warptune
