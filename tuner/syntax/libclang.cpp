#include "tuner/syntax/libclang.hpp"

#include <fmt/format.h>

#include <charconv>
#include <stdexcept>

#include "core/shared_library.hpp"

namespace warptune::clang {
namespace {

// The first to name operators. Debian and Ubuntu put the version in the file's name.
constexpr int oldest_version = 17;
constexpr int newest_version = 40;

std::vector<std::string> candidates() {
    std::vector<std::string> names{WARPTUNE_CONDA_LIBCLANG};
    for (int version = newest_version; version >= oldest_version; version--)
        names.push_back(fmt::format("libclang-{0}.so.{0}", version));
    names.insert(names.end(), {"libclang.so.13", "libclang.so"});
    return names;
}

// From "Debian clang version 19.1.7".
int major_version(std::string_view text) {
    text.remove_prefix(std::min(text.size(), text.find_first_of("0123456789", text.find("version"))));
    int version = 0;
    std::from_chars(text.data(), text.data() + text.size(), version);
    return version;
}

std::filesystem::path find_resource_folder(const std::filesystem::path& library, int version) {
    const std::filesystem::path own = std::filesystem::path("clang") / std::to_string(version);
    const std::filesystem::path folder = library.parent_path();
    for (const auto& place : {folder / own, folder / ".." / fmt::format("llvm-{}", version) / "lib" / own,
                              folder / "../lib" / own, folder / "resource"})
        if (std::filesystem::exists(place / "include/__clang_cuda_runtime_wrapper.h")) return place;
    throw std::runtime_error(
        fmt::format("{} lacks clang's own headers (libclang-common-{}-dev)", library.string(), version));
}

}  // namespace

std::string Library::text(String string) const {
    const char* characters = getCString(string);
    std::string copy = characters ? characters : "";
    disposeString(string);
    return copy;
}

Library open_library() {
    const std::optional<SharedLibrary> shared = SharedLibrary::open("WARPTUNE_LIBCLANG", candidates());
    if (!shared)
        throw std::runtime_error(fmt::format("libclang {} or later is not installed", oldest_version));
    Library library;
#define WARPTUNE_FIND(Result, name, ...) shared->find("clang_" #name, library.name);
    WARPTUNE_LIBCLANG(WARPTUNE_FIND)
#undef WARPTUNE_FIND
    if (!library.getClangVersion)
        throw std::runtime_error(fmt::format("{} is not libclang", shared->file().string()));
    const int version = major_version(library.text(library.getClangVersion()));
    if (version < oldest_version)
        throw std::runtime_error(
            fmt::format("libclang is version {}, and {} or later is needed", version, oldest_version));
    library.resource_folder = find_resource_folder(shared->file(), version);
    return library;
}

}  // namespace warptune::clang
