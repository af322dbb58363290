// Writes winners as code that stands beside the user's own definitions, and falls back on the user's kernel.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "db/catalog.hpp"

namespace warptune {

struct BesideOptions {
    std::string name;  // all that the code declares starts with it
    // Those that stand where the code goes. Any that would change it are set aside until its end.
    std::set<std::string> macros;
    bool always_shared_bytes = true;  // else the launcher takes them only if the tuned call had any
    bool is_internal = true;          // else the launcher can be called from other files
    // Those that the user's file defines again after the kernel, and that so cannot be held to their text.
    std::set<std::string> redefined_macros;
    // The kernel tests __CUDA_ARCH__, and its copy has only the branch that was tuned.
    bool follows_arch = false;
};

struct BesideCode {
    std::string heading;   // a comment on what was measured and is assumed
    std::string includes;  // of system headers
    std::string code;      // for global scope, after the user's kernel
    std::string launcher;  // (grid, block, shared_bytes, the kernel's parameters..., stream = 0)
    std::string declaration;
    std::string original;               // the user's kernel: "::vision::box_kernel<3>"
    int least_arch = 0;                 // a build for an older one runs the original in some winner's place
    std::vector<std::string> left_out;  // winners, and why
};

// The answers are drop-in winners of one source, each at the sizes that it was tuned at. Throws InputError
// for a winner that cannot use the user's variables.
BesideCode beside_code(const std::vector<Answer>& winners, const BesideOptions& options);

}  // namespace warptune
