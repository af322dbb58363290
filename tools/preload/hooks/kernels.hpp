// Which kernel a function handle stands for, and which code the program loaded for it.
#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "tools/preload/hooks/abi.hpp"
#include "tools/preload/hooks/code_image.hpp"

namespace warptune::hooks {

struct DeviceVariable {
    std::string symbol;
    cu::Address address = 0;
    std::size_t size_bytes = 0;
};

// One kernel of one loaded module or library. It is never destroyed, so its address can be a key.
class Kernel {
public:
    Kernel(std::string name, std::shared_ptr<CodeImage> image, cu::Module module, cu::Library library)
        : symbol(lasting_symbol(name)),
          loaded_symbol(std::move(name)),
          image_(std::move(image)),
          module_(module),
          library_(library) {}

    const std::string symbol;         // mangled, and the same in every build: see lasting_symbol
    const std::string loaded_symbol;  // as the driver and CUPTI know it

    // A hash of its code. Empty if that cannot be found. The first call reads the whole image, and must come
    // before the program unloads it.
    const std::string& code() const;
    // The executable, shared library or module file that holds it. Empty for code made at run time.
    const std::string& binary() const;

    // The rest are for the thread's context, and throw CudaError.
    cu::Module module() const;
    cu::Function function() const;
    // Its module's __constant__ or __device__ variable with that name in the source, "dsp::gain", even if it
    // is private to its file. Nothing if there is none, or more than one.
    std::optional<DeviceVariable> variable(const std::string& name) const;

    mutable std::atomic<bool> is_unloaded = false;
    // For `run`, which must find its own state at each launch.
    mutable std::atomic<void*> run_state = nullptr;

private:
    void identify() const;

    mutable std::shared_ptr<CodeImage> image_;
    const cu::Module module_;  // null for a library's kernel, which has one in each context
    const cu::Library library_;
    mutable std::once_flag identified_;
    mutable std::string code_;
    mutable std::string binary_;
    mutable std::vector<std::string> variables_;
};

// For a CUfunction or a CUkernel. Null if neither the program's calls nor the driver tell its name.
const Kernel* kernel_of(cu::Function handle);

// The driver gives a node both handles, of which the program may have seen only the CUkernel.
const Kernel* kernel_of(const cu::KernelNode& node);

void watch_kernels();

}  // namespace warptune::hooks
