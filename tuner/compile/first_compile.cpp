#include "tuner/compile/first_compile.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <sstream>

#include "tuner/compile/nvcc.hpp"
#include "tuner/source/nvcc_options.hpp"
#include "tuner/source/preprocessor.hpp"

namespace warptune {
namespace {

constexpr std::size_t max_error_bytes = 400;

bool mentions(std::string_view text, std::string_view part) {
    return text.find(part) != std::string_view::npos;
}

std::vector<std::string> log_lines(std::string_view log) {
    std::vector<std::string> lines;
    std::istringstream stream{std::string(log)};
    for (std::string line; std::getline(stream, line);) lines.push_back(line);
    return lines;
}

bool is_error_line(const std::string& line) {
    return mentions(line, "error") || mentions(line, "fatal");
}

// What to do about the errors that are no fault of the code.
std::string advice_on(std::string_view log, int arch) {
    if (mentions(log, fmt::format("not supported on .target 'sm_{}'", arch)) && arch >= 90)
        return fmt::format("; if the program was built with -arch=sm_{}a, give that option", arch);
    if (mentions(log, "separate compilation mode") || mentions(log, "cudaCDP2") ||
        mentions(log, "cudaLaunchDevice"))
        return "; a kernel that launches kernels cannot be tuned";
    return {};
}

std::string cause_of_failure(const std::string& log, const std::string& advice) {
    std::string cause = main_error(log) + advice;
    for (const std::string& line : log_lines(log))
        if (line.starts_with("note: not found") || mentions(line, "' was left out because "))
            cause += '\n' + line;
    return cause;
}

FirstCompile compile_once(const NamedSource& named, const std::vector<std::string>& options, int arch,
                          Compiler& compiler) {
    const KernelProgram program({named});
    Binary binary = compiler.compile(program.request(options, arch));
    if (binary.outcome == Binary::Outcome::lost)
        throw std::runtime_error(fmt::format("cannot compile {}: {}", named.source.name, binary.log));
    return {program.kernels(binary).front(), std::move(binary.ptx)};
}

}  // namespace

FirstCompile compile_first(const std::string& unit_name, KernelSource& source,
                           const std::vector<std::string>& options, int arch, Compiler& compiler) {
    const bool has_nvcc = !compiler.info().nvcc.empty();
    const std::string why = why_nvcc(source.unit);
    if (!why.empty() && !has_nvcc)
        return {{.status = Status::compile_error,
                 .detail = fmt::format("it needs nvcc, because {}; {}", why, how_to_get_nvcc)}};

    FirstCompile result = compile_once({unit_name, source}, options, arch, compiler);
    if (result.kernel.status == Status::compile_error && why.empty() && has_nvcc) {
        KernelSource marked = source;
        marked.unit =
            for_nvcc(source.unit, fmt::format("NVRTC says \"{}\"", main_error(result.kernel.detail)));
        FirstCompile second = compile_once({unit_name, marked}, options, arch, compiler);
        if (second.kernel.status == Status::ok) source = std::move(marked);
        // An nvcc that cannot run has nothing to say of the code.
        if (!second.kernel.detail.starts_with("nvcc fatal")) result = std::move(second);
    }
    if (result.kernel.status != Status::compile_error) return result;
    std::string advice = advice_on(result.kernel.detail, arch);
    if (advice.empty() && !has_nvcc) advice = fmt::format("; if nvcc compiles it, {}", how_to_get_nvcc);
    result.kernel.detail = cause_of_failure(result.kernel.detail, advice);
    return result;
}

Unit compiled_like(const Unit& unit, const Unit& original) {
    std::string why = why_nvcc(original);
    return why.empty() ? unit : for_nvcc(unit, std::move(why));
}

std::vector<std::string> compiler_notes(const Unit& original, const std::vector<std::string>& options) {
    std::vector<std::string> notes;
    if (const std::string why = why_nvcc(original); !why.empty())
        notes.push_back(
            fmt::format("nvcc compiles this kernel, more slowly than NVRTC would, because {}", why));
    if (const std::string option = first_option(options, OptionRole::unoptimised); !option.empty())
        notes.push_back(fmt::format("{} is left out, so all times are those of optimised code", option));
    if (const std::set<std::string>& guessed = original.data().context->guessed_macros; !guessed.empty())
        notes.push_back(fmt::format("the source tests {}, which is guessed, since no nvcc here answers; {}",
                                    fmt::join(guessed, ", "), how_to_get_nvcc));
    return notes;
}

std::string main_error(std::string_view log) {
    const std::vector<std::string> lines = log_lines(log);
    auto line = std::ranges::find_if(lines, is_error_line);
    if (line == lines.end()) return lines.empty() ? "" : lines.front().substr(0, max_error_bytes);
    std::string error = line->size() > max_error_bytes ? line->substr(0, max_error_bytes) + "..." : *line;
    if (error.ends_with(':')) error.pop_back();
    if (!error.starts_with('/')) return error;
    // The lines that follow say how a header's template came to be instantiated, and end in the user's code.
    constexpr std::string_view reached = " at ";
    std::string place;
    for (++line; line != lines.end() && !line->empty(); ++line)
        if (const std::size_t at = line->rfind(reached);
            at != std::string::npos && mentions(*line, "instantiation of"))
            place = line->substr(at + reached.size());
    return place.empty() || place.starts_with("line ") ? error
                                                       : fmt::format("{} (reached from {})", error, place);
}

}  // namespace warptune
