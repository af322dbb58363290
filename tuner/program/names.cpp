#include "tuner/program/names.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "core/hash.hpp"
#include "core/text.hpp"

namespace warptune::program {
namespace {

constexpr std::size_t longest_part = 48;

std::string short_hash(const std::string& text) {
    return hash_text(text).substr(0, 6);
}

// "uchar3_3" from "<uchar3, 3>".
std::string plain_word(const std::string& text) {
    std::string word;
    for (const char c : text)
        if (in_identifier(c))
            word += c;
        else if (!word.empty() && word.back() != '_')
            word += '_';
    if (word.ends_with('_') && !text.ends_with('_')) word.pop_back();
    return word;
}

// Best first. Only the last changes with an edit of the kernel.
std::array<std::string, 6> possible_names(const KernelToName& one, const std::string& program) {
    const std::string qualified = one.kernel.substr(0, one.kernel.find_first_of("<("));
    std::string arguments = plain_word(one.kernel.substr(qualified.size()));
    if (arguments.size() > longest_part) arguments = short_hash(arguments);
    const auto with_arguments = [&](const std::string& function) {
        const std::string word = plain_word(function).substr(0, 2 * longest_part);
        return (word.empty() ? "kernel" : word) + (arguments.empty() ? "" : "_" + arguments);
    };
    const std::string brief = with_arguments(qualified.substr(qualified.rfind(':') + 1));
    const auto within = [&](const std::string& place) {
        const std::string word = plain_word(place).substr(0, longest_part);
        return word.empty() ? brief : word + "." + brief;
    };
    const std::string identity = fmt::format("{} {} {}", program, one.declaration, one.source.string());
    return {
        brief,           with_arguments(qualified),          within(one.source.stem()),
        within(program), brief + "_" + short_hash(identity), brief + "_" + short_hash(identity + one.code)};
}

}  // namespace

std::string name_of_program(const std::vector<std::string>& command) {
    std::string name = std::filesystem::path(command.front()).filename();
    for (std::size_t at = 1; name.starts_with("python") && at < command.size(); at++)
        if (command[at].ends_with(".py") || command[at - 1] == "-m")
            return std::filesystem::path(command[at]).stem();
    return name;
}

std::vector<std::string> name_kernels(const std::vector<KernelToName>& kernels, const std::string& program,
                                      const std::function<bool(const std::string&)>& is_taken) {
    std::map<std::string, std::size_t> claims;
    for (const KernelToName& kernel : kernels) {
        const auto names = possible_names(kernel, program);
        for (const std::string& name : std::set(names.begin(), names.end())) claims[name]++;
    }
    std::vector<std::string> chosen;
    chosen.reserve(kernels.size());
    for (const KernelToName& kernel : kernels) {
        const auto names = possible_names(kernel, program);
        chosen.push_back(*std::find_if(names.begin(), names.end() - 1, [&](const std::string& name) {
            return claims[name] == 1 && !is_taken(name);
        }));
    }
    return chosen;
}

}  // namespace warptune::program
