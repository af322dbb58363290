// Parses the header of a .npy file, which is a Python dictionary.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace warptune {

// A dtype, or one field of a structured one.
struct NpyType {
    std::string name;  // of a field; empty for padding
    std::string code;  // "<f4"; empty if it has members
    std::vector<NpyType> members;
    std::vector<std::int64_t> shape;  // of a field that is an array
};

struct NpyHeader {
    NpyType type;
    std::vector<std::int64_t> shape;
    bool fortran_order = false;
};

// Throws InputError, whose message lacks the file's name.
NpyHeader parse_npy_header(std::string_view text);

}  // namespace warptune
