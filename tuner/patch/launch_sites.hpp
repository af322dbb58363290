// Finds the places that may launch a kernel.
#pragma once

#include "tuner/patch/tuned_source.hpp"

namespace warptune::patch {

// `kernel<<<shape>>>(`, or `warptune::launch(kernel, shape)(`. Its members are tokens of the file.
struct LaunchSite {
    const UsersFile* file = nullptr;
    TokenRange kernel;
    TokenRange shape;
    std::size_t arguments = 0;  // their opening parenthesis
    bool is_patched = false;
    // Else it launches what a pointer or a macro's argument stands for.
    bool names_kernel = false;
    // Its arguments choose among overloads or instances, or may leave some out.
    bool needs_arguments = false;
};

struct Launches {
    std::vector<LaunchSite> sites;
    // The kernel is also named where none of the sites is: it is handed on, or device code launches it.
    bool escapes = false;
};

// In the kernel's own files, and in the other .cu files of `others` that declare it.
Launches find_launches(const TunedSource& source, const std::vector<const UsersFile*>& others);

}  // namespace warptune::patch
