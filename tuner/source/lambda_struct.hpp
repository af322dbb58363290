// Writes a device lambda of host code as a struct, so that a kernel can be instantiated with it elsewhere.
#pragma once

#include "tuner/source/whole_file.hpp"

namespace warptune {

struct LambdaCapture {
    std::string type;
    std::string expression;  // a variable's name, "this", "*this", or an init-capture's value
};

struct DeviceLambda {
    // The host function that holds it, part by part, with template arguments: "dsp", "Filter<float>", "run".
    std::vector<std::string> function;
    std::size_t function_parameters = 0;
    std::size_t number = 1;               // among that function's device lambdas
    std::vector<LambdaCapture> captures;  // as they lie in memory
    bool is_also_for_host = false;        // then a word for the host's use follows them
};

struct LambdaStruct {
    std::string type;  // as a template argument
    std::string text;  // its definition, which follows the file
};

// `name` is the struct's. Throws InputError, naming the cause, for a lambda that cannot be written so.
LambdaStruct lambda_struct(const WholeFile& file, const DeviceLambda& lambda, const std::string& name);

}  // namespace warptune
