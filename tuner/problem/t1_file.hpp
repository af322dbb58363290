// Translates a T1 file, the problem format of Kernel Tuner, KTT and BAT. See docs/problem-file.md.
#pragma once

#include "tuner/problem/problem.hpp"

namespace warptune {

struct T1File {
    Node root;  // with a problem file's keys
    std::vector<OrderedArgument> arguments;
    std::vector<std::string> notes;  // what the file asks for and does not get
};

// Throws InputError.
T1File read_t1(const std::filesystem::path& file);

}  // namespace warptune
