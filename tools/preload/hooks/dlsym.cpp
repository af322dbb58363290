// The program's dlsym. The C library's goes by its caller's address for RTLD_NEXT and RTLD_DEFAULT, so this
// one must jump to it, not call it: the file is always optimised. Sanitizers use it before they have started.
#include <dlfcn.h>

#include "tools/preload/hooks/entry_points.hpp"
#include "tools/preload/hooks/nvrtc.hpp"

namespace warptune::hooks {
namespace {

using Lookup = void* (*)(void*, const char*) noexcept;

#ifdef __x86_64__
constexpr const char* first_version = "GLIBC_2.2.5";
#else
constexpr const char* first_version = "GLIBC_2.17";
#endif

__attribute__((noinline)) Lookup system_lookup() {
    static constinit Lookup found = nullptr;
    if (!__atomic_load_n(&found, __ATOMIC_RELAXED))
        __atomic_store_n(&found, reinterpret_cast<Lookup>(dlvsym(RTLD_NEXT, "dlsym", first_version)),
                         __ATOMIC_RELAXED);
    return __atomic_load_n(&found, __ATOMIC_RELAXED);
}

__attribute__((noinline)) bool is_in_this_library(void* address) {
    Dl_info theirs{}, ours{};
    return dladdr(address, &theirs) != 0 && dladdr(reinterpret_cast<void*>(&system_lookup), &ours) != 0 &&
           theirs.dli_fbase == ours.dli_fbase;
}

__attribute__((noinline)) void* hooked_lookup(void* handle, const char* symbol) noexcept {
    void* const found = system_lookup()(handle, symbol);
    if (!found) return nullptr;
    void* const given = stand_in_for(symbol, found);
    dlerror();  // the caller's lookup succeeded, whatever ours did
    return given;
}

// Null where the C library's answer stands.
__attribute__((noinline)) void* nvrtc_lookup(void* handle, const char* symbol) noexcept {
    void* const found = system_lookup()(handle, symbol);
    void* const given = found ? nvrtc_stand_in(symbol, found) : nullptr;
    if (given) dlerror();
    return given;
}

}  // namespace
}  // namespace warptune::hooks

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
extern "C" __attribute__((visibility("default"))) void* dlsym(void* handle, const char* symbol) noexcept {
    using namespace warptune::hooks;
    if (handle != RTLD_NEXT && symbol[0] == 'n' && symbol[1] == 'v' && symbol[2] == 'r' &&
        !is_in_this_library(__builtin_return_address(0)))
        if (void* const stand_in = nvrtc_lookup(handle, symbol)) return stand_in;
    const bool is_hooked = handle != RTLD_NEXT && handle != RTLD_DEFAULT && symbol[0] == 'c' &&
                           symbol[1] == 'u' && can_be_hooked(symbol) &&
                           !is_in_this_library(__builtin_return_address(0));
    return (is_hooked ? hooked_lookup : system_lookup())(handle, symbol);
}

// AddressSanitizer would end a program that is built with it, for having another library loaded first.
// NOLINTNEXTLINE(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" __attribute__((visibility("default"))) const char* __asan_default_options() {
    return "verify_asan_link_order=0";
}
