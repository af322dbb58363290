// Has nvcc split a program's source, for what only its host side tells of device lambdas.
#pragma once

#include "tuner/compile/compiler.hpp"
#include "tuner/compile/tool_folder.hpp"
#include "tuner/problem/problem.hpp"

namespace warptune::capture {

// Two of the files that `nvcc -cuda --keep` leaves.
struct HostCode {
    std::string stubs;    // *.cudafe1.stub.c, which pairs each kernel's symbol with its types on the host
    std::string program;  // *.cudafe1.cpp, where each lambda is built from its captures
};

// Uses the problem's source and compiler options alone. Throws InputError.
HostCode host_code_of(const Problem& problem, const CompilerInfo& info);

// Runs nvcc on all of the problem's source, as program.cu in that folder.
ToolResult compile_whole(const Problem& problem, const std::string& nvcc,
                         const std::vector<std::string>& more_options, const ToolFolder& folder);

}  // namespace warptune::capture
