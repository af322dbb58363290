// The fields of the types that C++ and CUDA bring with them.
#pragma once

#include <string_view>
#include <vector>

#include "core/call.hpp"

namespace warptune {

// By the name that a demangler gives: "unsigned int", "float4", "__half2". Empty for any other type.
std::vector<Field> built_in_fields(std::string_view name);

}  // namespace warptune
