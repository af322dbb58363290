// Compiles a kernel as the user wrote it, which settles whether NVRTC or nvcc compiles its variants.
#pragma once

#include "tuner/compile/kernel.hpp"

namespace warptune {

struct FirstCompile {
    Kernel kernel;  // if it failed, its detail is one sentence, and any notes on code that was left out
    std::string ptx;
};

// Where only nvcc compiles it, `source` is marked so. Throws if the compiler is lost.
FirstCompile compile_first(const std::string& unit_name, KernelSource& source,
                           const std::vector<std::string>& options, int arch, Compiler& compiler);

// The unit, for the compiler that the original needs.
Unit compiled_like(const Unit& unit, const Unit& original);

// What the user should know of how the original is compiled.
std::vector<std::string> compiler_notes(const Unit& original, const std::vector<std::string>& options);

// A log's first error, on one line. One that lies in a header also cites the user's line that led to it.
std::string main_error(std::string_view log);

}  // namespace warptune
