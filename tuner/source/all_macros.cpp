#include "tuner/source/all_macros.hpp"

#include <algorithm>

#include "core/input_error.hpp"
#include "tuner/source/syntax.hpp"

namespace warptune {
namespace {

constexpr std::size_t max_include_choices = 10'000;

bool is_unbalanced(TokenSpan body) {
    int depth = 0;
    for (const Token* token : body) {
        depth += opens_group(token->id) - closes_group(token->id);
        if (depth < 0) return true;
    }
    return depth != 0;
}

bool may_declare(TokenSpan body) {
    for (std::size_t at = 0; at < body.size(); at = skip_group(body, at)) {
        switch (body[at]->id) {
            case ";"_id:
            case "{"_id:
            case ","_id:
            case "="_id:
            case "##"_id:
            case "enum"_id:
            case "namespace"_id:
            case "operator"_id:
            case "static_assert"_id:
            case "using"_id:
            case "_Pragma"_id: return true;
            default: break;
        }
    }
    return !body.empty() && body.back()->id == "::"_id;
}

// Nothing also where the definitions do not fit together, since no variant is built from those.
std::optional<HeaderName> expand_header_name(TokenSpan operands, const MacroTable& table) {
    TokenStore store;
    try {
        return parse_header_name(Expander(table, store).expand(operands));
    } catch (const InputError&) {
        return std::nullopt;
    }
}

}  // namespace

void AllMacros::add(const SourceFile& file) {
    for (const Directive& directive : file.directives)
        if (directive.macro) definitions_[directive.macro->name->id].push_back(&*directive.macro);
}

std::unordered_set<Symbol> AllMacros::leading_to(bool (*test)(TokenSpan)) const {
    std::unordered_map<Symbol, std::vector<Symbol>> users;
    std::vector<Symbol> pending;
    for (const auto& [name, macros] : definitions_) {
        for (const Macro* macro : macros) {
            if (test(macro->body)) pending.push_back(name);
            for (const Token* token : macro->body)
                if (contains(token->id)) users[token->id].push_back(name);
        }
    }
    std::unordered_set<Symbol> found;
    while (!pending.empty()) {
        const Symbol name = pending.back();
        pending.pop_back();
        if (found.insert(name).second) std::ranges::copy(users[name], std::back_inserter(pending));
    }
    return found;
}

std::unordered_set<Symbol> AllMacros::unbalanced() const {
    return leading_to(is_unbalanced);
}

std::unordered_set<Symbol> AllMacros::declaring() const {
    return leading_to(may_declare);
}

std::vector<Symbol> AllMacros::reached_from(TokenSpan tokens) const {
    std::vector<Symbol> names;
    std::unordered_set<Symbol> seen;
    const auto scan = [&](TokenSpan text) {
        for (const Token* token : text)
            if (contains(token->id) && seen.insert(token->id).second) names.push_back(token->id);
    };
    scan(tokens);
    for (std::size_t next = 0; next < names.size();)
        for (const Macro* macro : definitions_.at(names[next++])) scan(macro->body);
    return names;
}

std::vector<HeaderName> AllMacros::headers_named(const Directive& include) const {
    if (const auto header = parse_header_name(include.operands())) return {*header};
    const std::vector<Symbol> names = reached_from(include.operands());
    std::vector<HeaderName> headers;
    // Each digit of `choice` picks a definition of one macro, or none.
    for (std::size_t choice = 0; choice < max_include_choices; choice++) {
        MacroTable table;
        std::size_t rest = choice;
        for (const Symbol name : names) {
            const std::vector<const Macro*>& macros = definitions_.at(name);
            if (const std::size_t digit = rest % (macros.size() + 1); digit < macros.size())
                table.set(name, macros[digit]);
            rest /= macros.size() + 1;
        }
        if (rest > 0) break;
        if (auto header = expand_header_name(include.operands(), table))
            headers.push_back(std::move(*header));
    }
    return headers;
}

}  // namespace warptune
