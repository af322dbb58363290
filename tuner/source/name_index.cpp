#include "tuner/source/name_index.hpp"

#include <algorithm>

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
             scope = scope->parent) {
            namespaces_.push_back(scope);
            if (scope->is_inline) links_.push_back({key_of(scope->parent), 0, scope});
        }
        const bool is_directive = outline.kind == DeclarationKind::using_directive;
        const bool has_target = is_directive || outline.kind == DeclarationKind::namespace_alias;
        if (const NamespaceScope* target =
                has_target ? find_namespace(outline.scope, outline.qualifiers) : nullptr) {
            links_.push_back({key_of(outline.scope), is_directive ? 0 : outline.names[0]->id, target});
            if (is_directive) used_.insert(target->key);
        }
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

const NamespaceScope* NameIndex::find_within(const NamespaceScope* scope, TokenSpan name) const {
    if (name.empty()) return scope;
    std::vector<Symbol> keys{key_of(scope)};
    for (std::size_t k = 0; k < keys.size(); k++) {
        const auto inner =
            std::ranges::find(namespaces_, join_symbols(keys[k], name[0]->id), &NamespaceScope::key);
        if (inner != namespaces_.end()) return find_within(*inner, name.subspan(1));
        for (const Link& link : links_) {
            if (link.from != keys[k]) continue;
            if (link.name == name[0]->id) return find_within(link.to, name.subspan(1));
            if (link.name == 0 && std::ranges::count(keys, link.to->key) == 0) keys.push_back(link.to->key);
        }
    }
    return nullptr;
}

const NamespaceScope* NameIndex::find_namespace(const NamespaceScope* from, TokenSpan name) const {
    if (name.empty()) return nullptr;
    for (;; from = from->parent) {
        if (const NamespaceScope* found = find_within(from, name)) return found;
        if (!from) return nullptr;
    }
}

std::vector<const NamespaceScope*> NameIndex::namespaces_named_in(TokenSpan code,
                                                                  const NamespaceScope* from) const {
    std::vector<const NamespaceScope*> named;
    std::unordered_map<Symbol, const NamespaceScope*> aliases;
    for (std::size_t at = 0; at + 2 < code.size(); at++) {
        if (code[at]->id != "namespace"_id) continue;
        const bool is_alias = code[at + 2]->id == "="_id;
        const Tokens name = read_qualified_name(code, at + (is_alias ? 3 : 1)).parts;
        if (name.empty()) continue;
        const auto alias = aliases.find(name[0]->id);
        const NamespaceScope* found = alias == aliases.end()
                                          ? find_namespace(from, name)
                                          : find_within(alias->second, TokenSpan(name).subspan(1));
        for (std::size_t earlier = 0; !found && earlier < named.size(); earlier++)
            found = find_within(named[earlier], name);
        if (!found) continue;
        named.push_back(found);
        if (is_alias) aliases[code[at + 1]->id] = found;
    }
    return named;
}

bool NameIndex::is_visible(std::size_t index, const NamespaceScope* from, TokenSpan code) const {
    for (const NamespaceScope* home = homes_[index];; home = home->parent) {
        if (is_within(from, home)) return true;
        if (used_.contains(home->key) ||
            std::ranges::count(namespaces_named_in(code, from), home->key, &NamespaceScope::key) > 0)
            return true;
        if (!home->is_inline) return false;
    }
}

}  // namespace warptune
