#include "tests/differential/nvcc.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include "tests/differential/platform.hpp"
#include "tests/differential/process.hpp"

namespace warptune::differential {
namespace {

void run_nvcc(std::vector<std::string> words, const std::filesystem::path& input,
              const std::filesystem::path& output) {
    words.insert(words.begin(), {platform().nvcc, input, "-o", output});
    run_process(std::move(words), output.string() + ".log");
}

// Hundreds of shared objects stay open, so they share one runtime, which lies beside NVRTC.
std::vector<std::string> link_options(Harness& harness) {
    const std::filesystem::path& stand_in = platform().test_runtime;
    const std::filesystem::path neighbour =
        platform().on_gpu() ? harness.compiler().info().library : stand_in.string();
    std::vector<std::string> words{"--no-device-link", "-Xlinker",
                                   "-rpath=" + neighbour.parent_path().string(),
                                   platform().on_gpu() ? "--cudart=shared" : "--cudart=none"};
    if (platform().on_gpu()) return words;
    words.push_back(stand_in);
#ifdef WARPTUNE_SANITIZED
    words.insert(words.end(), {"-Xcompiler", "-fsanitize=address,-fsanitize=undefined"});
#endif
    return words;
}

}  // namespace

void compile_object(Harness& harness, const std::filesystem::path& source,
                    const std::filesystem::path& object, const std::vector<std::string>& options) {
    // Hidden, since every export has the same names, and some would be merged across shared objects.
    std::vector<std::string> words{"--compile", "-Xcompiler", "-fPIC,-fvisibility=hidden",
                                   "-I" + testing::project_file(".").string(),
                                   "-I" + object.parent_path().string()};
    const int arch = harness.gpu().info().device.arch;
    // The stand-in runtime reads the PTX out of the fat binary.
    words.push_back(
        fmt::format("-gencode=arch=compute_{0},code={1}_{0}", arch, platform().on_gpu() ? "sm" : "compute"));
    if (!platform().on_gpu()) words.emplace_back("--no-compress");
    words.insert(words.end(), options.begin(), options.end());
    run_nvcc(std::move(words), source, object);
}

std::filesystem::path link_program(Harness& harness, const std::filesystem::path& object) {
    std::filesystem::path program = std::filesystem::path(object).replace_extension();
    run_nvcc(link_options(harness), object, program);
    return program;
}

SharedLibrary link_and_open(Harness& harness, const std::filesystem::path& object) {
    const std::filesystem::path file = std::filesystem::path(object).replace_extension(".so");
    std::vector<std::string> words = link_options(harness);
    // Otherwise a function that the stand-in lacks would end the process at its first call.
    words.insert(words.end(), {"--shared", "-Xlinker", "--no-undefined"});
    run_nvcc(std::move(words), object, file);
    const std::optional<SharedLibrary> library = SharedLibrary::open(nullptr, {file});
    if (!library) throw std::runtime_error(fmt::format("cannot open {}: {}", file.string(), dlerror()));
    return *library;
}

}  // namespace warptune::differential
