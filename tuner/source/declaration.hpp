// A declaration that was kept, as tokens.
#pragma once

#include "tuner/source/macro.hpp"
#include "tuner/source/outline.hpp"

namespace warptune {

struct Declaration {
    DeclarationKind kind = DeclarationKind::other;
    const NamespaceScope* scope = nullptr;  // the namespace that it is written in
    const NamespaceScope* home = nullptr;   // that of its names, which differs for `void dsp::clear() {}`
    Tokens names;  // a member that is defined outside its class goes by the class's name

    // Both can be printed, with comments and layout. Tokens that no macro made are the same objects in both.
    Tokens written;
    Tokens expanded;
    std::vector<const Macro*> macros;  // all that `written` needs

    std::vector<std::size_t> needs;  // the unit's declarations that it may refer to, by index
    // The file's namespaces that its using-directives and aliases name. They must be declared before it.
    std::vector<const NamespaceScope*> targets;
    Symbol parameter_types = 0;  // the hash of a function's, unless it is a member or an operator
    Symbol hash = 0;             // of the expanded code
    int pack = 0;                // the #pragma pack in force
    bool is_operator = false;
    bool is_library = false;         // from access.cuh
    bool found_by_argument = false;  // called from outside its namespace with no qualifier
};

}  // namespace warptune
