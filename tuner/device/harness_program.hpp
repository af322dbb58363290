// The source of the kernels that check and time variants.
#pragma once

#include <string>

#include "kernel_templates/embedded.hpp"
#include "tuner/compare/source.hpp"

namespace warptune {

std::span<const EmbeddedFile> harness_files();

// `file` is harness.cu or harness_comparing.cu.
inline std::string harness_program(std::string_view file) {
    std::string types(find_embedded(harness_files(), "harness_types.hpp").value());
    types.erase(0, types.find("namespace warptune"));
    return (compare_source("comparison.hpp") + types)
        .append(find_embedded(harness_files(), "harness_common.cuh").value())
        .append(find_embedded(harness_files(), file).value());
}

}  // namespace warptune
