// Device functions that a kernel calls and its source only declares, as in a program built with -rdc.
#pragma once

#include <set>

#include "core/input_error.hpp"

namespace warptune {

class UndefinedFunction : public InputError {
public:
    UndefinedFunction(const std::string& kernel, const std::string& called);

    std::string function;  // "dsp::shape"
};

// Throw it. The assembler's log names one, and so does PTX that was not assembled.
void require_definitions(const std::string& kernel, std::string_view log);
void require_definitions(const std::string& kernel, const std::set<std::string>& calls);

}  // namespace warptune
