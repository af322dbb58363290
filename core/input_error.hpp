// The exception for wrong usage or input, which ends the command with status 2.
#pragma once

#include <stdexcept>

namespace warptune {

// The message says where, what is wrong and what to do: "lookup.toml:14: 'level' has no fill; give ...".
class InputError : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

}  // namespace warptune
