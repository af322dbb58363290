// Parses CUDA with libclang, in this process. That can crash, so only a worker calls it.
#pragma once

#include "tuner/syntax/tree.hpp"

namespace warptune::syntax {

struct Parsed {
    Tree tree;          // its places are offsets in the text, and no function knows its declaration
    std::string error;  // the first, if there is any; the tree is then empty
    std::size_t error_at = none;
};

// A variable at the text's end, which holds the kernel's address.
inline constexpr std::string_view kernel_variable = "warptune_kernel";

// Throws std::runtime_error where libclang is missing.
Parsed parse(const std::string& text, const std::vector<std::string>& arguments);

}  // namespace warptune::syntax
