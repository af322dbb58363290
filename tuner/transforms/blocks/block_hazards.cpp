#include "tuner/transforms/blocks/block_hazards.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "tuner/rewrite/shared_declarations.hpp"
#include "tuner/variant/symbol_names.hpp"

namespace warptune {
namespace {

std::string cited(const std::string& why, const Token& token) {
    return fmt::format("{} ({})", why, token.place.text());
}

bool waits_for_others(const Token* token) {
    const std::string_view word = token->text();
    return word == "sync" || word.starts_with("__sync") || word.starts_with("__shfl");
}

// After a closing brace, a declaration may go on too. A statement put there does not compile.
bool starts_statement(TokenSpan code, std::size_t at) {
    const Symbol before = code[at - 1]->id, id = code[at]->id;
    return (before == ";"_id || before == "}"_id) && id != "else"_id && id != "while"_id &&
           (code[at]->is_word() || code[at]->kind == TokenKind::directive);
}

// A copy of the body would have a variable of its own, which the blocks are meant to have in common.
const Token* common_static(const Unit& unit) {
    const TokenSpan code = unit.kernel().expanded;
    const std::vector<SharedDeclaration> shared = find_shared_declarations(unit);
    for (std::size_t at = code.size() - unit.kernel_parts().body.size(); at < code.size(); at++) {
        const auto holds_it = [&](const SharedDeclaration& one) { return at >= one.begin && at < one.end; };
        if ((code[at]->id == "static"_id || code[at]->id == "__device__"_id) &&
            id_at(code, at + 1) != "constexpr"_id && std::ranges::none_of(shared, holds_it))
            return code[at];
    }
    return nullptr;
}

// A pointer stands in for the array, and has another address and type.
std::string why_array_is_needed(TokenSpan code, std::size_t name) {
    for (std::size_t at = name + 1; at < code.size(); at++) {
        std::size_t before = at - 1;
        while (code[before]->id == "("_id) before--;
        if (code[at]->id == code[name]->id && id_at(code, at + 1) != "["_id &&
            (code[before]->id == "&"_id || code[before]->id == "decltype"_id))
            return cited(fmt::format("'{}' is used as a whole array", code[at]->text()), *code[at]);
    }
    return "";
}

}  // namespace

std::string why_blocks_are_tied(const KnownKernel& kernel) {
    using enum Cooperation::Kind;
    static const std::set within_block{shared_memory, barrier,    warp_exchange, fence,
                                       matrices,      async_copy, whole_warp};
    for (const Cooperation& reason : kernel.facts.cooperation)
        if (!within_block.contains(reason.kind)) return "its threads " + reason.text();
    return kernel.facts.blocks.fences_in_loop ? "its threads " + Cooperation{spin_wait}.text() : "";
}

std::string why_out_of_step(const KnownKernel& kernel, const Extents& block) {
    const BlockFacts& facts = kernel.facts.blocks;
    const std::string& why =
        block[0] % 32 == 0 ? facts.why_out_of_step_in_whole_warps : facts.why_out_of_step;
    return why.empty() ? "" : "its threads " + why;
}

std::string why_shared_is_common(const KnownKernel& kernel) {
    const Unit& unit = kernel.unit();
    const TokenSpan code = unit.kernel().expanded;
    if (const Token* token = shared_outside_kernel(unit))
        return cited("shared memory is declared outside the kernel's body", *token);
    std::set<std::string> declared;
    for (const SharedDeclaration& declaration : find_shared_declarations(unit)) {
        if (declaration.names.empty())
            return cited("a declaration of shared memory has an unusual form", *code[declaration.begin]);
        for (const std::size_t name : declaration.names) {
            declared.emplace(code[name]->text());
            if (std::string why = declaration.is_dynamic ? why_array_is_needed(code, name) : ""; !why.empty())
                return why;
        }
    }
    // Each block's variable is reached through a reference, which has another type.
    for (std::size_t at = 0; at + 2 < code.size(); at++)
        if (code[at]->id == "decltype"_id &&
            (is_decltype_auto(code, at) || declared.contains(std::string(code[at + 2]->text()))))
            return cited("decltype may be applied to a shared variable", *code[at]);
    const std::string_view own = unit.kernel_parts().name->text();
    const std::string mangled_kernel = fmt::format("{}{}", own.size(), own);
    for (const auto& [symbol, size_bytes] : kernel.facts.blocks.shared_bytes) {
        // The compiler may split a struct into `name_$_0`, `name_$_1` and so on.
        const std::string name = source_name(symbol.substr(0, symbol.find("_$_")));
        const bool is_kernels = size_bytes == 0 || symbol.find(mangled_kernel) != std::string::npos;
        if (!is_kernels || !declared.contains(name.substr(name.rfind(':') + 1)))
            return "a library's code declares shared memory";
    }
    for (const std::string& name : kernel.facts.special_registers)
        if (name.find("smem") != std::string::npos) return fmt::format("it reads %{}", name);
    return kernel.facts.blocks.shared_align_bytes > shared_part_align_bytes
               ? fmt::format("its shared memory is aligned to over {} bytes", shared_part_align_bytes)
               : "";
}

std::string why_no_handover(const Unit& unit, Handover& handover) {
    const TokenSpan code = unit.kernel().expanded;
    const std::size_t first = code.size() - unit.kernel_parts().body.size() + 1;
    if (contains_token(code, "goto"_id)) return "it has a goto";
    if (const Token* token = common_static(unit)) return cited("it has a static variable", *token);
    const auto wait =
        std::find_if(code.begin() + static_cast<std::ptrdiff_t>(first), code.end(), waits_for_others);
    std::size_t start = first;
    for (std::size_t at = first; wait != code.end() && at <= static_cast<std::size_t>(wait - code.begin());
         at = opens_group(code[at]->id) ? skip_group(code, at) : at + 1)
        if (starts_statement(code, at)) start = at;
    const TokenSpan before = code.subspan(first, start - first);
    if (!contains_token(before, "["_id))
        return "no statement of its body reads memory before the first that waits";
    if (const auto found = std::ranges::find(before, "return"_id, &Token::id); found != before.end())
        return cited("it may return before it first waits", **found);
    const bool is_barrier = code[start]->id == "__syncthreads"_id && id_at(code, start + 3) == ";"_id;
    handover = {start, is_barrier ? start + 4 : start};
    return "";
}

std::string why_not_side_by_side(const KnownKernel& kernel, const Extents& block) {
    const unsigned threads = block[0] * block[1];
    if (block[2] > 1 || threads > 32 || !std::has_single_bit(threads))
        return "its blocks are not flat, or no power of two up to a warp";
    if (threads < 32 && kernel.facts.blocks.has_warp_exchanges)
        return "its threads exchange values within a warp, and do not fill one";
    for (const std::string& name : kernel.facts.special_registers)
        if (name.find("warpid") != std::string::npos || (threads < 32 && name.starts_with("lane")))
            return fmt::format("it reads %{}", name);
    const TokenSpan body = kernel.unit().kernel_parts().body;
    for (std::size_t at = 0; at < body.size(); at++)
        if (body[at]->id == "["_id && id_at(body, at + 1) == "="_id)
            return cited("a lambda would copy its shared variables", *body[at]);
    return "";
}

}  // namespace warptune
