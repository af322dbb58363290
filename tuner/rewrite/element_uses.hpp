// Finds where a function uses an array, and whether each use keeps to one element.
#pragma once

#include "tuner/rewrite/call_graph.hpp"

namespace warptune {

struct ElementUse {
    const syntax::Node* name = nullptr;
    // The last subscript, if the element is only read or changed, so that its address shows nowhere. Else
    // null.
    const syntax::Node* element = nullptr;
};

// Of the names with that text in the function that the tree shows.
std::vector<ElementUse> find_element_uses(const Unit& unit, const syntax::Tree& tree,
                                          const syntax::Function& function, std::string_view array);

// The first token with the variable's name that is neither its declaration nor one of the uses, as in sizeof.
const Token* unseen_use(TokenSpan code, const syntax::Node& variable, const std::vector<ElementUse>& uses);

}  // namespace warptune
