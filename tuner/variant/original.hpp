// Compiles the original, learns its signature, and finds what can be known of it without running it.
#pragma once

#include "tuner/compile/kernel.hpp"
#include "tuner/problem/bind.hpp"
#include "tuner/ptx/facts.hpp"
#include "tuner/variant/target.hpp"

namespace warptune {

struct Original {
    KernelSource source;
    Kernel kernel;
    PtxFacts facts;
    BoundCall bound;
    Scope tuned_scope;                 // the call's launcher_scope at its own sizes
    std::vector<Call> other_launches;  // as the problem has them
};

// What the original may do to one of the call's buffers or regions, by any way but an alias.
MemoryUse use_of(const Buffer& buffer, const Call& call, const Original& original);

// Throws InputError if it does not compile, does not fit [args], or cannot be worth tuning.
Original examine_original(const Problem& problem, KernelSource source, const Target& target,
                          Compiler& compiler);

}  // namespace warptune
