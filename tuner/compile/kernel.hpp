// A compiled kernel, and the module that holds it.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "db/records.hpp"
#include "tuner/compile/compiler.hpp"
#include "tuner/ptx/conduct.hpp"
#include "tuner/source/source.hpp"

namespace warptune {

// What the driver loads: a cubin, or PTX where NVRTC makes none.
struct Module {
    std::string id;
    std::string image;
};

std::shared_ptr<const Module> make_module(const Binary& binary);

struct KernelSource {
    Unit unit{nullptr};
    std::string name;
    std::vector<std::string> symbols;          // the variables to be set before it runs
    bool is_rewritten = false;                 // then its kernel comes with its conduct
    std::vector<std::string> further_kernels;  // of the same unit, for a route of several launches
};

struct Kernel {
    Status status = Status::ok;  // or compile_error or resource_limit
    std::string detail;
    bool is_transient = false;  // as in Measurement

    std::shared_ptr<const Module> module;
    Entry entry;
    std::map<std::string, Entry> symbols;
    std::vector<std::size_t> parameter_sizes;
    std::string code_hash;
    int registers = 0;  // 0 if there is no machine code to tell
    std::size_t static_shared_bytes = 0;
    Conduct conduct;
    std::vector<Kernel> further;  // one for each of its source's further kernels, in the same module
};

struct NamedSource {
    std::string unit_name;
    KernelSource source;
};

// Several kernels as one program, which NVRTC compiles far faster than it does them one by one.
class KernelProgram {
public:
    // `extra_source` follows the kernels, and `extra_names` are kernels in it.
    explicit KernelProgram(std::vector<NamedSource> sources, const std::string& extra_source = {},
                           const std::vector<std::string>& extra_names = {});

    const std::string& text() const { return text_; }
    CompileRequest request(std::vector<std::string> options, int arch) const;

    // One for each source. If the binary was not built, each has its log, citing the user's lines.
    std::vector<Kernel> kernels(const Binary& binary) const;
    Entry extra_entry(const Binary& binary, const std::string& name) const;

private:
    std::vector<NamedSource> sources_;
    Program program_;
    std::string text_;
    std::vector<std::string> names_;
};

}  // namespace warptune
