// Flattens what the compiler has told of a type into its scalar fields.
#pragma once

#include "core/call.hpp"
#include "tuner/ptx/facts.hpp"
#include "tuner/source/members.hpp"

namespace warptune {

// A type that the compiler is asked about, and its answer.
struct ProbedType {
    std::string expression;  // that names the type
    std::string offset = "0";
    DataMember member;  // in its struct

    std::string spelling;
    std::string inner;  // without array bounds; an enumeration's integer type
    std::size_t size_bytes = 0, align_bytes = 1, inner_bytes = 0, offset_bytes = 0;
    bool is_empty = false;
    ProbedType* pointee = nullptr;
    std::vector<ProbedType*> members;
    bool has_other_members = false;  // that cannot be named

    bool is_pointer() const { return inner.ends_with('*') || inner.find("(*)") != std::string::npos; }
};

// "view.data"; either part may be empty.
std::string joined_path(const std::string& path, const std::string& member);

// It has no fields if some part of it cannot be named.
Type element_type_of(const ProbedType& probed);

// What cannot be named is the field `raw_bytes` of its struct, or `raw_pointers` where the kernel follows it.
// `facts` may be null.
Type parameter_type_of(const ProbedType& probed, const PtxFacts* facts, std::size_t parameter);

}  // namespace warptune
