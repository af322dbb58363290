#include "tuner/output/arch_guards.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdint>
#include <map>
#include <set>

#include "tuner/source/file.hpp"
#include "tuner/source/outline.hpp"
#include "tuner/source/unit.hpp"

namespace warptune {
namespace {

Tokens code_tokens(const SourceFile& file) {
    Tokens tokens = file.tokens;
    for (const Directive& directive : file.directives)
        std::fill_n(tokens.begin() + static_cast<std::ptrdiff_t>(directive.begin), directive.line.size(),
                    nullptr);
    std::erase(tokens, nullptr);
    return tokens;
}

// The functions and using-declarations that neither a type, a variable nor a kernel's head needs.
std::vector<Outline> needed_only_by_bodies(const Code& code, std::vector<Outline> outlines) {
    std::erase_if(outlines, [](const Outline& one) {
        return ("::" + prefix_of(one.scope)).find("::warptune::") != std::string::npos;
    });
    std::set<Symbol> needed;
    const auto stays = [&](const Outline& one) {
        const bool can_go =
            (one.kind == DeclarationKind::function && !one.is_operator && one.qualifiers.empty()) ||
            (one.kind == DeclarationKind::alias && one.is_using);
        if (can_go &&
            std::ranges::none_of(one.names, [&](const Token* name) { return needed.contains(name->id); }))
            return false;
        const std::size_t end = one.kind == DeclarationKind::kernel ? std::min(one.body, one.end) : one.end;
        for (std::size_t at = one.begin; at < end; at++) needed.insert(code.id(at));
        return true;
    };
    while (std::erase_if(outlines, stays) > 0) continue;
    return outlines;
}

}  // namespace

std::string with_arch_guards(const std::string& source,
                             const std::vector<std::pair<std::string, int>>& kernels, bool covers_helpers) {
    const SourceFiles files = SourceFiles::of_text("the stored source", source);
    // The copy that the tokens point into.
    const SourceFile& file = files.set()->main_file();
    const std::string_view text(file.tokens.front()->lead().begin(), file.tokens.back()->trail().end());
    const auto offset_of = [&](const Token* token) {
        return static_cast<std::size_t>(reinterpret_cast<std::uintptr_t>(token->start) -
                                        reinterpret_cast<std::uintptr_t>(text.data()));
    };
    std::map<std::size_t, std::string, std::greater<>> inserted;  // by offset
    const auto add_line = [&](std::size_t offset, const std::string& line) {
        inserted[offset] += fmt::format("{}{}{}", offset == 0 || text[offset - 1] == '\n' ? "" : "\n", line,
                                        text.substr(offset).starts_with('\n') ? "" : "\n");
    };
    const auto guard = [&](std::size_t begin, std::size_t end, int arch) {
        add_line(begin,
                 fmt::format("#if {} __CUDA_ARCH__ >= {}",
                             covers_helpers ? "defined(__CUDA_ARCH__) &&" : "!defined(__CUDA_ARCH__) ||",
                             10 * arch));
        add_line(end, "#endif");
    };
    std::map<std::size_t, std::pair<std::size_t, int>> bodies;  // two routes may have one kernel
    for (const auto& [name, arch] : kernels) {
        if (arch == 0) continue;
        const Unit unit = extract(files, {.roots = {name}});
        const TokenSpan body = unit.kernel_parts().written_body;
        const std::size_t open = offset_of(body.front());
        const std::size_t close = offset_of(body.back());
        if (close >= text.size() || open + 1 >= close) continue;  // a macro makes the braces
        bodies[open + 1] = {close, arch};
    }
    for (const auto& [begin, body] : bodies) guard(begin, body.first, body.second);
    if (covers_helpers && !bodies.empty()) {
        const int least = std::ranges::min(kernels, {}, &std::pair<std::string, int>::second).second;
        const Tokens tokens = code_tokens(file);
        const Code code(tokens);
        TokenStore store;
        for (const Outline& one : needed_only_by_bodies(code, outline_file(code, store)))
            guard(offset_of(tokens[one.begin]), offset_of(tokens[one.end - 1]) + tokens[one.end - 1]->size,
                  least);
    }
    std::string guarded(text);
    for (const auto& [offset, lines] : inserted) guarded.insert(offset, lines);
    return guarded + "\n";
}

}  // namespace warptune
