#include "tuner/compile/compiler.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "core/input_error.hpp"

namespace warptune {
namespace {

// The releases of CUDA whose NVRTC compiles for the architecture.
std::string releases_for(int arch) {
    if (arch < 75) return "CUDA 11.8 or 12.9";
    constexpr std::pair<int, int> first_releases[] = {{75, 10020},  {80, 11000},  {86, 11010},  {87, 11040},
                                                      {89, 11080},  {90, 11080},  {100, 12080}, {103, 12090},
                                                      {110, 13000}, {120, 12080}, {121, 12090}};
    for (const auto& [known, release] : first_releases)
        if (known == arch) return fmt::format("CUDA {} or later", version_text(release));
    return fmt::format("a CUDA toolkit that has sm_{}", arch);
}

}  // namespace

std::vector<int> archs_of_old_nvrtc(int version) {
    std::vector<int> archs{50, 52, 53, 60, 61, 62, 70, 72, 75};
    if (version >= 11000) archs.push_back(80);
    if (version >= 11010) archs.push_back(86);
#ifdef __x86_64__
    // This build takes the Jetsons' names, and then has no built-in functions for them.
    if (version < 11000)
        std::erase_if(archs, [](int arch) { return arch == 53 || arch == 62 || arch == 72; });
#endif
    return archs;
}

std::string default_standard(const CompilerInfo& info) {
    return info.version >= 11000 ? "--std=c++17" : "--std=c++14";
}

int default_arch(const CompilerInfo& info) {
    return std::clamp(90, info.archs.front(), info.archs.back());
}

void require_arch(const CompilerInfo& info, int arch) {
    if (std::ranges::binary_search(info.archs, arch)) return;
    const char* why = arch > info.archs.back()    ? ", which is newer than it knows"
                      : arch < info.archs.front() ? ", which it has dropped"
                                                  : "";
    throw InputError(
        fmt::format("NVRTC {} ({}) cannot compile for sm_{}{}; it has sm_{}. Install {} "
                    "(on a Jetson, the CUDA that comes with its JetPack), and point CUDA_HOME at it",
                    version_text(info.version), info.library, arch, why, fmt::join(info.archs, ", sm_"),
                    releases_for(arch)));
}

}  // namespace warptune
