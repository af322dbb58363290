// What is known of the standard library's and the toolkit's headers, which are never read here.
#pragma once

#include <map>
#include <set>

#include "tuner/source/macro.hpp"

namespace warptune {

// NVRTC has no standard library. These stand in for its headers, by name ("cstdint", "math.h").
const std::map<std::string, std::string>& stand_in_headers();

// The one that NVRTC reads before a program, so that mathematical functions take the types that they do
// under nvcc.
inline constexpr std::string_view overloads_header = "warptune_overloads.h";

// The macros that conditionals see without any #define, where there is no nvcc to ask.
const MacroTable& guessed_macros();
// Whether only the host's compiler can say if this macro is defined, and as what.
bool is_host_compiler_macro(std::string_view name);
// Whether one of nvcc's macros comes only with the host's compiler or C library, so that NVRTC lacks it after
// those headers. Throws InputError if that cannot be told.
bool is_missing_under_nvrtc(const Token& macro, const std::vector<std::string>& included);

// Whether the header belongs to the compiler, the operating system or the CUDA toolkit.
bool is_system_header(std::string_view name);
// Whether it is one of those that NVRTC does not take, and that has no stand-in.
bool is_nvcc_only_header(std::string_view name);
// Whether a macro configures a toolkit header, and so must be defined before it.
bool is_header_setting(std::string_view macro);
// Whether std::NAME can be used in device code.
bool is_device_name_in_std(Symbol name);
// Whether NVRTC takes what thrust::NAME needs.
bool is_nvrtc_name_in_thrust(std::string_view name);
// Whether CUDA could have a global function of this name.
bool may_be_built_in_function(std::string_view name);

// Whether an unqualified name could be one from this namespace of the toolkit.
bool may_be_from_namespace(const Token& space, std::string_view name);
// "float3" for "float3" and for "make_float3"; empty for a name that does not end in a vector type's.
std::string_view vector_type_in(std::string_view name);

// The headers that some code needs, judged by the names that it uses but does not declare.
class HeaderNeeds {
public:
    void add_name(const Token& name);
    void add_name_in_std(Symbol name);
    // An unqualified name under `using namespace std`. Returns whether only that directive finds it.
    bool add_name_maybe_in_std(Symbol name);
    // What follows `cub::`, or nothing for another use of that namespace. These come before add_library.
    void note_name_in_cub(std::string_view name);
    // A namespace such as `cub` whose headers are too many to guess: those that the source included are kept.
    void add_library(const Token& name, const std::vector<std::string>& included);

    const std::vector<std::string>& headers() const { return headers_; }

private:
    void add(std::string_view header);

    std::vector<std::string> headers_;
    std::set<std::string> cub_parts_;  // in place of <cub/cub.cuh>; an empty one if they are not known
};

// Toolkit headers go first: under NVRTC they declare some of what the stand-ins otherwise would.
void sort_headers(std::vector<std::string>& headers);

}  // namespace warptune
