#include "tuner/engine/capture.hpp"

#include <fmt/format.h>

#include "core/input_error.hpp"
#include "tuner/engine/compilers.hpp"
#include "tuner/worker/worker_program.hpp"

namespace warptune {
namespace {

// Beside the command where it was built, and in the libraries' folder where it is installed.
std::filesystem::path capture_library() {
    const std::filesystem::path home = std::filesystem::canonical(worker_program()).parent_path();
    for (const char* place : {".", WARPTUNE_MODULES_FROM_COMMAND})
        if (const auto file = home / place / "libwarptune_capture.so"; std::filesystem::exists(file))
            return file.lexically_normal();
    throw std::runtime_error(
        "this warptune has no libwarptune_capture.so, which is built only where the toolkit has CUPTI; "
        "`warptune init` writes a problem file instead");
}

}  // namespace

capture::Capture capture_program(const CaptureRequest& request, const CompileLimits& limits,
                                 Observer& observer) {
    const std::filesystem::path& source = request.source;
    if (request.program.empty()) throw InputError("the request has no program to run");
    if (request.launch == 0) throw InputError("a kernel's launches are counted from 1");
    if (source.extension() == ".toml" || source.extension() == ".json")
        throw InputError(
            fmt::format("{}: a program goes with its source file, not with a problem file", source.string()));
    const std::string name = request.name.value_or(source.stem().string());
    if (name.empty() || name.starts_with('.') || name.find('/') != std::string::npos)
        throw InputError(fmt::format("--name: '{}' cannot name a file", name));

    const std::unique_ptr<CompilePool> pool = open_pool(limits);
    return capture::capture_launch(
        {.source = source,
         .linked_sources = request.linked_sources,
         .kernel = request.kernel,
         .launch = request.launch,
         .program = {.words = request.program,
                     .library = capture_library(),
                     .nvrtc = pool->info().library,
                     .on_running = [&](bool running) { observer.on_program_running(running); }},
         .compiler_options = request.compiler_options,
         .tolerance = request.tolerance,
         .folder = request.folder.value_or(name + ".capture"),
         .name = name,
         .on_listing = [&](const auto& kernels) { observer.on_kernels_timed(kernels); },
         .on_note = [&](const std::string& note) { observer.on_capture_note(note); }},
        *pool);
}

}  // namespace warptune
