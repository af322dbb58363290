// A kernel may cast a shared array to float4* without __align__, and work because of where the array happens
// to lie. Another size, count or order of shared variables would move it.
#pragma once

#include "tuner/transforms/draft.hpp"

namespace warptune {

// Aligns the body's own shared variables whose addresses may be used, unless the user has.
void align_shared_variables(VariantDraft& draft);

// The name of one that is declared elsewhere and whose address may be used, or else empty.
std::string addressed_outside_body(const KnownKernel& kernel);

}  // namespace warptune
