#include "tuner/program/compile_commands.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <optional>
#include <set>

#include "core/input_error.hpp"
#include "core/text.hpp"
#include "core/text_file.hpp"
#include "tuner/compile/tool_folder.hpp"
#include "tuner/problem/compiler_options.hpp"

namespace warptune::program {
namespace {

namespace fs = std::filesystem;
using Words = std::vector<std::string>;

constexpr const char* ninja_name = "build.ninja";
constexpr const char* commands_file = "compile_commands.json";
constexpr int most_folders_up = 5;
constexpr std::size_t most_subfolders = 1000;
constexpr std::size_t most_commands_bytes = std::size_t{512} << 20;

// As a shell splits it, with nothing expanded.
Words shell_words(std::string_view command) {
    Words words;
    bool in_word = false;
    char quote = 0;
    for (std::size_t at = 0; at < command.size(); at++) {
        const char c = command[at];
        if (quote == 0 && (c == ' ' || c == '\t' || c == '\n')) {
            in_word = false;
            continue;
        }
        if (!std::exchange(in_word, true)) words.emplace_back();
        const bool escapes =
            c == '\\' && at + 1 < command.size() &&
            (quote == 0 ||
             (quote == '"' && std::string_view("\"\\$`").find(command[at + 1]) != std::string::npos));
        if (escapes)
            words.back() += command[++at];
        else if (c == quote)
            quote = 0;
        else if (quote == 0 && (c == '"' || c == '\''))
            quote = c;
        else
            words.back() += c;
    }
    return words;
}

// Of another compiler's options, those that nvcc reads the same way.
Words common_options(const Words& words) {
    Words kept;
    for (std::size_t at = 1; at < words.size(); at++) {
        const std::string& word = words[at];
        if (std::ranges::count(words_of("-D -U -I -isystem -include"), word) > 0 && at + 1 < words.size())
            kept.insert(kept.end(), {word, words[++at]});
        else if (word.starts_with("-D") || word.starts_with("-U") || word.starts_with("-I") ||
                 word.starts_with("-std=c++"))
            kept.push_back(word);
    }
    return kept;
}

bool compiles_as_cuda(const Words& words, const fs::path& source) {
    const auto names_language = [](const std::string& option, const std::string& value) {
        return option == "-x" && (value == "cu" || value == "cuda");
    };
    return source.extension() == ".cu" || std::ranges::adjacent_find(words, names_language) != words.end() ||
           std::ranges::count(words, "-x=cu") + std::ranges::count(words, "--x=cu") > 0;
}

std::optional<BuildUnit> read_entry(const nlohmann::json& entry, const fs::path& home) {
    BuildUnit unit{.folder = (home / entry.value("directory", ".")).lexically_normal()};
    const auto place_of = [&](const std::string& path) { return (unit.folder / path).lexically_normal(); };
    unit.source = place_of(entry.at("file"));
    const Words words = entry.contains("arguments") ? entry.at("arguments").get<Words>()
                                                    : shell_words(entry.at("command").get<std::string>());
    if (!compiles_as_cuda(words, unit.source)) return std::nullopt;

    if (entry.contains("output")) unit.object = place_of(entry.at("output"));
    // Some versions of CMake give "output" relative to another folder, so the command counts first.
    if (const auto option = std::ranges::find(words, "-o"); words.end() - option > 1)
        unit.object = place_of(option[1]);

    // A launcher such as ccache may come before the compiler, and another command after it.
    const auto nvcc = std::ranges::find_if(words, [](const std::string& word) {
        return !word.starts_with('-') && fs::path(word).filename().string().starts_with("nvcc") &&
               fs::path(word).extension() != ".cu";
    });
    if (nvcc == words.end()) {
        unit.options = common_options(words);
        return unit;
    }
    for (auto word = nvcc + 1; word != words.end() && *word != "&&" && *word != ";"; ++word)
        if (place_of(*word) != unit.source) unit.options.push_back(*word);
    unit.options = with_one_macro_each(unit.options);
    return unit;
}

std::set<fs::path> subfolders_of(const fs::path& folder) {
    std::set<fs::path> found;
    std::error_code error, gone;
    std::size_t seen = 0;
    for (fs::directory_iterator entry(folder, error), end; !error && entry != end && seen++ < most_subfolders;
         entry.increment(error))
        if (entry->is_directory(gone)) found.insert(entry->path());
    return found;
}

// PyTorch builds an extension with ninja, and has a rule of this name for its .cu files.
std::string commands_of_extension(const fs::path& ninja_file) {
    const ToolResult listed =
        ToolFolder().run({"/usr/bin/env", "ninja", "-C", fs::absolute(ninja_file).parent_path(), "-t",
                          "compdb", "cuda_compile"});
    if (listed.ending != ToolResult::Ending::succeeded)
        throw InputError(fmt::format("cannot read {}: {}", ninja_file.string(), trimmed(listed.output)));
    return listed.output;
}

}  // namespace

std::vector<fs::path> compile_commands_near(const fs::path& binary) {
    std::vector<fs::path> files;
    const auto look_in = [&](const fs::path& folder, const fs::path& name = commands_file) {
        std::error_code missing;
        const fs::path file = fs::canonical(folder / name, missing);
        if (!missing && std::ranges::count(files, file) == 0) files.push_back(file);
    };
    for (fs::path folder : {binary.parent_path(), fs::current_path()})
        for (int up = 0; up <= most_folders_up; up++, folder = folder.parent_path()) {
            look_in(folder);
            look_in(folder / "build");
            for (const fs::path& inner : subfolders_of(folder / "build"))
                if (inner.filename().string().starts_with("temp.")) look_in(inner, ninja_name);
        }
    for (const fs::path& folder : subfolders_of(fs::current_path())) look_in(folder);
    if (binary.extension() == ".so") look_in(binary.parent_path(), ninja_name);
    return files;
}

std::vector<BuildUnit> read_compile_commands(const fs::path& file) try {
    if (std::error_code gone; fs::is_directory(file, gone))
        return read_compile_commands(file / commands_file);
    const nlohmann::json entries =
        nlohmann::json::parse(file.filename() == ninja_name ? commands_of_extension(file)
                                                            : read_text_file(file, most_commands_bytes));
    if (!entries.is_array())
        throw InputError(fmt::format("{} is not a list of compile commands", file.string()));
    const fs::path home = fs::absolute(file).parent_path();
    std::vector<BuildUnit> units;
    for (const nlohmann::json& entry : entries)
        if (std::optional<BuildUnit> unit = read_entry(entry, home)) units.push_back(std::move(*unit));
    return units;
} catch (const nlohmann::json::exception& error) {
    throw InputError(fmt::format("{} is not a list of compile commands: {}", file.string(), error.what()));
}

}  // namespace warptune::program
