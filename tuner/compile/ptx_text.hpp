// Takes out of a compiler's PTX what no kernel needs.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace warptune {

// Removes the variable, and returns the symbol whose address it held. Empty if there is no such variable.
std::string take_address_variable(std::string& ptx, std::string_view variable);

// Removes the declarations of kernels that precede their definitions.
void remove_kernel_prototypes(std::string& ptx);

// Removes the large initialised variables that nothing names, other than `kept`. cuRAND's header has a
// megabyte of them, which would be parsed for every batch and stored with every winner.
void remove_unused_tables(std::string& ptx, const std::vector<std::string>& kept);

}  // namespace warptune
