#include "tuner/source/extern_variables.hpp"

#include <algorithm>
#include <unordered_map>

namespace warptune {
namespace {

TokenSpan whole_of(const Code& code, const Outline& outline) {
    return code.tokens.first(outline.end).subspan(outline.begin);
}

bool could_precede(const Code& code, const Outline& definition, std::span<const Outline> earlier) {
    return definition.qualifiers.empty() && std::ranges::none_of(earlier, [&](const Outline& other) {
               return std::ranges::any_of(other.names, [&](const Token* name) {
                   return name->id != definition.names[0]->id &&
                          contains_token(whole_of(code, definition), name->id);
               });
           });
}

}  // namespace

std::vector<Outline> merge_extern_variables(const Code& code, std::vector<Outline> outlines) {
    const auto is_extern = [&](const Outline& one) {
        return contains_token(whole_of(code, one), "extern"_id) && !one.has_initializer;
    };
    std::unordered_map<Symbol, std::size_t> first_by_name;
    for (std::size_t index = 0; index < outlines.size(); index++) {
        Outline& later = outlines[index];
        if (later.kind != DeclarationKind::variable || !later.on_device || later.is_template ||
            later.names.size() != 1 || contains_token(whole_of(code, later), "__shared__"_id))
            continue;
        Symbol key = key_of(later.scope);
        for (const Token* qualifier : later.qualifiers) key = join_symbols(key, qualifier->id);
        const std::size_t first =
            first_by_name.try_emplace(join_symbols(key, later.names[0]->id), index).first->second;
        if (first == index || !(is_extern(outlines[first]) || is_extern(later))) continue;
        if (!is_extern(later) &&
            could_precede(code, later, std::span(outlines).subspan(first, index - first)))
            outlines[first] = later;
        later = {.begin = later.begin, .end = later.end};
    }
    return outlines;
}

}  // namespace warptune
