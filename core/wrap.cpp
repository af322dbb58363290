#include "core/wrap.hpp"

#include <fmt/format.h>

#include "core/text.hpp"

namespace warptune {

std::string wrap_pieces(const std::vector<std::string>& pieces, const Margins& margins) {
    std::string text;
    std::string line = margins.first;
    for (const std::string& piece : pieces) {
        const bool is_first = &piece == pieces.data();
        if (!is_first && line.size() + 1 + piece.size() > margins.width) {
            text += line + '\n';
            line = margins.rest;
        } else if (!is_first) {
            line += ' ';
        }
        line += piece;
    }
    return text + line;
}

std::string wrap_prose(std::string_view text, const Margins& margins) {
    const std::vector<std::string_view> words = words_of(text);
    return wrap_pieces(std::vector<std::string>(words.begin(), words.end()), margins);
}

std::string cpp_list(std::string_view open, const std::vector<std::string>& items, std::string_view close,
                     std::string_view separator) {
    if (items.empty()) return fmt::format("{}{}", open, close);
    std::vector<std::string> pieces = items;
    for (std::string& piece : pieces) piece += &piece == &pieces.back() ? close : separator;
    if (open.size() <= code_width / 2)
        return wrap_pieces(pieces, {std::string(open), std::string(open.size(), ' ')});
    if (std::string line = wrap_pieces(pieces, {std::string(open)}); line.size() <= code_width) return line;
    const std::string indent(open.find_first_not_of(' ') + 4, ' ');
    return fmt::format("{}\n{}", open, wrap_pieces(pieces, {indent, indent}));
}

}  // namespace warptune
