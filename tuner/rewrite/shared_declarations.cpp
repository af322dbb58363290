#include "tuner/rewrite/shared_declarations.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "tuner/rewrite/kernel_draft.hpp"

namespace warptune {
namespace {

bool ends_statement(const Token& token) {
    return token.id == ";"_id || token.id == "{"_id || token.id == "}"_id ||
           token.kind == TokenKind::directive;
}

// The last name before the brackets, if the declarator ends with those.
std::size_t name_in(TokenSpan declarator) {
    std::size_t name = no_token;
    for (std::size_t at = 0; at < declarator.size();) {
        const Token& token = *declarator[at];
        if (is_attribute_word(token.id) && id_at(declarator, at + 1) == "("_id) {
            at = skip_group(declarator, at + 1);
        } else if (token.id == "["_id) {
            at = skip_group(declarator, at);
        } else {
            name = token.is_name() ? at : no_token;
            at = token.id == "<"_id ? std::max(skip_angles(declarator, at), at + 1) : at + 1;
        }
    }
    return name;
}

SharedDeclaration declaration_around(TokenSpan code, std::size_t keyword) {
    SharedDeclaration found{keyword, keyword};
    while (!ends_statement(*code[found.begin - 1])) found.begin--;
    while (found.end + 1 < code.size() && code[found.end]->id != ";"_id)
        found.end = opens_group(code[found.end]->id) ? skip_group(code, found.end) : found.end + 1;
    const TokenSpan statement = code.subspan(found.begin, found.end++ - found.begin);
    found.is_dynamic = contains_token(statement, "extern"_id);
    for (const TokenSpan declarator : split_at_commas(statement)) {
        const std::size_t name = name_in(declarator);
        if (name == no_token) return {found.begin, found.end, {}, found.is_dynamic};
        found.names.push_back(static_cast<std::size_t>(declarator.data() - code.data()) + name);
    }
    return found;
}

}  // namespace

std::vector<SharedDeclaration> find_shared_declarations(const Unit& unit) {
    const TokenSpan code = unit.kernel().expanded;
    std::vector<SharedDeclaration> all;
    for (std::size_t at = code.size() - unit.kernel_parts().body.size(); at < code.size(); at++)
        if (code[at]->id == "__shared__"_id) all.push_back(declaration_around(code, at));
    return all;
}

const Token* shared_outside_kernel(const Unit& unit) {
    for (const Declaration& declaration : unit.declarations()) {
        const auto found = std::ranges::find(declaration.expanded, "__shared__"_id, &Token::id);
        if (&declaration != &unit.kernel() && found != declaration.expanded.end()) return *found;
    }
    return nullptr;
}

std::vector<CodeEdit> offset_dynamic(const Unit& unit, const SharedDeclaration& declaration,
                                     const std::string& offset_bytes) {
    std::vector<CodeEdit> edits;
    std::string pointers;
    for (const std::size_t at : declaration.names) {
        const std::string_view name = unit.kernel().expanded[at]->text();
        const std::string whole = unused_name(unit, fmt::format("all_{}", name));
        edits.push_back({0, at, at + 1, whole, "", true});
        pointers +=
            fmt::format(" auto* const {} = warptune::bytes_after({}, {});", name, whole, offset_bytes);
    }
    edits.push_back({0, declaration.end - 1, declaration.end, "", pointers});
    return edits;
}

std::vector<CodeEdit> replicate_static(const Unit& unit, const SharedDeclaration& declaration, unsigned count,
                                       const std::string& index) {
    const TokenSpan code = unit.kernel().expanded;
    const std::string copies =
        unused_name(unit, fmt::format("all_{}", code[declaration.names.front()]->text()));
    std::string after = fmt::format(" }} {}[{}];", copies, count);
    for (const std::size_t at : declaration.names)
        after += fmt::format(" auto& {0} = {1}[{2}].{0};", code[at]->text(), copies, index);
    std::vector<CodeEdit> edits{{0, declaration.begin, declaration.end, "__shared__ struct { ", after}};
    for (std::size_t at = declaration.begin; at < declaration.end; at++)
        if (const Symbol id = code[at]->id;
            id == "__shared__"_id || id == "static"_id || id == "__device__"_id)
            edits.push_back({0, at, at + 1, "", "", true});
    return edits;
}

}  // namespace warptune
