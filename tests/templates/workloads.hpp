// What each template must compute, as plain CPU loops that share no code with the kernels.
#pragma once

#include <map>
#include <ostream>
#include <string>
#include <vector>

#include "core/value.hpp"

namespace warptune::testing {

// A buffer's bytes. Outputs start as noise, so every byte that a kernel writes or skips is noticed.
struct Contents {
    std::string before;
    std::string after;
    std::size_t pitch_bytes = 0;  // of a pitched buffer
};

using Workload = std::map<std::string, Contents>;  // by buffer

struct Reference {
    std::string problem;      // a template's name, or a file
    bool cooperates = false;  // some variants have barriers or shuffles
    std::vector<Scope> awkward_sizes;
    // With `any_order`, the data is such that sums are exact however they are added.
    Workload (*make)(const Scope& sizes, bool any_order) = nullptr;
};

// The templates, and a problem that puts access.cuh to work on types that they do not have.
const std::vector<Reference>& references();

// Names the tests that take a reference.
std::ostream& operator<<(std::ostream& out, const Reference& reference);

}  // namespace warptune::testing
