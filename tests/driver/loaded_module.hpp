// A module on the simulated device: its variables, allocated and initialised, and its kernels, decoded.
#pragma once

#include <map>
#include <string>
#include <string_view>

#include "tests/driver/memory.hpp"
#include "tests/driver/program.hpp"

namespace warptune::sim {

struct Symbol {
    CUdeviceptr address = 0;
    std::size_t size_bytes = 0;
};

class Symbols {
public:
    explicit Symbols(Memory& memory) : memory_(memory) {}
    Symbols(const Symbols&) = delete;
    Symbols& operator=(const Symbols&) = delete;
    ~Symbols();

    CUdeviceptr add(const ptx::Variable& variable);
    const Symbol& at(std::string_view name) const;

private:
    Memory& memory_;
    std::multimap<std::string, Symbol, std::less<>> symbols_;
};

struct LoadedModule {
    // Throws std::runtime_error for text that is not PTX, or that this device cannot run.
    LoadedModule(std::string_view text, Memory& memory);

    CUcontext context = nullptr;
    Symbols symbols;
    std::map<std::string, Kernel> kernels;
};

}  // namespace warptune::sim
