// Finds a kernel and what it needs in real CUDA files, and writes that out as a program of its own.
//
//     SourceFiles -> extract() -> Unit -> Program
#pragma once

#include "tuner/source/extraction.hpp"  // SourceFiles, Extraction
#include "tuner/source/headers.hpp"     // stand_in_headers
#include "tuner/source/members.hpp"     // data_members
#include "tuner/source/nvcc_needs.hpp"  // why_nvcc, for_nvcc
#include "tuner/source/program.hpp"     // Program, NamedUnit, program_file
#include "tuner/source/unit.hpp"        // Unit, extract, kernel_names
