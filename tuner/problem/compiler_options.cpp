#include "tuner/problem/compiler_options.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/input_error.hpp"
#include "core/text.hpp"

namespace warptune {
namespace {

bool starts_with_any(std::string_view word, std::initializer_list<std::string_view> prefixes) {
    return std::ranges::any_of(prefixes, [&](std::string_view prefix) { return word.starts_with(prefix); });
}

// The option's value, from the same word or the next, if `words[at]` is that option.
std::optional<std::string> option_value(const std::vector<std::string>& words, std::size_t& at,
                                        std::string_view brief, std::string_view full) {
    const std::string& word = words[at];
    if (word == brief || word == full) return at + 1 < words.size() ? words[++at] : "";
    if (word.starts_with(std::string(full) + "=")) return word.substr(full.size() + 1);
    if (!word.starts_with(brief)) return std::nullopt;
    return word.substr(std::min(word.find_first_not_of(' ', brief.size()), word.size()));
}

void undefine(const std::string& name, Problem& problem) {
    std::erase_if(problem.defines, [&](const auto& define) { return define.first == name; });
}

void define(const std::string& definition, const std::string& where, Problem& problem) {
    const std::size_t equals = definition.find('=');
    const std::string name = definition.substr(0, equals);
    const std::string text = equals == std::string::npos ? "1" : definition.substr(equals + 1);
    if (!is_identifier(name) || !fits_in_macro(text))
        throw InputError(
            fmt::format("{}: '-D{}' must be NAME or NAME=VALUE, on one line", where, definition));
    undefine(name, problem);
    problem.defines.emplace_back(name, text);
}

void pass_on(const std::string& word, const std::string& where, Problem& problem) {
    // Device code is always optimised, and NVRTC refuses nvcc's host options.
    if (word.empty() || word == "-O2" || word == "-O3") return;
    if (starts_with_any(word, {"-arch", "--gpu-architecture", "-gencode", "--generate-code"}))
        throw InputError(fmt::format("{}: remove '{}': the architecture is the device's", where, word));
    // It outlives its program inside NVRTC, and would change the variants compiled after it.
    if (word == "-restrict" || word == "--restrict")
        throw InputError(fmt::format("{}: remove '{}', and write __restrict__ in the source", where, word));
    if (starts_with_any(word, {"-Ofc", "--Ofast-compile", "-G", "--device-debug"}))
        throw InputError(
            fmt::format("{}: remove '{}': it times other code than a release build's", where, word));
    if (!fits_in_macro(word)) throw InputError(fmt::format("{}: '{}' is not a compiler option", where, word));
    problem.options.push_back(word);
}

}  // namespace

bool fits_in_macro(std::string_view text) {
    return text.find_first_of(std::string_view("\n\r\\\0", 4)) == std::string_view::npos &&
           text.find("//") == std::string_view::npos && text.find("/*") == std::string_view::npos;
}

void add_compiler_options(const std::vector<std::string>& words, const std::filesystem::path& folder,
                          const std::string& where, Problem& problem) {
    for (std::size_t at = 0; at < words.size(); at++) {
        if (const auto include = option_value(words, at, "-I", "--include-path"))
            problem.include_dirs.push_back(folder / *include);
        else if (const auto definition = option_value(words, at, "-D", "--define-macro"))
            define(*definition, where, problem);
        else if (const auto name = option_value(words, at, "-U", "--undefine-macro"))
            undefine(*name, problem);
        else
            pass_on(words[at], where, problem);
    }
}

}  // namespace warptune
