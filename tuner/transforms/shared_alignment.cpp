#include "tuner/transforms/shared_alignment.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "tuner/rewrite/element_uses.hpp"
#include "tuner/rewrite/shared_declarations.hpp"
#include "tuner/variant/symbol_names.hpp"

namespace warptune {
namespace {

bool may_use_address(const KnownKernel& kernel, std::string_view name) {
    if (!kernel.graph) return true;
    for (std::size_t at = 0; at < kernel.graph->activations().size(); at++)
        for (const ElementUse& use :
             find_element_uses(kernel.unit(), kernel.graph->tree(), kernel.graph->function(at), name))
            if (!use.element) return true;
    return false;
}

bool asks_for_alignment(const Token* token) {
    return token->id == "__align__"_id || token->id == "alignas"_id || token->id == "aligned"_id;
}

}  // namespace

void align_shared_variables(VariantDraft& draft) {
    const KnownKernel& kernel = draft.kernel;
    const BlockFacts& facts = kernel.facts.blocks;
    if (facts.shared_bytes.size() < (draft.code.needs_wrapper() ? 1 : 2)) return;
    const bool has_matrices =
        std::ranges::count(kernel.facts.cooperation, Cooperation::Kind::matrices, &Cooperation::kind) > 0;
    // No type's own alignment is lowered.
    const std::size_t align_bytes = std::max<std::size_t>(facts.shared_align_bytes, has_matrices ? 32 : 16);
    const TokenSpan code = kernel.unit().kernel().expanded;
    for (const SharedDeclaration& declaration : find_shared_declarations(kernel.unit())) {
        const TokenSpan words = code.subspan(declaration.begin, declaration.end - declaration.begin);
        const auto is_addressed = [&](std::size_t name) {
            return (kernel.graph || id_at(code, name + 1) == "["_id) &&
                   may_use_address(kernel, code[name]->text());
        };
        if (declaration.is_dynamic || std::ranges::any_of(words, asks_for_alignment) ||
            std::ranges::none_of(declaration.names, is_addressed))
            continue;
        const auto at =
            static_cast<std::size_t>(std::ranges::find(words, "__shared__"_id, &Token::id) - code.begin());
        draft.code.edits.push_back({0, at + 1, at + 2, fmt::format("__align__({}) ", align_bytes), ""});
    }
}

std::string why_shared_stays(KnownKernel& kernel) {
    const TokenSpan code = kernel.unit().kernel().expanded;
    std::set<std::string_view> own;
    for (const SharedDeclaration& declaration : find_shared_declarations(kernel.unit()))
        for (const std::size_t name : declaration.names) own.insert(code[name]->text());
    for (const auto& [symbol, size_bytes] : kernel.facts.blocks.shared_bytes) {
        const std::string qualified = source_name(symbol);
        const std::string name = qualified.substr(qualified.rfind(':') + 1);
        if (size_bytes != 0 && !own.contains(name) && kernel.read_graph() && may_use_address(kernel, name))
            return fmt::format("that could misalign '{}', whose address is used", name);
    }
    return "";
}

}  // namespace warptune
