#include "tuner/source/name_index.hpp"

#include <algorithm>
#include <unordered_set>

namespace warptune {

namespace {

const std::vector<std::size_t>& indexes_in(const std::unordered_map<Symbol, std::vector<std::size_t>>& table,
                                           Symbol name) {
    static const std::vector<std::size_t> none;
    const auto found = table.find(name);
    return found == table.end() ? none : found->second;
}

}  // namespace

ScopeMatch match_scope(const NamespaceScope* home, TokenSpan qualifiers) {
    for (; home; home = home->parent) {
        if (!qualifiers.empty() && home->name->id == qualifiers.back()->id) {
            qualifiers = qualifiers.first(qualifiers.size() - 1);
        } else if (!home->is_inline) {
            break;
        }
    }
    return !qualifiers.empty() ? ScopeMatch::none : home ? ScopeMatch::partial : ScopeMatch::exact;
}

NameIndex::NameIndex(std::vector<Outline>& outlines) {
    std::unordered_set<Symbol> opened;
    by_name_.reserve(outlines.size());
    for (std::size_t index = 0; index < outlines.size(); index++) {
        Outline& outline = outlines[index];
        for (const NamespaceScope* scope = outline.scope; scope && opened.insert(scope->key).second;
             scope = scope->parent)
            namespaces_.push_back(scope);
        const bool is_directive = outline.kind == DeclarationKind::using_directive;
        if (const NamespaceScope* used =
                is_directive ? find_namespace(outline.scope, outline.qualifiers) : nullptr)
            used_namespaces_.push_back(used);
        const bool has_target = is_directive || outline.kind == DeclarationKind::namespace_alias;
        homes_.push_back(has_target ? outline.scope : settle_home(outline, outlines));
        for (const Token* name : outline.names) {
            const bool is_member = !has_target &&
                                   std::ranges::find(outline.qualifiers, name) != outline.qualifiers.end() &&
                                   !find(name->id).empty();
            std::vector<std::size_t>& known = (is_member ? by_class_ : by_name_)[name->id];
            if (known.empty() || known.back() != index) known.push_back(index);
        }
    }
}

const NamespaceScope* NameIndex::settle_home(Outline& outline, const std::vector<Outline>& outlines) const {
    const NamespaceScope* home = outline.scope;
    for (const Token* qualifier : outline.qualifiers) {
        const auto& known = find(qualifier->id);
        const auto is_class = [&](std::size_t index) {
            return outlines[index].kind == DeclarationKind::type;
        };
        auto owner = std::ranges::find_if(known, [&](std::size_t index) {
            return is_class(index) && key_of(homes_[index]) == key_of(home);
        });
        if (const NamespaceScope* inner =
                owner == known.end() ? find_namespace(home, {&qualifier, 1}) : nullptr) {
            home = inner;
            continue;
        }
        if (owner == known.end()) owner = std::ranges::find_if(known, is_class);
        outline.names = {qualifier};
        outline.is_operator = false;
        return owner == known.end() ? home : homes_[*owner];
    }
    return home;
}

const std::vector<std::size_t>& NameIndex::find(Symbol name) const {
    return indexes_in(by_name_, name);
}

const std::vector<std::size_t>& NameIndex::members_of(Symbol name) const {
    return indexes_in(by_class_, name);
}

const NamespaceScope* NameIndex::find_namespace(const NamespaceScope* from, TokenSpan name) const {
    if (name.empty()) return nullptr;
    for (;; from = from->parent) {
        Symbol key = key_of(from);
        for (const Token* part : name) key = join_symbols(key, part->id);
        if (const auto found = std::ranges::find(namespaces_, key, &NamespaceScope::key);
            found != namespaces_.end())
            return *found;
        if (!from) break;
    }
    // It may be reached through a using-directive.
    const auto found = std::ranges::find_if(namespaces_, [&](const NamespaceScope* scope) {
        return match_scope(scope, name) != ScopeMatch::none;
    });
    return found == namespaces_.end() ? nullptr : *found;
}

bool NameIndex::is_used_in(TokenSpan code, const NamespaceScope* from, const NamespaceScope& used) const {
    for (std::size_t at = 1; at + 1 < code.size(); at++) {
        if (code[at]->id != "namespace"_id || code[at - 1]->id != "using"_id) continue;
        // What is no namespace's name may be an alias of any.
        const Tokens name = read_qualified_name(code, at + 1).parts;
        const NamespaceScope* named = find_namespace(from, name);
        if (named ? named->key == used.key : !name.empty() && !find(name.front()->id).empty()) return true;
    }
    return false;
}

bool NameIndex::is_visible(std::size_t index, const NamespaceScope* from, TokenSpan code) const {
    for (const NamespaceScope* home = homes_[index];; home = home->parent) {
        if (is_within(from, home)) return true;
        if (std::ranges::find(used_namespaces_, home->key, &NamespaceScope::key) != used_namespaces_.end() ||
            is_used_in(code, from, *home))
            return true;
        if (!home->is_inline) return false;
    }
}

}  // namespace warptune
