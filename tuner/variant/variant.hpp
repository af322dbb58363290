// One configuration made concrete: its source, and how to launch it.
#pragma once

#include <string>
#include <vector>

#include "core/hash.hpp"
#include "core/plan.hpp"
#include "tuner/compile/kernel.hpp"

namespace warptune {

// A layout and its code, which needs kernel_templates/layout.cuh before it.
struct LayoutSource {
    Layout layout;  // its entries have names, and no symbols until they are compiled
    std::string code;

    std::string id() const { return hash_text(code + layout.length.text()); }
};

struct Variant {
    KernelSource source;
    // Entries and symbols come from compiling. Until then, a launch's entry has no name if it is the source's
    // kernel, and else that of one of its further kernels.
    Route route{.steps = std::vector<Step>(1)};
    std::vector<LayoutSource> layouts;
    Needs needs = Needs::generated_kernel;
    bool reorders_sums = false;
    bool narrows_doubles = false;  // it computes in float what the original does in double
    bool fixes_scalars = false;    // its code holds the value of some scalar argument
    bool lengths_known = true;     // wherever its checks pass, the problem's shapes give the lengths
    std::shared_ptr<const Conduct> base_conduct;  // of the kernel that it was rewritten from, if it was
    std::string over_limit;  // why the device cannot run it, if that shows without compiling
};

}  // namespace warptune
