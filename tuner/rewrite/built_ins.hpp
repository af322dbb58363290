// Finds where a kernel asks for its thread's place, so that it can be handed another.
#pragma once

#include "tuner/rewrite/call_graph.hpp"
#include "tuner/source/syntax.hpp"

namespace warptune {

// "const uint3" or "const dim3".
inline std::string built_in_type(std::string_view name) {
    return name.ends_with("Idx") ? "const uint3" : "const dim3";
}

struct BuiltInUses {
    std::set<std::string_view> names;
    // They hand those down to helpers, and answer cooperative groups' questions from them.
    std::vector<CodeEdit> edits;
    std::string why_not;  // why they cannot all be handed over
};

// Without a graph, only the body's own.
BuiltInUses find_built_ins(const Unit& unit, const CallGraph* graph);

// The same for blockIdx and gridDim alone, for threads that stay where they are in their block. Only the PTX
// shows whether a library reads them too.
BuiltInUses find_block_built_ins(const Unit& unit, const CallGraph* graph);

}  // namespace warptune
