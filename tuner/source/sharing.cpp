#include "tuner/source/sharing.hpp"

#include <algorithm>
#include <unordered_map>

#include "tuner/source/later_overloads.hpp"

namespace warptune {
namespace {

// Calls `visit(key, name)` for each name. A declaration that has none goes by its code.
template <class Visit>
void for_each_key(const Declaration& declaration, Visit visit) {
    if (declaration.names.empty()) visit(join_symbols(key_of(declaration.home), declaration.hash), 0);
    for (const Token* name : declaration.names)
        visit(join_symbols(key_of(declaration.home), name->id), name->id);
}

}  // namespace

Sharing::Sharing(const std::vector<NamedUnit>& units) {
    mark_differences(units);
    mark_library_differences(units);
    // What is shared stands before the kernel, which would then see them.
    for (const NamedUnit& named : units)
        for (const Declaration* later : later_overloads(named.unit)) mark(*later);
    for (const NamedUnit& named : units) own_.insert(join_symbols(0, symbol_of(named.name)));
    for (bool grew = true; std::exchange(grew, false);) {
        for (const NamedUnit& named : units) {
            const std::vector<Declaration>& all = named.unit.declarations();
            for (const Declaration& declaration : all) {
                const bool own =
                    declaration.kind == DeclarationKind::kernel ||
                    declaration.kind == DeclarationKind::directive || is_own(declaration) ||
                    std::ranges::any_of(declaration.needs, [&](std::size_t k) { return is_own(all[k]); });
                if (own && mark(declaration)) grew = true;
            }
        }
    }
}

Sharing::Sharing(const Unit& unit, const std::function<bool(const Declaration&)>& picks) {
    for (const Declaration& declaration : unit.declarations())
        if (picks(declaration)) mark(declaration);
}

bool Sharing::is_own(const Declaration& declaration) const {
    bool own = false;
    for_each_key(declaration, [&](Symbol key, Symbol /*name*/) { own = own || own_.contains(key); });
    return own;
}

bool Sharing::mark(const Declaration& declaration) {
    const std::size_t before = own_.size();
    for_each_key(declaration, [&](Symbol key, Symbol /*name*/) { own_.insert(key); });
    return own_.size() > before;
}

// A name that one unit declares and another only uses, such as an overload of min, must not reach the other.
void Sharing::mark_differences(const std::vector<NamedUnit>& units) {
    struct Meanings {
        Symbol name = 0;
        std::vector<Symbol> by_unit;  // a hash of the name's declarations; 0 for none
    };
    std::unordered_map<Symbol, Meanings> keys;
    for (std::size_t unit = 0; unit < units.size(); unit++) {
        for (const Declaration& declaration : units[unit].unit.declarations()) {
            if (declaration.is_library) continue;
            for_each_key(declaration, [&](Symbol key, Symbol name) {
                Meanings& meanings = keys[key];
                meanings.name = name;
                meanings.by_unit.resize(units.size());
                meanings.by_unit[unit] = join_symbols(meanings.by_unit[unit], declaration.hash);
            });
        }
    }
    for (const auto& [key, meanings] : keys) {
        const Symbol one = std::ranges::max(meanings.by_unit);
        for (std::size_t unit = 0; unit < units.size(); unit++) {
            const Symbol meaning = meanings.by_unit[unit];
            if (meaning != one && (meaning != 0 || units[unit].unit.data().mentioned.contains(meanings.name)))
                own_.insert(key);
        }
    }
}

// Units take different parts of access.cuh, which can stand together unless one part has two forms.
void Sharing::mark_library_differences(const std::vector<NamedUnit>& units) {
    std::unordered_map<Symbol, Symbol> hash_by_place;
    for (const NamedUnit& named : units) {
        for (const Declaration& declaration : named.unit.declarations()) {
            if (!declaration.is_library || declaration.names.empty()) continue;
            const Symbol place = join_symbols(declaration.names[0]->id, declaration.written[0]->place.line);
            if (hash_by_place.try_emplace(place, declaration.hash).first->second != declaration.hash)
                mark(declaration);
        }
    }
}

}  // namespace warptune
