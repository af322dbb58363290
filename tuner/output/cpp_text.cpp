#include "tuner/output/cpp_text.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/text.hpp"
#include "db/json.hpp"

namespace warptune {
namespace {

bool is_printable(char c) {
    return static_cast<unsigned char>(c) >= ' ' && static_cast<unsigned char>(c) <= '~';
}

// Printable ASCII only. No word ends in a backslash or holds a trigraph, which could splice the next line.
std::vector<std::string> harmless_words(std::string_view text) {
    std::vector<std::string> words(1);
    for (const char c : text) {
        std::string& word = words.back();
        const char shown = is_printable(c) ? c : '?';
        if (static_cast<unsigned char>(c) <= ' ')
            words.emplace_back();
        else if (shown != '?' || !word.ends_with('?'))
            word += shown;
    }
    std::erase(words, "");
    for (std::string& word : words)
        if (word.ends_with('\\')) word += '.';
    return words;
}

}  // namespace

std::string cpp_identifier(std::string_view text) {
    std::string name;
    for (const char c : text) {
        if (in_identifier(c) && c != '_')
            name += c;
        else if (!name.empty() && !name.ends_with('_'))
            name += '_';
    }
    if (name.ends_with('_')) name.pop_back();
    if (name.empty()) return "kernel";
    return is_digit(name[0]) ? "kernel_" + name : name;
}

std::string cpp_string(std::string_view text) {
    std::string literal = "\"";
    for (const char c : text) {
        if (c == '"' || c == '\\' || c == '?') literal += '\\';
        literal +=
            is_printable(c) ? std::string(1, c) : fmt::format("\\{:03o}", static_cast<unsigned char>(c));
    }
    return literal + '"';
}

std::string cpp_comment(std::string_view text, std::string_view lead) {
    const std::vector<std::string> words = harmless_words(text);
    if (words.empty()) return "//\n";
    return wrap_pieces(words, {fmt::format("// {}", lead), "// " + std::string(lead.size(), ' ')}) + '\n';
}

std::string cpp_commented_command(std::string_view command) {
    // A file's name has to stay as it is, so only what could end the comment, or join the next line to it,
    // goes.
    std::string line = "//     " + valid_utf8(command);
    std::ranges::replace_if(
        line, [](unsigned char c) { return c < ' ' || c == 0x7F; }, '?');
    const std::string_view end = std::string_view(line).substr(0, line.find_last_not_of(' ') + 1);
    return line + (end.ends_with('\\') || end.ends_with("?\?/") ? ".\n" : "\n");
}

std::string cpp_commented_call(std::string_view open, const std::vector<std::string>& parameters) {
    std::string text = cpp_list(fmt::format("       {}", open), parameters, ");\n");
    for (std::size_t line = 0; line < text.size(); line = text.find('\n', line) + 1)
        text.replace(line, 2, "//");
    return text;
}

std::set<std::string> free_identifiers(std::string_view code) {
    std::set<std::string> names;
    for (std::size_t start = 0, end = 0; start < code.size(); start = end + 1) {
        for (end = start; end < code.size() && in_identifier(code[end]);) end++;
        const std::string_view before = code.substr(0, start);
        const bool bound = before.ends_with('.') || before.ends_with("->") || before.ends_with("::") ||
                           before.ends_with('"');
        if (end > start && !bound) names.emplace(code.substr(start, end - start));
    }
    return names;
}

std::string NamePool::fresh(std::string_view wish) {
    std::string name(wish);
    for (int attempt = 1; !taken_.insert(name).second; attempt++)
        name = attempt == 1 ? fmt::format("{}_", wish) : fmt::format("{}_{}", wish, attempt);
    return name;
}

}  // namespace warptune
