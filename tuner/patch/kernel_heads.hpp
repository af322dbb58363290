// Tells from the declarations of kernels what a launch of one leaves to the compiler.
#pragma once

#include "tuner/patch/users_file.hpp"
#include "tuner/source/outline.hpp"
#include "tuner/source/syntax.hpp"

namespace warptune::patch {

// Each takes more to patch than the one before.
enum class Implicit : std::uint8_t {
    nothing,   // the name alone gives the kernel's address
    choice,    // the arguments choose among overloads or instances
    defaults,  // it may leave out an argument or a template argument that has a default
};

// For a launch that is known to have `argument_count` arguments or more.
Implicit left_implicit(const Code& code, const std::vector<Outline>& outlines, const QualifiedName& name,
                       std::size_t argument_count);

// The declarations of one file in all its branches, with no macro expanded.
struct WrittenHeads {
    explicit WrittenHeads(const UsersFile& file);

    TokenStore store;
    Tokens tokens;
    Code code;
    std::vector<Outline> outlines;
};

}  // namespace warptune::patch
