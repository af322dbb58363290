// Reads what a launch's lambdas capture out of the host code that nvcc makes of the program.
#pragma once

#include "tuner/capture/host_code.hpp"
#include "tuner/source/lambda_struct.hpp"

namespace warptune::capture {

struct LambdaKernel {
    std::string declaration;  // as source_name gives it for the program's symbol
    std::string name;         // with structs in the lambdas' places: "each<main_lambda_1>"
    std::string structs;      // their definitions
};

// Whether a demangled name has a lambda's type in it: "each<main::{lambda(int)#1}>".
inline bool mentions_lambda(std::string_view name) {
    return name.find("{lambda") != std::string_view::npos;
}

// `kernel` is a demangled name, with or without its parameters. Throws InputError.
LambdaKernel name_lambdas(const std::string& kernel, const HostCode& host, const WholeFile& file);

}  // namespace warptune::capture
