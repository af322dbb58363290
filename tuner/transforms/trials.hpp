// Compiles the transformations' trials: once, and more often only if something that seemed legal does not
// compile.
#pragma once

#include "tuner/transforms/transform.hpp"

namespace warptune {

// What the PTX proves of the kernel; nothing if it does not compile.
std::optional<PtxFacts> facts_of(Compiler& compiler, const KernelSource& source,
                                 const std::vector<std::string>& options, int arch);

// `blank` has no changes. Returns why the kernel cannot be rewritten at all, or nothing.
std::string run_trials(Compiler& compiler, const VariantDraft& blank, const Transforms& transforms);

}  // namespace warptune
