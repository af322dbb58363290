#include "tuner/compile/ptx_text.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace warptune {
namespace {

constexpr std::size_t least_table_text_bytes = 4096;

std::size_t line_start(std::string_view text, std::size_t at) {
    return text.rfind('\n', at) + 1;
}

// The name in a line such as ".global .align 4 .b8 table[64] = {1, 2};". Empty for any other line.
std::string_view table_name(std::string_view line) {
    const std::size_t bracket = line.find('[');
    if (!line.starts_with('.') || !line.ends_with("};") || bracket == std::string_view::npos) return {};
    const std::size_t start = line.rfind(' ', bracket) + 1;
    return line.substr(start, bracket - start);
}

}  // namespace

std::string take_address_variable(std::string& ptx, std::string_view variable) {
    const std::string opening = fmt::format(" {} = ", variable);
    const std::size_t at = ptx.find(opening);
    const std::size_t end = ptx.find(';', at);
    if (end == std::string::npos) return {};
    std::string symbol = ptx.substr(at + opening.size(), end - at - opening.size());
    if (constexpr std::string_view generic = "generic("; symbol.starts_with(generic))
        symbol = symbol.substr(generic.size(), symbol.find(')') - generic.size());
    const std::size_t start = line_start(ptx, at);
    ptx.erase(start, end + 1 - start);
    return symbol;
}

void remove_kernel_prototypes(std::string& ptx) {
    for (std::size_t at = 0; (at = ptx.find(".entry ", at)) != std::string::npos;) {
        const std::size_t start = line_start(ptx, at);
        const std::size_t end = std::min(ptx.find("\n;", at), ptx.find("\n{", at));
        if (end == std::string::npos) return;
        if (ptx[start] == '.' && ptx[end + 1] == ';') {
            ptx.erase(start, end + 2 - start);
            at = start;
        } else {
            at++;
        }
    }
}

void remove_unused_tables(std::string& ptx, const std::vector<std::string>& kept) {
    for (std::size_t start = 0, end = 0; (end = ptx.find('\n', start)) != std::string::npos;) {
        const std::string_view text = ptx;
        const std::string_view name =
            end - start < least_table_text_bytes ? "" : table_name(text.substr(start, end - start));
        if (!name.empty() && std::ranges::count(kept, name) == 0 && text.find(name) >= start &&
            text.find(name, end) == std::string::npos)
            ptx.erase(start, end + 1 - start);
        else
            start = end + 1;
    }
}

}  // namespace warptune
