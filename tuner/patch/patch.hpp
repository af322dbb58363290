// Turns stored winners into changes to the user's own source.
#pragma once

#include "tuner/compile/compiler.hpp"
#include "tuner/patch/changes.hpp"

namespace warptune::patch {

struct KernelPatch {
    enum class Kind {
        in_place,   // a few of the user's lines change
        generated,  // its launches go to a generated file
        no_gain,    // the original won, or the winner did not help in the program
        refused,
    };

    std::string name;
    Kind kind = Kind::refused;
    std::string reason;  // one sentence with its name, unless it is patched
    std::vector<std::string> warnings;
};

struct Patch {
    std::vector<KernelPatch> kernels;
    std::vector<FileChange> changes;  // the generated files first
};

// For the files in and below the current folder. With no names, of the program that was tuned last. Throws
// InputError for a name that is not stored. The compiler is asked only for its macros.
Patch make_patch(const std::filesystem::path& database, std::vector<std::string> names, Compiler& compiler);

}  // namespace warptune::patch
