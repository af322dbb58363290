#include "tuner/engine/preload.hpp"

#include <fmt/format.h>

#include "tuner/worker/worker_program.hpp"

namespace warptune {
namespace {

std::pair<std::string, std::string> extended_list(const char* variable, const std::string& item) {
    const char* list = std::getenv(variable);
    return {variable, list && *list ? fmt::format("{}:{}", list, item) : item};
}

}  // namespace

std::filesystem::path preload_library() {
    const std::filesystem::path home = std::filesystem::canonical(worker_program()).parent_path();
    const std::filesystem::path installed = (home / WARPTUNE_MODULES_FROM_COMMAND).lexically_normal();
    for (const auto& folder : {home, installed})
        if (auto file = folder / "libwarptune_preload.so"; std::filesystem::exists(file)) return file;
    throw std::runtime_error(
        fmt::format("libwarptune_preload.so is neither in {} nor in {}", home.string(), installed.string()));
}

// LD_PRELOAD is split at spaces too, and the search path is not.
std::map<std::string, std::string> preloading_variables(const std::filesystem::path& library) {
    if (library.string().find(':') != std::string::npos)
        throw std::runtime_error(
            fmt::format("{} cannot be preloaded from a path with a colon", library.string()));
    if (library.string().find(' ') == std::string::npos) return {extended_list("LD_PRELOAD", library)};
    return {extended_list("LD_PRELOAD", library.filename()),
            extended_list("LD_LIBRARY_PATH", library.parent_path())};
}

}  // namespace warptune
