// What a source file says of a kernel, before anything is known of how it is called.
#pragma once

#include "tuner/compile/compiler.hpp"
#include "tuner/problem/bind.hpp"
#include "tuner/ptx/facts.hpp"
#include "tuner/source/extraction.hpp"

namespace warptune {

struct SourceFacts {
    std::string declaration;  // the kernel's, as source_name gives it
    PtxFacts ptx;
    Signature signature;  // its symbols are the variables that are read and have no initialiser
    std::vector<std::string> initialised;  // the others that are read, and that a program could set
};

// What the kernel's name stands for, without its template arguments. Specialisations count as overloads.
enum class KernelName { plain, of_template, overloaded };

// These use the problem's source, kernel and compiler options alone, and throw InputError.
SourceFiles bare_files(const Problem& problem, Compiler& compiler);
Extraction bare_extraction(const Problem& problem, Compiler& compiler);
std::vector<std::string> kernels_in_source(const Problem& problem, Compiler& compiler);
KernelName kind_of_name(const Problem& problem, Compiler& compiler);
SourceFacts examine_source(const Problem& problem, Compiler& compiler);

}  // namespace warptune
