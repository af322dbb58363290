#include "core/json_text.hpp"

#include <fmt/format.h>

#include "core/input_error.hpp"
#include "core/text.hpp"

namespace warptune {
namespace {

constexpr int max_json_nesting = 100;

// Gives `visit` the offset of each character outside strings, opening quotes included, and the depth after
// it.
template <class Visit>
void scan_json(std::string_view text, const Visit& visit) {
    int depth = 0;
    bool quoted = false;
    for (std::size_t at = 0; at < text.size(); at += quoted && text[at] == '\\' ? 2 : 1) {
        if (!quoted) {
            depth += (text[at] == '[' || text[at] == '{') - (text[at] == ']' || text[at] == '}');
            visit(at, depth);
        }
        quoted = quoted != (text[at] == '"');
    }
}

}  // namespace

void refuse_deep_json(std::string_view text, const std::string& file) {
    scan_json(text, [&](std::size_t at, int depth) {
        if (depth > max_json_nesting)
            throw InputError(fmt::format("{}:{}: the JSON is nested over {} deep", file, line_at(text, at),
                                         max_json_nesting));
    });
}

std::size_t json_item_line(std::string_view text, std::string_view key, std::size_t index) {
    const std::string quoted_key = fmt::format("\"{}\"", key);
    bool under_key = false;
    std::size_t items = 0;
    std::size_t start = 0;
    scan_json(text, [&](std::size_t at, int depth) {
        if (depth == 1 && text[at] == '"') under_key = text.substr(at).starts_with(quoted_key);
        if (under_key && depth == 2 && (text[at] == '[' || text[at] == ',') && items++ == index)
            start = text.find_first_not_of(" \t\n", at + 1);
    });
    return line_at(text, start);
}

std::string json_complaint(const std::exception& error) {
    std::string_view cause = error.what();
    const std::size_t dash = cause.find(" - ");
    cause.remove_prefix(dash == std::string_view::npos ? cause.find("] ") + 2 : dash + 3);
    return fmt::format("not valid JSON: {:.200}", cause);
}

}  // namespace warptune
