// The CUDA driver, opened at run time: by the GPU worker, the lookup library and the capture library.
#pragma once

#include <stdexcept>
#include <string_view>

#include "core/driver_types.hpp"
#include "core/shared_library.hpp"

namespace warptune {

class CudaError : public std::runtime_error {
public:
    CudaError(int result, std::string_view call);
    int code;
};

// The machine has no driver, or no device.
class NoGpu : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

inline void check_cuda(int result, std::string_view call) {
    if (result != cu::success) throw CudaError(result, call);
}

template <class Signature>
struct EntryPoint;

// Calling it throws a CudaError with its name if it fails.
template <class... Parameters>
struct EntryPoint<int(Parameters...)> {
    EntryPoint(const SharedLibrary& library, const char* symbol, bool is_required) : name(symbol) {
        if (is_required)
            library.require(symbol, unchecked);
        else
            library.find(symbol, unchecked);
    }

    void operator()(Parameters... arguments) const { check_cuda(unchecked(arguments...), name); }
    // False if the driver is too old to have it.
    explicit operator bool() const { return unchecked != nullptr; }

    const char* name;
    int (*unchecked)(Parameters...) = nullptr;
};

struct Driver {
    SharedLibrary library;

// NOLINTBEGIN(bugprone-macro-parentheses): these are declarators
#define WARPTUNE_ENTRY_POINT(member, symbol, parameters) \
    EntryPoint<int parameters> member{library, #symbol, true};
#define WARPTUNE_NEWER_ENTRY_POINT(member, symbol, parameters) \
    EntryPoint<int parameters> member{library, #symbol, false};
// NOLINTEND(bugprone-macro-parentheses)
#include "core/driver_entry_points.inc"
#undef WARPTUNE_ENTRY_POINT
#undef WARPTUNE_NEWER_ENTRY_POINT
};

// Opens $WARPTUNE_LIBCUDA, else the system's, on first use. Throws NoGpu if there is none. It has no
// destructor, so an application's own statics may still unload kernels as it exits.
const Driver& cuda();

// Whether memory can be allocated in the order of a stream there, as launchers do for scratch buffers.
bool has_memory_pools(int device);

// In hexadecimal digits.
std::string uuid_of(int device);

}  // namespace warptune
