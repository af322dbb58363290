// A kernel may cast a shared array to float4* without __align__, and work because of where the array happens
// to lie. Another size, count or order of shared variables would move it.
#pragma once

#include "tuner/transforms/draft.hpp"

namespace warptune {

// Aligns the body's own shared variables whose addresses may be used, unless the user has.
void align_shared_variables(VariantDraft& draft);

// Why the size of the kernel's shared memory must stay, or else empty: a variable that is declared elsewhere,
// whose address the syntax tree shows to be used. It may read the tree, so it is for constructors.
std::string why_shared_stays(KnownKernel& kernel);

}  // namespace warptune
