// Everything that a kernel does through one of its pointers, where all of that can be seen.
#pragma once

#include "tuner/syntax/polynomial.hpp"
#include "tuner/transforms/atomics/atomic_call.hpp"

namespace warptune {

// A load, a store or an atomic, of all or part of `size_bytes`.
struct BufferUse {
    TreeSite site;
    std::optional<syntax::Polynomial> offset_bytes;  // from the pointer, in the kernel's own variables
    std::size_t size_bytes = 0;
    std::optional<AtomicCall> atomic;
};

// Nothing if the pointer goes where it is not followed.
std::optional<std::vector<BufferUse>> buffer_uses(const KernelTree& tree, const KnownPointer& pointer);

// Whether they are all atomics that commute, and whose results nobody sees.
bool only_accumulate(const std::vector<BufferUse>& uses);

}  // namespace warptune
