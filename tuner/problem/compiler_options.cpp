#include "tuner/problem/compiler_options.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/program_options/parsers.hpp>
#include <boost/token_functions.hpp>

#include "core/input_error.hpp"
#include "core/text.hpp"
#include "core/text_file.hpp"
#include "tuner/source/nvcc_options.hpp"

namespace warptune {
namespace {

constexpr int max_options_file_depth = 8;

void undefine(const std::string& name, Problem& problem) {
    std::erase_if(problem.defines, [&](const auto& define) { return define.first == name; });
}

void define(const std::string& definition, Problem& problem) {
    const std::size_t equals = definition.find('=');
    const std::string name = definition.substr(0, equals);
    const std::string text = equals == std::string::npos ? "1" : definition.substr(equals + 1);
    if (!is_identifier(name.substr(0, name.ends_with(')') ? name.find('(') : name.size())) ||
        !fits_in_macro(definition))
        throw InputError(fmt::format("'-D{}' must be NAME or NAME=VALUE, on one line", definition));
    undefine(name, problem);
    problem.defines.emplace_back(name, text);
}

// Split at commas, as by nvcc, unless they belong to a value, as in "T=pair<int,int>".
std::vector<std::string> macros_in(const std::string& list) {
    const bool is_list =
        list.find(',') != std::string::npos && list.find_first_of("(<{\"\\") == std::string::npos;
    return is_list ? comma_list(list) : std::vector{list};
}

// Our own -D is a list only where it cannot be one macro: "A=1,B=2" is two, and "A=1,B" one.
std::vector<std::string> definitions_in(const std::string& list) {
    const std::vector<std::string> parts = macros_in(list);
    const auto has_value = [](const std::string& part) { return part.find('=') != std::string::npos; };
    const auto is_named = [](const std::string& part) {
        return is_identifier(part.substr(0, part.find('=')));
    };
    const bool is_list = parts.size() > 1 && std::ranges::all_of(parts, is_named) &&
                         std::ranges::is_partitioned(parts, std::not_fn(has_value));
    return is_list ? parts : std::vector{list};
}

std::vector<std::string> paths_in(const std::string& list, const std::filesystem::path& folder) {
    std::error_code ignored;
    return std::filesystem::exists(folder / list, ignored) ? std::vector{list} : comma_list(list);
}

class OptionSorter {
public:
    OptionSorter(const std::filesystem::path& folder, Problem& problem)
        : folder_(folder), problem_(problem) {}

    void sort(const std::vector<std::string>& words) {
        add(words, 0);
        problem_.include_dirs.insert(problem_.include_dirs.end(), system_dirs_.begin(), system_dirs_.end());
    }

private:
    void add(const std::vector<std::string>& words, int depth) {
        for (const NvccOption& option : parse_nvcc_options(words)) {
            if (option.name == "--define-macro") {
                for (const std::string& definition : definitions_in(option.value))
                    define(definition, problem_);
            } else if (option.name == "--undefine-macro") {
                for (const std::string& name : comma_list(option.value)) add_undefined(name);
            } else if (option.role == OptionRole::source) {
                for (const std::string& path : paths_in(option.value, folder_)) add_path(option, path, depth);
            } else if (option.role != OptionRole::irrelevant) {
                keep(option.name == "--compiler-bindir" && option.value.find('/') != std::string::npos
                         ? "-ccbin=" + absolute(option.value)
                         : option.word);
            }
        }
    }

    // The compiler's own macros begin with an underscore.
    void add_undefined(const std::string& name) {
        undefine(name, problem_);
        if (name.starts_with('_') && is_identifier(name)) keep("-U" + name);
    }

    void add_path(const NvccOption& option, const std::string& path, int depth) {
        if (option.name == "--include-path") {
            problem_.include_dirs.push_back(folder_ / path);
        } else if (option.name == "--system-include") {
            system_dirs_.push_back(folder_ / path);
        } else if (option.name == "--pre-include") {
            keep("-include=" + (text_file_exists(folder_ / path) ? absolute(path) : path));
        } else if (depth < max_options_file_depth) {
            add(option_words(read_text_file(folder_ / path), path), depth + 1);
        } else {
            throw InputError(fmt::format("the options file {} names itself", path));
        }
    }

    std::string absolute(const std::string& path) const {
        return std::filesystem::absolute(folder_ / path).lexically_normal();
    }

    void keep(const std::string& word) {
        if (word.find_first_of(std::string_view("\n\r\0", 3)) != std::string::npos)
            throw InputError(fmt::format("'{}' is not a compiler option", word));
        parse_nvcc_options({word});  // its path may have grown by what a shell must not get
        problem_.options.push_back(word);
    }

    const std::filesystem::path& folder_;
    Problem& problem_;
    std::vector<std::filesystem::path> system_dirs_;  // searched last
};

}  // namespace

bool fits_in_macro(std::string_view text) {
    return text.find_first_of(std::string_view("\n\r\\\0", 4)) == std::string_view::npos &&
           text.find("//") == std::string_view::npos && text.find("/*") == std::string_view::npos;
}

std::vector<std::string> option_words(const std::string& text, const std::string& where) {
    try {
        return boost::program_options::split_unix(text, " \t\n");
    } catch (const boost::escaped_list_error& error) {
        throw InputError(fmt::format("{}: {}", where, error.what()));
    }
}

std::vector<std::string> with_one_macro_each(const std::vector<std::string>& nvcc_words) {
    std::vector<std::string> words;
    for (const std::string& word : nvcc_words)
        if (word.starts_with("-D"))
            for (const std::string& macro : macros_in(word.substr(2))) words.push_back("-D" + macro);
        else
            words.push_back(word);
    return words;
}

void add_compiler_options(const std::vector<std::string>& words, const std::filesystem::path& folder,
                          const std::string& where, Problem& problem) {
    try {
        OptionSorter(folder, problem).sort(words);
    } catch (const InputError& error) {
        throw InputError(fmt::format("{}: {}", where, error.what()));
    }
}

}  // namespace warptune
