#include "tuner/program/candidate.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "core/code_digest.hpp"
#include "tuner/capture/host_code.hpp"
#include "tuner/problem/compiler_options.hpp"
#include "tuner/program/binary.hpp"
#include "tuner/source/file.hpp"
#include "tuner/source/nvcc_options.hpp"
#include "tuner/source/unit.hpp"

namespace warptune::program {
namespace {

// "dsp::energy" from "dsp::energy<float>".
std::string bare_name(const capture::SurveyedKernel& kernel) {
    return kernel.name.substr(0, kernel.name.find_first_of("<("));
}

bool has_code_of(std::string_view image, const capture::SurveyedKernel& kernel) {
    return fatbin::digest_of(image).code_of(kernel.symbol) == kernel.code;
}

}  // namespace

Candidate::Candidate(BuildUnit unit, const std::vector<std::string>& given_options) : unit_(std::move(unit)) {
    problem_.tuned.source = unit_.source;
    add_compiler_options(unit_.options, unit_.folder, "the build's options for " + unit_.source.string(),
                         problem_);
    add_compiler_options(given_options, std::filesystem::current_path(), "the command line", problem_);
}

std::vector<std::string> Candidate::options() const {
    std::vector<std::string> words = problem_.options;
    for (const std::filesystem::path& folder : problem_.include_dirs)
        words.push_back("-I" + folder.lexically_normal().string());
    for (const auto& [name, value] : problem_.defines) words.push_back(fmt::format("-D{}={}", name, value));
    return words;
}

std::vector<bool> Candidate::defines(const std::vector<const capture::SurveyedKernel*>& kernels,
                                     Compiler& compiler) const {
    const SourceFiles files = bare_files(problem_, compiler);
    const std::vector<std::string_view> texts = files.texts();
    const auto mentions = [&](std::string_view word) {
        return std::ranges::any_of(texts,
                                   [&](std::string_view text) { return text.find(word) != text.npos; });
    };
    // Preprocessing may have to ask nvcc, so the text is searched first. A macro can paste a name together.
    const auto may_define = [&](const capture::SurveyedKernel* kernel) {
        const std::string name = bare_name(*kernel);
        return mentions(name.substr(name.rfind(':') + 1)) || (mentions("##") && mentions("__global__"));
    };
    std::vector<bool> defined(kernels.size());
    if (std::ranges::none_of(kernels, may_define)) return defined;
    const std::vector<std::string> names = kernel_names(files, bare_extraction(problem_, compiler));
    for (std::size_t index = 0; index < kernels.size(); index++)
        defined[index] = std::ranges::any_of(
            names, [&](const std::string& name) { return capture::is_called(kernels[index]->name, name); });
    return defined;
}

std::string Candidate::fingerprint(const capture::SurveyedKernel& kernel, Compiler& compiler) const {
    Extraction extraction = bare_extraction(problem_, compiler);
    extraction.roots = {kernel.name};
    return fmt::format("{} {}", extract(bare_files(problem_, compiler), extraction).fingerprint(),
                       fmt::join(problem_.options, " "));
}

std::optional<bool> Candidate::object_has(const capture::SurveyedKernel& kernel) const {
    // A command that also links leaves no object.
    if (unit_.object.extension() != ".o" && unit_.object.extension() != ".obj") return std::nullopt;
    const std::string image = device_code_in(unit_.object);
    return image.empty() ? std::nullopt : std::optional(has_code_of(image, kernel));
}

std::optional<std::filesystem::path> Candidate::newer_than(const std::filesystem::path& built) const {
    return source_newer_than(problem_, built);
}

bool Candidate::compiles_to(const capture::SurveyedKernel& kernel, int arch, Compiler& compiler) const {
    if (compiler.info().nvcc.empty()) return false;
    std::vector<std::string> as_built{"-fatbin"};
    for (const NvccOption& option : parse_nvcc_options(problem_.options))
        if (option.role == OptionRole::architecture || option.role == OptionRole::unoptimised)
            as_built.push_back(option.word);
    std::vector<std::vector<std::string>> tries{as_built};
    if (unit_.is_guessed && first_option(problem_.options, OptionRole::architecture).empty())
        tries.emplace_back(as_built).push_back(fmt::format("-arch=sm_{}", arch));
    return std::ranges::any_of(tries, [&](const std::vector<std::string>& words) {
        const ToolFolder folder;
        return capture::compile_whole(problem_, compiler.info().nvcc, words, folder).ending ==
                   ToolResult::Ending::succeeded &&
               has_code_of(folder.read("program.fatbin"), kernel);
    });
}

std::optional<std::filesystem::path> source_newer_than(const Problem& problem,
                                                       const std::filesystem::path& built,
                                                       const std::filesystem::path& except_in) {
    std::error_code gone;  // which gives the earliest time there is
    const auto built_at = std::filesystem::last_write_time(built, gone);
    const FileSet files(problem.tuned.source, problem.include_dirs, {.options = problem.options});
    for (const std::filesystem::path& path : files.paths())
        if (std::filesystem::last_write_time(path, gone) > built_at &&
            (except_in.empty() || !lies_in(path, except_in)))
            return path;
    return std::nullopt;
}

bool lies_in(const std::filesystem::path& path, const std::filesystem::path& place) {
    std::error_code gone;
    const std::filesystem::path way = std::filesystem::relative(path, std::filesystem::absolute(place), gone);
    return !way.empty() && *way.begin() != "..";
}

}  // namespace warptune::program
