// What the engine can tell of a problem with no GPU.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/arguments.hpp"
#include "tuner/engine/request.hpp"
#include "tuner/variant/source_facts.hpp"

namespace warptune {

struct CheckRequest {
    Problem problem;
    std::optional<int> arch;  // whose variants and limits to use: 62 for sm_62. By default, 90
    bool bit_identical = false;
    CompileLimits compiling;
    bool float_math = false;
};

struct CheckedVariant {
    Scope config;
    Status status = Status::ok;  // or why it cannot run
    std::string detail;
};

struct CheckResult {
    std::string name;
    int arch = 0;
    std::vector<Knob> knobs;
    Space::Size space;
    std::vector<std::string> notes;  // what was left out of the space, and why
    std::vector<CheckedVariant> sample;
};

// Validates the problem, and compiles up to that many variants: the first values, and then random ones.
CheckResult check(const CheckRequest& request, std::size_t variants);

struct KernelLaunch {
    std::string kernel;  // as the source spells it
    Geometry geometry;   // at the problem's sizes
};

struct VariantSource {
    std::string name;
    int arch = 0;
    std::vector<Knob> knobs;
    Scope config;                        // with every knob
    std::vector<KernelLaunch> launches;  // in their order
    std::string text;                    // one translation unit, with the conversions of any re-laid buffers
};

// `settings` are as find_config takes them. The variant is not compiled, so one that fails can be read too.
VariantSource variant_source(const CheckRequest& request, const std::map<std::string, std::string>& settings);

// For a problem that is only a source and compiler options. If it names no kernel, it gets the only one.
SourceFacts examine_kernel(Problem& problem);

}  // namespace warptune
