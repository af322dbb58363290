// Which of a file's declarations a name could refer to.
#pragma once

#include <unordered_map>
#include <unordered_set>

#include "tuner/source/outline.hpp"

namespace warptune {

// Whether `qualifiers` name `home`, or at least its innermost namespaces. Inline ones may be left out.
enum class ScopeMatch : std::uint8_t { none, partial, exact };
ScopeMatch match_scope(const NamespaceScope* home, TokenSpan qualifiers);

class NameIndex {
public:
    // Renames each member that is defined outside its class after that class.
    explicit NameIndex(std::vector<Outline>& outlines);

    // Indexes of outlines, in order.
    const std::vector<std::size_t>& find(Symbol name) const;
    // The same for the members of classes of this name that are defined outside them, which find() omits.
    const std::vector<std::size_t>& members_of(Symbol name) const;
    const NamespaceScope* home(std::size_t index) const { return homes_[index]; }
    // Null for a namespace that the file does not open.
    const NamespaceScope* find_namespace(const NamespaceScope* from, TokenSpan name) const;
    // Those that the code's using-directives and namespace aliases name.
    std::vector<const NamespaceScope*> namespaces_named_in(TokenSpan code, const NamespaceScope* from) const;
    // Whether the name could be found with no qualifier, in that code and with its own using-directives.
    bool is_visible(std::size_t index, const NamespaceScope* from, TokenSpan code) const;

private:
    // An alias, or with no name a using-directive or an inline namespace.
    struct Link {
        Symbol from = 0;  // a namespace's key
        Symbol name = 0;
        const NamespaceScope* to = nullptr;
    };

    const NamespaceScope* find_within(const NamespaceScope* scope, TokenSpan name) const;
    const NamespaceScope* settle_home(Outline& outline, const std::vector<Outline>& outlines) const;

    std::unordered_map<Symbol, std::vector<std::size_t>> by_name_;
    std::unordered_map<Symbol, std::vector<std::size_t>> by_class_;
    std::vector<const NamespaceScope*> homes_;
    std::vector<const NamespaceScope*> namespaces_;
    std::vector<Link> links_;
    std::unordered_set<Symbol> used_;  // the keys of those that a directive names
};

}  // namespace warptune
