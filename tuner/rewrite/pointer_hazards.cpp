// The hazards of giving a kernel copies of elements, where it had the elements themselves.
#include <fmt/format.h>

#include <algorithm>

#include "tuner/rewrite/hazards.hpp"

namespace warptune {
namespace {

constexpr std::size_t largest_copied_bytes = 64;

bool is_among(Symbol id, std::initializer_list<Symbol> ids) {
    return std::ranges::find(ids, id) != ids.end();
}

bool is_ampersand(Symbol id) {
    return id == "&"_id || id == "&&"_id;
}

// Whether the parentheses that close at `at` could hold a type.
bool may_end_cast(TokenSpan tokens, std::size_t at) {
    if (id_at(tokens, at - 1) == "*"_id) return true;
    while (at-- > 0 && tokens[at]->id != "("_id) {
        const bool is_operand =
            tokens[at]->kind == TokenKind::number && !is_among(id_at(tokens, at - 1), {"<"_id, ","_id});
        if (is_operand || is_among(tokens[at]->id, {"+"_id, "-"_id, "|"_id, "^"_id, "<<"_id, "=="_id}))
            return false;
        if (closes_group(tokens[at]->id)) break;
    }
    return true;
}

bool takes_address(TokenSpan tokens, std::size_t at) {
    if (tokens[at]->id != "&"_id || at == 0) return false;
    const Token& before = *tokens[at - 1];
    if (before.id == ")"_id) return may_end_cast(tokens, at - 1);
    if (before.id == ">"_id) return id_at(tokens, at + 2) == "["_id;
    if (before.kind == TokenKind::punctuation) return before.id != "]"_id;
    return before.id == "return"_id;
}

// The operand of the prefix operator at `at`, without its subscripts: `&bins[level[i]]` gives `bins`.
Tokens operand_of(TokenSpan tokens, std::size_t at) {
    Tokens operand;
    for (int depth = 0; ++at < tokens.size();) {
        const Token& token = *tokens[at];
        if (token.id == "["_id) {
            at = skip_group(tokens, at) - 1;
            continue;
        }
        const bool continues = token.is_word() || is_among(token.id, {"("_id, "."_id, "->"_id, "::"_id});
        if (depth == 0 && !continues) break;
        depth += (token.id == "("_id) - (token.id == ")"_id);
        operand.push_back(&token);
    }
    return operand;
}

// `T& name`, which some uses of the operator look like too.
bool may_declare_reference(TokenSpan tokens, std::size_t at) {
    if (at == 0 || at + 1 >= tokens.size() || !is_ampersand(tokens[at]->id) || !tokens[at + 1]->is_name())
        return false;
    return !takes_address(tokens, at) &&
           is_among(id_at(tokens, at + 2), {"="_id, ","_id, ")"_id, ";"_id, "{"_id, "("_id});
}

bool follows_const(TokenSpan tokens, std::size_t at) {
    while (at-- > 0 && !is_among(tokens[at]->id, {";"_id, "{"_id, "}"_id, "("_id, ","_id, "="_id}))
        if (tokens[at]->id == "const"_id) return true;
    return false;
}

// The qualifier would stand between a reference's & and its name.
Tokens without_restrict(TokenSpan code) {
    Tokens tokens(code.begin(), code.end());
    std::erase_if(tokens, [](const Token* token) {
        return is_among(token->id, {"__restrict__"_id, "__restrict"_id});
    });
    return tokens;
}

// Through such a reference, code could look past a copy or outlive it.
const Token* find_escaping_reference(const Declaration& declaration) {
    const Tokens tokens = without_restrict(declaration.expanded);
    std::unordered_set<Symbol> references;
    const auto is_reference = [&](const Token* token) { return references.contains(token->id); };
    for (std::size_t at = 1; at < tokens.size(); at++) {
        const Symbol after = id_at(tokens, at + 1);
        if (is_decltype_auto(tokens, at)) return tokens[at];
        if (tokens[at]->text().ends_with("addressof")) return tokens[at];
        // The library's functions that put references in their result.
        if (after == "("_id &&
            is_among(tokens[at]->id, {"minmax"_id, "tie"_id, "forward_as_tuple"_id, "cref"_id}))
            return tokens[at];
        if (!is_ampersand(tokens[at]->id)) continue;
        const bool ends_type = is_among(after, {")"_id, ">"_id, "{"_id, ";"_id});
        const bool is_member = id_at(tokens, at + 2) == ";"_id && follows_const(tokens, at);
        const bool is_captured = tokens[at - 1]->id == "["_id && !references.empty() &&
                                 declaration.kind != DeclarationKind::kernel;
        if (ends_type || is_member || is_captured) return tokens[at];
        if (may_declare_reference(tokens, at)) references.insert(after);
        if (takes_address(tokens, at) && std::ranges::any_of(operand_of(tokens, at), is_reference))
            return tokens[at];
    }
    return nullptr;
}

// A member function of a copy can reach past it through `this`, or the address of a member.
const Token* find_escaping_this(const Unit& unit) {
    std::unordered_set<Symbol> types;
    for (const Declaration& declaration : unit.declarations()) {
        if (declaration.is_library || declaration.names.empty()) continue;
        if (declaration.kind == DeclarationKind::type) types.insert(declaration.names[0]->id);
        if (!types.contains(declaration.names[0]->id)) continue;
        const TokenSpan tokens = declaration.expanded;
        for (std::size_t at = 1; at < tokens.size(); at++) {
            const bool is_bare_this = tokens[at]->id == "this"_id && tokens[at - 1]->id != "*"_id &&
                                      id_at(tokens, at + 1) != "->"_id;
            if (is_bare_this || takes_address(tokens, at)) return tokens[at];
        }
    }
    return nullptr;
}

// A copy is const, so it would choose another overload than the element does.
const Token* find_overload_on_const(const Unit& unit) {
    for (const Declaration& declaration : unit.declarations()) {
        if (declaration.is_library || declaration.kind != DeclarationKind::function ||
            declaration.is_operator || declaration.names.empty())
            continue;
        const auto is_overload = [&](const Declaration& other) {
            return &other != &declaration && other.kind == DeclarationKind::function &&
                   !other.names.empty() && other.names[0]->id == declaration.names[0]->id &&
                   contains_token(other.expanded, "{"_id);
        };
        if (!contains_token(declaration.expanded, "{"_id) ||
            std::ranges::none_of(unit.declarations(), is_overload))
            continue;
        const Tokens tokens = without_restrict(declaration.expanded);
        for (std::size_t at = 0; tokens[at]->id != "{"_id; at++)
            if (may_declare_reference(tokens, at) && !follows_const(tokens, at)) return tokens[at];
    }
    return nullptr;
}

// A reference keeps a copy alive only if it is bound to it directly, and not through a call.
bool binds_indirectly(TokenSpan body, std::size_t at, Symbol name) {
    if (!may_declare_reference(body, at) || !is_among(id_at(body, at + 2), {"="_id, "{"_id, "("_id}))
        return false;
    if (id_at(body, at + 2) == "("_id && !follows_const(body, at) && id_at(body, at - 1) != "auto"_id)
        return false;
    std::size_t end = at + 3;
    bool mentions = false;
    for (; end < body.size() && body[end]->id != ";"_id;
         end = body[end]->id == "["_id ? skip_group(body, end) : end + 1)
        mentions = mentions || body[end]->id == name;
    return mentions && !(id_at(body, at + 3) == name && skip_group(body, at + 4) == end);
}

bool calls_method(TokenSpan body, std::size_t at) {
    while (id_at(body, at) == "."_id) at += 2;
    return id_at(body, at) == "("_id;
}

std::string_view misuse_at(TokenSpan body, std::size_t at, Symbol name) {
    if (takes_address(body, at) && contains_token(operand_of(body, at), name))
        return body[at - 1]->id == ")"_id
                   ? "an element's address is taken, if the parentheses before & are a cast"
                   : "an element's address is taken";
    if (body[at]->id == "decltype"_id && contains_token(operand_of(body, at), name))
        return "decltype is applied to it";
    if (binds_indirectly(body, at, name)) return "a reference may be bound to an element";
    if (body[at]->id != name || is_member_access(body, at)) return {};
    if (id_at(body, at + 1) != "["_id) return "it is used as a pointer, and not only indexed";
    return calls_method(body, skip_group(body, at + 1)) ? "a member function is called on an element" : "";
}

bool holds_array(const Type& type) {
    std::set<std::string> paths;
    return std::ranges::any_of(
        type.fields, [&](const Field& field) { return field.count > 1 || !paths.insert(field.path).second; });
}

}  // namespace

bool can_copy(const Type& element) {
    return element.size_bytes <= largest_copied_bytes && !holds_array(element);
}

std::string why_pointer_is_needed(const Unit& unit, const Token& parameter, const Type& element) {
    const Tokens body = without_restrict(unit.kernel_parts().body);
    for (std::size_t at = 0; at < body.size(); at++)
        if (const std::string_view misuse = misuse_at(body, at, parameter.id); !misuse.empty())
            return fmt::format("{} ({})", misuse, body[at]->place.text());
    if (!can_copy(element))
        return fmt::format("its elements hold arrays or are over {} bytes", largest_copied_bytes);
    for (const Declaration& declaration : unit.declarations())
        if (const Token* token = declaration.is_library ? nullptr : find_escaping_reference(declaration))
            return fmt::format("a reference to an element could be kept or become a pointer ({})",
                               token->place.text());
    if (const Token* token = element.is_plain() ? nullptr : find_escaping_this(unit))
        return fmt::format("a member function could make a pointer to an element ({})", token->place.text());
    if (const Token* token = find_overload_on_const(unit))
        return fmt::format("an overload takes a reference that is not const ({})", token->place.text());
    return {};
}

}  // namespace warptune
