// Makes stored winners a patch to the user's own source.
#pragma once

#include "tuner/patch/patch.hpp"

namespace warptune {

struct ApplyRequest {
    std::filesystem::path database;
    std::vector<std::string> names;  // none for the program that was tuned last
    bool writes = false;             // makes the changes too
};

// The patch is for the current folder. A kernel that cannot be patched has its reason in the result. That is
// an InputError, and nothing is written, if it was asked for by name or if no other kernel can be patched.
patch::Patch apply(const ApplyRequest& request);

}  // namespace warptune
