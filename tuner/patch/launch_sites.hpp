// Finds the places that may launch a kernel.
#pragma once

#include "tuner/patch/folder_files.hpp"
#include "tuner/patch/kernel_heads.hpp"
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
    Implicit implicit = Implicit::nothing;
};

struct Launches {
    std::vector<LaunchSite> sites;
    // The kernel is also named where none of the sites is: it is handed on, or device code launches it.
    bool escapes = false;
    // A file whose launches are not among the sites can launch it too.
    bool has_other_users = false;
};

// In the kernel's own files, and in the folder's other .cu files that declare it.
Launches find_launches(const TunedSource& source, FolderFiles& folder);

}  // namespace warptune::patch
