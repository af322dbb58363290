// A subject's measurements in the formats that other programs read.
#pragma once

#include "db/records.hpp"

namespace warptune {

std::string results_csv(const Run& run, const std::vector<Measurement>& measurements);
std::string results_t4(const Run& run, const std::vector<Measurement>& measurements);

}  // namespace warptune
