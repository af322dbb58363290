#include "tuner/engine/capture.hpp"

#include <fmt/format.h>

#include "core/input_error.hpp"
#include "tuner/engine/compilers.hpp"
#include "tuner/engine/preload.hpp"

namespace warptune {

capture::UsersProgram users_program(std::vector<std::string> words, CompilePool& pool, Observer& observer) {
    std::map<std::string, std::string> variables = preloading_variables(preload_library());
    variables["WARPTUNE_PATCH"] = "off";  // a patched program then launches its kernels as they are written
    return {.words = std::move(words),
            .variables = std::move(variables),
            .nvrtc = pool.info().library,
            .on_running = [&observer](bool running) { observer.on_program_running(running); },
            .on_gpu_busy = [&observer] { observer.on_gpu_busy(); }};
}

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
         .program = users_program(request.program, *pool, observer),
         .compiler_options = request.compiler_options,
         .tolerance = request.tolerance,
         .folder = request.folder.value_or(name + ".capture"),
         .name = name,
         .on_listing = [&](const auto& kernels) { observer.on_kernels_timed(kernels); },
         .on_note = [&](const std::string& note) { observer.on_capture_note(note); }},
        *pool);
}

}  // namespace warptune
