// Finds a device lambda in host code, and what it can name there without capturing it.
#pragma once

#include <map>

#include "tuner/source/whole_file.hpp"

namespace warptune {

// Positions are in the file's code.
struct LambdaPlace {
    const Defined* function = nullptr;
    std::size_t begin = 0;  // its '['
    std::size_t head = 0;   // past its captures and __device__
    std::size_t body = 0;
    std::size_t end = 0;
};

// Those that the function marks __device__, in the order in which nvcc numbers them.
std::vector<LambdaPlace> device_lambdas(const Code& code, const Defined& function);

// The function's aliases, types, using-directives and const variables that are in scope at the lambda.
std::vector<Outline> declarations_before(const Code& code, const LambdaPlace& lambda);

struct ClassMembers {
    std::map<Symbol, bool> needs_object;  // by name; false for types and static members
    bool hides_some = false;
};

// Of the class of that name and of its bases. Nothing if the file defines no such class.
std::optional<ClassMembers> class_members(const WholeFile& file, std::string_view name);

}  // namespace warptune
