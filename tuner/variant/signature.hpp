// Finds a kernel's parameter types and their fields by asking NVRTC, so that no C++ is parsed here.
#pragma once

#include "tuner/compile/kernel.hpp"
#include "tuner/problem/bind.hpp"
#include "tuner/ptx/facts.hpp"

namespace warptune {

struct SignatureRequest {
    KernelSource source;
    std::vector<std::string> inputs;       // parameters that may be a warptune::Input; seen as pointers
    std::vector<std::string> named_types;  // further types to describe
    std::vector<std::string> options;
    int arch = 0;
    const PtxFacts* facts = nullptr;  // the kernel's, which tell the pointers among raw bytes
};

// Throws InputError with the compiler's log if the source does not compile.
Signature find_signature(Compiler& compiler, const SignatureRequest& request);

}  // namespace warptune
