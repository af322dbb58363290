#include "core/shared_library.hpp"

#include <dlfcn.h>
#include <fmt/format.h>
#include <link.h>

#include <cstdlib>
#include <stdexcept>

namespace warptune {

std::optional<SharedLibrary> SharedLibrary::open(const char* variable, std::vector<std::string> candidates) {
    const char* chosen = variable ? secure_getenv(variable) : nullptr;
    const bool is_chosen = chosen && *chosen;
    if (is_chosen) candidates = {chosen};
    for (const std::string& candidate : candidates)
        if (void* handle = dlopen(candidate.c_str(), RTLD_LAZY | RTLD_LOCAL)) return SharedLibrary(handle);
    if (is_chosen) throw std::runtime_error(fmt::format("{}: {}", variable, dlerror()));
    return std::nullopt;
}

void* SharedLibrary::address(const char* name, bool required) const {
    void* found = dlsym(handle_, name);
    if (!found && required)
        throw std::runtime_error(
            fmt::format("{} has no {}; warptune needs CUDA 10.2 or later", file().string(), name));
    return found;
}

std::filesystem::path SharedLibrary::file() const {
    link_map* loaded = nullptr;
    dlinfo(handle_, RTLD_DI_LINKMAP, &loaded);
    return std::filesystem::weakly_canonical(loaded->l_name);
}

}  // namespace warptune
