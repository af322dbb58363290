// The source of the kernels that check and time variants.
#pragma once

#include <string>

#include "kernel_templates/embedded.hpp"
#include "tuner/compare/source.hpp"

namespace warptune {

std::span<const EmbeddedFile> harness_files();

inline std::string harness_program() {
    std::string types(find_embedded(harness_files(), "harness_types.hpp").value());
    types.erase(0, types.find("namespace warptune"));
    return compare_source("comparison.hpp") + types +
           std::string(find_embedded(harness_files(), "harness.cu").value());
}

}  // namespace warptune
