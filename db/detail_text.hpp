// The one sentence that the database, recordings and reports have for a measurement's `detail`,
// `is_transient`, `timeout_s` and `other_gpu`. Earlier releases read it too, so its wording is fixed.
#pragma once

#include <string>

#include "db/records.hpp"

namespace warptune {

std::string detail_text(const Measurement& measurement);

// Takes a measurement whose `detail` holds that sentence, and gives it with the four fields set.
Measurement with_detail_split(Measurement measurement);

// The detail of a variant that was still running at that limit.
std::string timeout_detail(double timeout_s);

}  // namespace warptune
