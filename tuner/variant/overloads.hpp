// Asks the compiler which of a kernel's overloads or specialisations a name stands for.
#pragma once

#include "tuner/compile/kernel.hpp"

namespace warptune {

struct ChosenKernel {
    // Its unit holds just that definition, and its name has no parameter list. It has no symbols.
    KernelSource source;
    // As source_name gives it for the user's program. Empty if there was no choice to make.
    std::string declaration;
};

// The first root may be "amplify(Span, Bands)", with the types spelt in any way. `options` and `arch` are the
// compiler's. Throws InputError, listing the choices, if it fits several definitions or none.
ChosenKernel extract_kernel(const SourceFiles& files, Extraction extraction, Compiler& compiler,
                            const std::vector<std::string>& options, int arch);

// The source_name of a symbol from a Program, as if `unit` had no namespace of its own there.
std::string name_outside_unit(const std::string& symbol, std::string_view unit);

}  // namespace warptune
