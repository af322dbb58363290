// The entry points for modules and libraries.
#include <cstring>

#include "tests/driver/driver.hpp"

namespace warptune::sim {
namespace {

using LibraryKernel = std::pair<const std::string, Library*>;

// A fat binary must hold its PTX as plain text. The runtime gives one by a struct that points to it.
std::string_view ptx_in(const void* image) {
    require(image != nullptr);
    const auto* start = static_cast<const char*>(image);
    if (std::strncmp(start, "\xb1\x43\x62\x46", 4) == 0) start = static_cast<const char* const*>(image)[1];
    require(std::strncmp(start, "\177ELF", 4) != 0, CUDA_ERROR_NO_BINARY_FOR_GPU);
    if (std::strncmp(start, "\x50\xed\x55\xba", 4) != 0) return start;
    std::uint64_t size_bytes = 0;
    std::memcpy(&size_bytes, start + 8, sizeof size_bytes);
    const std::string_view parts(start + 16, size_bytes);
    const std::size_t at = parts.find(".version");
    require(at != std::string_view::npos, CUDA_ERROR_NO_BINARY_FOR_GPU);
    return parts.substr(at, parts.find('\0', at) - at);
}

void load(CUmodule* module, std::string_view ptx) {
    driver().modules.create(module, ptx, driver().memory);
    driver().modules.all().back().context = current_context();
}

CUmodule module_here(Library& library) {
    CUmodule& module = library.modules[current_context()];
    if (!module) load(&module, library.ptx);
    return module;
}

std::optional<FoundKernel> find_function(CUfunction function) {
    for (LoadedModule& module : driver().modules.all())
        for (auto& [name, kernel] : module.kernels)
            if (reinterpret_cast<CUfunction>(&kernel) == function) return FoundKernel{module, name, kernel};
    return std::nullopt;
}

}  // namespace

FoundKernel find_kernel(CUfunction function) {
    if (const auto found = find_function(function)) return *found;
    for (Library& library : driver().libraries.all())
        for (LibraryKernel& kernel : library.kernels) {
            if (reinterpret_cast<CUfunction>(&kernel) != function) continue;
            LoadedModule& module = driver().modules.at(module_here(library));
            const auto found = module.kernels.find(kernel.first);
            require(found != module.kernels.end(), CUDA_ERROR_NOT_FOUND);
            return {module, found->first, found->second};
        }
    throw Failure{CUDA_ERROR_INVALID_HANDLE};
}

void unload_modules_of(CUcontext context) {
    driver().queue.wait_for(driver().queue.last_ticket());
    driver().modules.all().remove_if([&](const LoadedModule& module) { return module.context == context; });
    for (Library& library : driver().libraries.all()) library.modules.erase(context);
}

WARPTUNE_ENTRY cuModuleLoadData(CUmodule* module, const void* image) {
    return enter(__func__, Needs::context, [&] { load(module, ptx_in(image)); });
}

// As runtimes before CUDA 12 load, through the driver's private tables.
WARPTUNE_ENTRY warptune_test_load_privately(CUmodule* module, const void* image) {
    return enter(__func__, Needs::context, [&] { load(module, ptx_in(image)); });
}

WARPTUNE_ENTRY cuModuleUnload(CUmodule module) {
    return enter(__func__, Needs::context, [&] {
        driver().synchronise();
        driver().modules.destroy(module);
    });
}

WARPTUNE_ENTRY cuModuleGetFunction(CUfunction* function, CUmodule module, const char* name) {
    return enter(__func__, Needs::context, [&] {
        require(name != nullptr);
        auto& kernels = driver().modules.at(module).kernels;
        require(kernels.contains(name), CUDA_ERROR_NOT_FOUND);
        give(function, reinterpret_cast<CUfunction>(&kernels.at(name)));
    });
}

WARPTUNE_ENTRY cuModuleGetGlobal_v2(CUdeviceptr* address, std::size_t* size_bytes, CUmodule module,
                                    const char* name) {
    return enter(__func__, Needs::context, [&] {
        require(name != nullptr);
        const Symbol& symbol = driver().modules.at(module).symbols.at(name);
        if (address) *address = symbol.address;
        if (size_bytes) *size_bytes = symbol.size_bytes;
    });
}

WARPTUNE_ENTRY cuFuncGetModule(CUmodule* module, CUfunction function) {
    return enter(__func__, Needs::context, [&] {
        const auto found = find_function(function);
        if (!found) throw Failure{CUDA_ERROR_INVALID_HANDLE};
        give(module, reinterpret_cast<CUmodule>(&found->module));
    });
}

#if CUDA_VERSION >= 12000
WARPTUNE_ENTRY cuLibraryLoadData(CUlibrary* library, const void* image, CUjit_option*, void**, unsigned,
                                 CUlibraryOption*, void**, unsigned) {
    return enter(__func__, Needs::initialisation,
                 [&] { driver().libraries.create(library, Library{std::string(ptx_in(image))}); });
}

WARPTUNE_ENTRY cuLibraryGetKernel(CUkernel* kernel, CUlibrary handle, const char* name) {
    return enter(__func__, Needs::initialisation, [&] {
        Library& library = driver().libraries.at(handle);
        give(kernel, reinterpret_cast<CUkernel>(&*library.kernels.emplace(name, &library).first));
    });
}

WARPTUNE_ENTRY cuLibraryGetModule(CUmodule* module, CUlibrary library) {
    return enter(__func__, Needs::context,
                 [&] { give(module, module_here(driver().libraries.at(library))); });
}

WARPTUNE_ENTRY cuKernelGetFunction(CUfunction* function, CUkernel kernel) {
    return enter(__func__, Needs::context, [&] {
        give(function,
             reinterpret_cast<CUfunction>(&find_kernel(reinterpret_cast<CUfunction>(kernel)).kernel));
    });
}
#endif

}  // namespace warptune::sim
