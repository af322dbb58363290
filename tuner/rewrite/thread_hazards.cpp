// The hazards of moving a kernel's threads.
#include <fmt/format.h>

#include <algorithm>

#include "core/text.hpp"
#include "tuner/rewrite/built_ins.hpp"
#include "tuner/rewrite/hazards.hpp"

namespace warptune {
namespace {

bool is_asm(Symbol id) {
    return id == "asm"_id || id == "__asm__"_id || id == "__asm"_id;
}

// The compiler may have removed these, as from a branch that is never taken.
bool ties_threads(std::string_view word) {
    static const auto names = words_of(
        "__shared__ warpSize clock clock64 cub nvcuda thread_scope_block __cluster_dims__ "
        "__activemask __any __all __any_sync __all_sync __uni_sync __nanosleep");
    static const auto prefixes =
        words_of("__syncthreads __syncwarp __shfl __ballot __match_ __reduce_ __threadfence __pipeline_");
    return std::ranges::find(names, word) != names.end() ||
           std::ranges::any_of(prefixes, [&](std::string_view prefix) { return word.starts_with(prefix); }) ||
           (word.starts_with("atomic") && word.ends_with("_block"));
}

// Operands are numbered, so a % before a letter names a register. An `exit` would end the later items too.
bool is_position_dependent_ptx(std::string_view text) {
    for (std::size_t at = text.find('%'); at != std::string_view::npos; at = text.find('%', at + 1))
        if (at + 1 < text.size() && is_letter(text[at + 1])) return true;
    return std::ranges::any_of(words_of("exit ret; bra .cta .sync bar. .shared"), [&](std::string_view word) {
        return text.find(word) != std::string_view::npos;
    });
}

std::string hazard_at(TokenSpan tokens, std::size_t at, bool in_body, bool has_tree) {
    const Token& token = *tokens[at];
    const Symbol before = id_at(tokens, at - 1);
    if (!token.is_word() || is_member_access(tokens, at)) return {};
    const bool is_unseen = is_built_in(token.text()) && !in_body && !has_tree;
    if (is_unseen && at > 0 && tokens[at - 1]->is_word() && before != "return"_id)
        return fmt::format("a parameter or variable is called {}", token.text());
    if (is_unseen) return fmt::format("{} is read outside the kernel's body", token.text());
    if (is_built_in(token.text()) && before == "::"_id)
        return fmt::format("::{} names the real one", token.text());
    if (ties_threads(token.text()) || (token.id == "cooperative_groups"_id && !has_tree))
        return fmt::format("the code uses {}", token.text());
    if (token.id == "volatile"_id && !is_asm(before)) return "threads may signal through volatile memory";
    if (!is_asm(token.id)) return {};
    std::string text;
    for (; at < tokens.size() && tokens[at]->id != ";"_id; at++)
        if (tokens[at]->kind == TokenKind::literal)
            text += tokens[at]->text().substr(1, tokens[at]->size - 2);
    return is_position_dependent_ptx(text) ? "inline PTX may depend on where the thread runs" : "";
}

}  // namespace

std::string why_not_rewritable(const Unit& unit) {
    const KernelParts parts = unit.kernel_parts();
    for (const auto* list : {&parts.template_parameters, &parts.parameters})
        for (const KernelParameter& parameter : *list)
            if (contains_token(parameter.tokens, "..."_id)) return "the kernel has a parameter pack";
    if (!std::ranges::all_of(parts.template_parameters, &KernelParameter::name))
        return "one of the kernel's template parameters has no name; give it one";
    return {};
}

std::string why_threads_may_signal(const PtxFacts& facts) {
    using enum Cooperation::Kind;
    for (const Cooperation& reason : facts.cooperation)
        if (reason.kind != barrier && reason.kind != warp_exchange && reason.kind != shared_memory)
            return "its threads " + reason.text();
    return "";
}

std::string why_threads_are_tied(const Unit& unit, const PtxFacts& facts, bool has_tree) {
    if (!facts.cooperation.empty()) return "its threads " + facts.cooperation.front().text();
    const std::size_t body_at = unit.kernel().expanded.size() - unit.kernel_parts().body.size();
    for (const Declaration& declaration : unit.declarations()) {
        for (const Token* name : declaration.names)
            if (has_tree && is_built_in(name->text()))
                return fmt::format("a parameter or variable is called {} ({})", name->text(),
                                   name->place.text());
        for (std::size_t at = 0; at < declaration.expanded.size() && !declaration.is_library; at++) {
            const bool in_body = &declaration == &unit.kernel() && at >= body_at;
            const std::string hazard = hazard_at(declaration.expanded, at, in_body, has_tree);
            if (!hazard.empty())
                return fmt::format("{} ({})", hazard, declaration.expanded[at]->place.text());
        }
    }
    for (const std::string& name : facts.special_registers)
        if (std::ranges::none_of(words_of("tid. ntid. ctaid. nctaid."),
                                 [&](std::string_view known) { return name.starts_with(known); }))
            return fmt::format("it reads %{}", name);
    return {};
}

}  // namespace warptune
