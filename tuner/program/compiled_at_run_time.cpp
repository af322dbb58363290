#include "tuner/program/compiled_at_run_time.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/atomic_file.hpp"
#include "core/hash.hpp"
#include "core/input_error.hpp"
#include "tuner/program/candidate.hpp"
#include "tuner/source/nvcc_options.hpp"

namespace warptune::program {
namespace {

// Precompiled headers change no code. CuPy brings a CUB and a Thrust of its own, which do not work with the
// toolkit's libcu++.
bool is_left_out(const std::string& option) {
    const auto has_header = [&](const char* header) {
        std::error_code missing;
        return option.starts_with("-I") &&
               std::filesystem::exists(std::filesystem::path(option.substr(2)) / header, missing);
    };
    return option.starts_with("-pch") || option.starts_with("--pch") || has_header("cub/cub.cuh") ||
           has_header("thrust/version.h");
}

BuildUnit written_unit(const capture::Compilation& compilation, const std::filesystem::path& folder) {
    std::string all = compilation.source;
    for (const auto& [name, text] : compilation.headers) all += fmt::format("\n{}\n{}", name, text);
    const std::filesystem::path home = std::filesystem::absolute(folder) / hash_text(all).substr(0, 12);
    const auto write = [](const std::filesystem::path& file, const std::string& text) {
        std::error_code reported_below;
        std::filesystem::create_directories(file.parent_path(), reported_below);
        write_file_atomically(file, text);
    };
    BuildUnit unit{.source = home / "program.cu", .folder = compilation.folder};
    write(unit.source, compilation.source);
    for (const auto& [name, text] : compilation.headers) {
        const std::filesystem::path path = std::filesystem::path(name).lexically_normal();
        if (path.empty() || path.is_absolute() || *path.begin() == "..")
            throw InputError(
                fmt::format("it was compiled with the header '{}' given as text, and no "
                            "include folder can hold a file of that name",
                            name));
        write(home / "include" / path, text);
    }
    unit.options = {"-D__CUDACC_RTC__", std::string(all_on_device)};
    if (!compilation.headers.empty()) unit.options.push_back("-I" + (home / "include").string());
    std::ranges::remove_copy_if(compilation.options, std::back_inserter(unit.options), is_left_out);
    return unit;
}

}  // namespace

FoundSource source_given_to_nvrtc(const capture::SurveyedKernel& kernel, const capture::Survey& survey,
                                  const std::vector<std::string>& given_options,
                                  const std::filesystem::path& folder) try {
    for (const capture::Compilation& compilation : survey.compilations) {
        if (!compilation.codes.contains(kernel.code)) continue;
        const Candidate candidate(written_unit(compilation, folder), given_options);
        return {.file = candidate.unit().source, .compiler_options = candidate.options(), .is_proved = true};
    }
    return {.why_not =
                "its code is in no file, and was not seen to come from NVRTC, so it has no source to find"};
} catch (const InputError& error) {
    return {.why_not = error.what()};
}

}  // namespace warptune::program
