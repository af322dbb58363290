// Prints a kernel's body and its helpers with edits made to them.
#pragma once

#include "tuner/rewrite/call_graph.hpp"

namespace warptune {

// A value that the body gets as a parameter, and hands on to the helpers whose edits need it.
struct Handed {
    std::string name;
    std::string type;
    std::string value;  // in the kernel
};

// Those tokens of the declaration. Macros stay unexpanded unless an edit lies in one. Of two edits of the
// same tokens, the earlier goes outside.
void add_edited(Listing& out, const Declaration& declaration, std::size_t begin, std::size_t end,
                std::vector<CodeEdit> edits, std::string_view lead);

struct EditedHelpers {
    std::vector<CodeEdit> body_edits;       // with those that make the body call the copies
    std::map<std::size_t, Listing> copies;  // by the declaration that they follow
};

// A helper is copied for each set of edits that its activations have, so no other caller sees them.
EditedHelpers copy_helpers(const Unit& unit, const CallGraph& graph, const std::vector<CodeEdit>& edits,
                           const std::vector<Handed>& handed);

}  // namespace warptune
