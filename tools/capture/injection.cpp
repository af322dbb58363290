#include "tools/capture/injection.hpp"

#include <unistd.h>

#include <fstream>

namespace warptune::capture {

Injection& injection() {
    static auto* const only = new Injection;
    return *only;
}

Injection& timing() {
    static auto* const only = new Injection{"-times"};
    return *only;
}

void Injection::save_report() const noexcept try {
    const std::filesystem::path draft = folder / (std::to_string(getpid()) + part);
    std::ofstream file(draft);
    file << nlohmann::json(report).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
    if (file.flush()) std::filesystem::rename(draft, draft.string() + report_suffix);
} catch (const std::exception& error) {
    std::fprintf(stderr, "warptune: %s\n", error.what());
}

}  // namespace warptune::capture

// The driver calls this from cuInit, in a process that has CUDA_INJECTION64_PATH.
// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int InitializeInjection() {
    using namespace warptune::capture;
    const char* folder = std::getenv(folder_variable);
    if (!folder) return 0;
    static std::once_flag once;
    std::call_once(once, [&] {
        injection().attempt([&] {
            injection().folder = timing().folder = folder;
            injection().save_report();
            std::ifstream request(injection().folder / request_file);
            if (request) start_waiting_for_launch(nlohmann::json::parse(request));
            try {
                start_timing_kernels();
            } catch (const std::exception&) {
                if (!request.is_open()) throw;  // a launch can be taken without its times
            }
        });
    });
    return 1;
}
