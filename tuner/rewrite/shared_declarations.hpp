// Finds the statements of a kernel's body that declare shared memory, and gives each of several blocks its
// own.
#pragma once

#include "tuner/rewrite/call_graph.hpp"

namespace warptune {

struct SharedDeclaration {
    std::size_t begin = 0;           // among the kernel's expanded tokens
    std::size_t end = 0;             // past its semicolon
    std::vector<std::size_t> names;  // empty if one cannot be told
    bool is_dynamic = false;
};

std::vector<SharedDeclaration> find_shared_declarations(const Unit& unit);

// The first `__shared__` in the user's code outside the kernel, or null.
const Token* shared_outside_kernel(const Unit& unit);

// What makes a dynamic declaration's names start that many bytes later.
std::vector<CodeEdit> offset_dynamic(const Unit& unit, const SharedDeclaration& declaration,
                                     const std::string& offset_bytes);

// What makes `count` copies of a static declaration's variables, and has their names stand for copy `index`.
std::vector<CodeEdit> replicate_static(const Unit& unit, const SharedDeclaration& declaration, unsigned count,
                                       const std::string& index);

}  // namespace warptune
