// cuGetProcAddress, by which the runtime finds every other entry point.
#include <dlfcn.h>

#include "tests/driver/driver.hpp"

namespace warptune::sim {
namespace {

// A dlsym that stands in for the C library's must not be asked, since the real driver asks none.
void* own_function(const std::string& symbol) {
    static void* const library = [] {
        Dl_info place{};
        dladdr(reinterpret_cast<void*>(&own_function), &place);
        return dlopen(place.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
    }();
    static const auto look_up =
        reinterpret_cast<void* (*)(void*, const char*)>(dlsym(dlopen("libdl.so.2", RTLD_LAZY), "dlsym"));
    return look_up(library, symbol.c_str());
}

}  // namespace

#if CUDA_VERSION >= 12000
// Gives the latest version of each, whichever is asked for.
WARPTUNE_ENTRY cuGetProcAddress_v2(const char* name, void** address, int, cuuint64_t,
                                   CUdriverProcAddressQueryResult*) {
    *address = own_function(name + std::string("_v2"));
    if (!*address) *address = own_function(name);
    return *address ? CUDA_SUCCESS : CUDA_ERROR_NOT_FOUND;
}
#endif

}  // namespace warptune::sim
