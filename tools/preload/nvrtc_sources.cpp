// Keeps the source of what a recorded program compiles with NVRTC, since no file may hold it.
#include <dlfcn.h>
#include <fmt/format.h>
#include <unistd.h>

#include <array>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <memory>
#include <mutex>
#include <string_view>

#include "core/code_digest.hpp"
#include "core/shared_library.hpp"
#include "tools/preload/hooks/entry_points.hpp"
#include "tools/preload/hooks/nvrtc.hpp"
#include "tuner/capture/compilation.hpp"
#include "tuner/capture/protocol.hpp"

namespace warptune::hooks {
namespace {

using Texts = const char* const*;

class WatchedNvrtc {
public:
    WatchedNvrtc(const SharedLibrary& library, std::filesystem::path folder) : folder_(std::move(folder)) {
        library.require("nvrtcCreateProgram", create);
        library.require("nvrtcCompileProgram", compile);
        library.find("nvrtcGetPTXSize", outputs_[0].size);
        library.find("nvrtcGetPTX", outputs_[0].get);
        library.find("nvrtcGetCUBINSize", outputs_[1].size);
        library.find("nvrtcGetCUBIN", outputs_[1].get);
    }

    void note_source(void* program, const char* source, int count, Texts headers, Texts names) {
        const std::lock_guard lock(mutex_);
        capture::Compilation& compilation = programs_[program] = {.source = source};
        for (int k = 0; k < count; k++) compilation.headers.emplace(names[k], headers[k]);
    }

    void save(void* program, int count, Texts options) {
        const std::lock_guard lock(mutex_);
        capture::Compilation compilation = programs_.at(program);
        compilation.options.assign(options, options + count);
        compilation.folder = std::filesystem::current_path();
        for (const Output& output : outputs_) {
            const fatbin::CodeDigest digest = fatbin::digest_of(output.of(program));
            for (const auto& kernel : digest.kernels) compilation.codes.insert(digest.code_of(kernel.first));
        }
        if (compilation.codes.empty()) return;
        // The program can be ended at any moment.
        const std::filesystem::path draft = folder_ / fmt::format("{}-{}", getpid(), saved_++);
        if (std::ofstream(draft) << to_text(compilation) << std::flush)
            std::filesystem::rename(draft, draft.string() + capture::compilation_suffix);
    }

    int (*create)(void**, const char*, const char*, int, Texts, Texts) = nullptr;
    int (*compile)(void*, int, Texts) = nullptr;

private:
    struct Output {
        int (*size)(void*, std::size_t*) = nullptr;
        int (*get)(void*, char*) = nullptr;

        // Empty if the options asked for none.
        std::string of(void* program) const {
            std::size_t size_bytes = 0;
            if (!size || !get || size(program, &size_bytes) != 0 || size_bytes == 0) return "";
            std::string bytes(size_bytes, '\0');
            return get(program, bytes.data()) == 0 ? bytes : "";
        }
    };

    std::filesystem::path folder_;
    std::array<Output, 2> outputs_;
    std::mutex mutex_;
    std::map<void*, capture::Compilation> programs_;
    std::size_t saved_ = 0;
};

// The first NVRTC that the program reaches for.
constinit WatchedNvrtc* watched_nvrtc = nullptr;

int create_program(void** program, const char* source, const char* name, int count, Texts headers,
                   Texts names) {
    const int result = watched_nvrtc->create(program, source, name, count, headers, names);
    if (result == 0) quietly([&] { watched_nvrtc->note_source(*program, source, count, headers, names); });
    return result;
}

int compile_program(void* program, int count, Texts options) {
    const int result = watched_nvrtc->compile(program, count, options);
    if (result == 0) quietly([&] { watched_nvrtc->save(program, count, options); });
    return result;
}

}  // namespace

void* nvrtc_stand_in(const char* symbol, void* found) noexcept {
    const std::string_view name = symbol;
    const char* folder = secure_getenv(capture::folder_variable);
    if (!folder || (name != "nvrtcCreateProgram" && name != "nvrtcCompileProgram")) return nullptr;
    static const bool is_watched = quietly([&] {
        Dl_info place{};
        if (dladdr(found, &place) == 0) throw std::runtime_error("NVRTC is in no library");
        watched_nvrtc =
            std::make_unique<WatchedNvrtc>(SharedLibrary::open(nullptr, {place.dli_fname}).value(), folder)
                .release();
    });
    if (!is_watched) return nullptr;
    if (found == reinterpret_cast<void*>(watched_nvrtc->create))
        return reinterpret_cast<void*>(&create_program);
    if (found == reinterpret_cast<void*>(watched_nvrtc->compile))
        return reinterpret_cast<void*>(&compile_program);
    return nullptr;
}

}  // namespace warptune::hooks
