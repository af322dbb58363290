#include "tuner/device/compatibility.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/input_error.hpp"

namespace warptune {
namespace {

// Compile workers grow during a search, and Linux answers a shortage by killing a process.
constexpr std::uint64_t left_for_cpu_bytes = std::uint64_t{512} << 20;

[[noreturn]] void refuse_driver(const CompilerInfo& nvrtc, const DeviceInfo& info, std::string_view product,
                                int needed_driver) {
    throw InputError(
        fmt::format("NVRTC {} ({}) makes {} that this driver, for CUDA {}, cannot load. "
                    "Install CUDA {} and point CUDA_HOME at it, or install a driver for CUDA {} or later "
                    "(on a Jetson, a newer JetPack)",
                    version_text(nvrtc.version), nvrtc.library, product, version_text(info.driver),
                    version_text(info.driver), version_text(needed_driver)));
}

}  // namespace

void require_compatible(const CompilerInfo& nvrtc, const DeviceInfo& info) {
    require_arch(nvrtc, info.device.arch);
    if (info.device.replayed) return;
    // A driver loads the machine code of any release with its major version, but no PTX newer than itself.
    const int major_release = nvrtc.version / 1000 * 1000;
    if (nvrtc.makes_cubin && info.driver < major_release)
        refuse_driver(nvrtc, info, "machine code", major_release);
    if (!nvrtc.makes_cubin && info.driver < nvrtc.version) refuse_driver(nvrtc, info, "PTX", nvrtc.version);
}

std::vector<std::string> device_notes(const DeviceInfo& info, const std::string& board) {
    std::vector<std::string> notes;
    if (info.device.replayed) return notes;
    if (!board.empty())
        notes.push_back(fmt::format(
            "the board is {}{}. Clocks that follow the load blur times; `sudo jetson_clocks` holds them",
            board,
            info.power_mode.empty() ? "" : ", and the result is for its power mode " + info.power_mode));
    if (info.integrated)
        notes.emplace_back(
            "this GPU shares its memory with the CPU; --max-memory limits what buffers take of it");
    if (info.has_watchdog)
        notes.emplace_back(
            "this GPU's watchdog ends any kernel after a few seconds, whatever --timeout says. "
            "That shows as a timeout with CUDA_ERROR_LAUNCH_TIMEOUT; "
            "if it ends the original, tune a smaller --size");
    return notes;
}

std::uint64_t shared_memory_for_gpu(std::uint64_t free_bytes, std::uint64_t total_bytes,
                                    std::uint64_t available_bytes) {
    // The driver counts the page cache as used, though it gives way.
    const std::uint64_t unused_bytes = std::min(std::max(free_bytes, available_bytes), total_bytes);
    return unused_bytes - std::min(left_for_cpu_bytes, unused_bytes / 2);
}

}  // namespace warptune
