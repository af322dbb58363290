// The interface to NVRTC and nvcc, which are run in this process or by a pool of workers.
#pragma once

#include <string>
#include <vector>

#include "db/records.hpp"

namespace warptune {

struct CompileRequest {
    std::string source;
    std::vector<std::string> names;  // C++ names of kernels, and &variables, whose symbols are wanted
    std::vector<std::string> options;
    int arch = 0;           // 90 for sm_90
    bool ptx_only = false;  // skips making machine code
    bool with_nvcc = false;
    bool macros_only = false;  // nvcc only preprocesses, and the log is a #define line for each macro
};

struct Binary {
    enum class Outcome {
        built,
        rejected,  // the same source will be rejected again
        lost,      // the compiler crashed or passed its deadline
    };

    Outcome outcome = Outcome::rejected;
    std::string log;
    std::string ptx;
    std::string cubin;                 // empty where NVRTC makes none
    std::vector<std::string> symbols;  // one for each name

    bool built() const { return outcome == Outcome::built; }
};

struct CompilerInfo {
    int version = 0;         // 13000 for 13.0
    std::string library;     // its file
    std::vector<int> archs;  // that it compiles for, in rising order
    bool makes_cubin = false;
    std::vector<std::string> include_dirs;  // the toolkit's
    std::string nvcc;                       // its file; empty if there is none
};

class Compiler {
public:
    virtual ~Compiler() = default;
    virtual const CompilerInfo& info() = 0;
    virtual Binary compile(const CompileRequest& request) = 0;
};

// Throws, with what to install, if this NVRTC cannot compile for the architecture.
void require_arch(const CompilerInfo& info, int arch);

// What a release before 11.2, which cannot list its architectures, compiles for.
std::vector<int> archs_of_old_nvrtc(int version);

// The option that sets the language, where a problem has none.
std::string default_standard(const CompilerInfo& info);

// For use with no device: sm_90, or the nearest that this NVRTC has.
int default_arch(const CompilerInfo& info);

}  // namespace warptune
