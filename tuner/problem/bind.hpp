// Joins a problem's [args] and [symbols] with the kernel's types, into the call that is tuned.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "core/call.hpp"
#include "tuner/problem/problem.hpp"

namespace warptune {

struct SymbolType {
    Type element;
    std::int64_t length = 1;
};

struct Signature {
    std::vector<Parameter> parameters;
    std::map<std::string, Type> pointees;  // by pointer: "table", "view.data"; none for a void*
    std::map<std::string, SymbolType> symbols;
    std::map<std::string, Type> named_types;  // those that `type` keys name

    // What the pointer that a Setting or Buffer names points to. Null for a void*.
    const Type* pointee(const std::string& name) const;
};

// How a problem file says that a pointer is null.
inline constexpr std::string_view null_pointer = "null";

// One scalar or pointer of a parameter. Those of an array, or of an array of structs, are numbered through.
struct Slot {
    Setting setting;  // with no value
    std::string path;
    std::size_t position = 0;
    std::size_t total = 1;
};

std::vector<Slot> slots_of(const Parameter& parameter, std::size_t index);

// How the variants take a buffer.
struct BufferAccess {
    std::string load_param;  // empty for a plain pointer
    // If set, the buffer is passed as it is, and as textures too in this further parameter.
    std::string texture_parameter;
    Expression align_bytes{Value(16)};
};

struct BoundCall {
    Call call;
    std::map<std::string, BufferAccess> access;  // by buffer
    // Scalars that each variant works out from sizes and params: those of the original that depend on
    // params, and those that only the tuned kernel takes.
    std::map<std::string, Expression> computed;
    std::map<std::string, std::string> where;  // by buffer, for messages
};

// What the `type` keys name, and which arguments have a `load` key: needed to find the signature.
std::vector<std::string> named_types(const Problem& problem);
std::vector<std::string> loaded_arguments(const Problem& problem);

// Throws InputError where the two disagree.
BoundCall bind_call(const Problem& problem, const Signature& signature);

inline bool is_pitched(const Type& type) {
    return type.spelling == "cudaPitchedPtr";
}

}  // namespace warptune
