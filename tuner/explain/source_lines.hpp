// Finds the line of the user's source that an instruction of the original came from.
//
// The lines come from a second compile, with line information, so that the code that is sampled stays the
// code that is timed. An instruction is known in both by its place among those of its name.
#pragma once

#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "tuner/generator/generator.hpp"
#include "tuner/ptx/module.hpp"

namespace warptune {

struct SourceLine {
    std::string file;
    std::uint32_t line = 0;

    bool operator<(const SourceLine& other) const {
        return std::tie(file, line) < std::tie(other.file, other.line);
    }
};

using SourceLines = std::map<std::string, SourceLine>;  // by an instruction's key

// One for each instruction: "kernel ld.global.f32 2 of 5".
std::vector<std::string> instruction_keys(const ptx::Function& function);

// Empty if the compile fails.
SourceLines find_source_lines(const Generator& generator);

}  // namespace warptune
