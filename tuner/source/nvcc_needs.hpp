// When code needs nvcc in place of NVRTC, and what it needs of it.
#pragma once

#include "tuner/source/unit.hpp"

namespace warptune {

// Words that follow "because": "it includes <cub/cub.cuh>". Empty if NVRTC is to compile the unit.
std::string why_nvcc(const Unit& unit);

// The unit, and all that are rewritten from it, for nvcc.
Unit for_nvcc(const Unit& unit, std::string why);

// Whether a program's text could mean other than under nvcc without `overloads_header`, which takes NVRTC
// milliseconds to read.
bool may_need_overloads(std::string_view source);

// Whether reading its headers takes a compiler far longer than the code of a variant does.
bool has_slow_headers(const Unit& unit);

// The headers outside the user's files that it gets under nvcc: those that its source included, in order.
std::vector<std::string> headers_for_nvcc(const Unit& unit);

// The options, architecture aside, with which nvcc builds a program's text.
std::vector<std::string> build_options(const std::vector<std::string>& options, std::string_view source);

}  // namespace warptune
