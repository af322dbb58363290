// The shape of a loop that counts: `for (int i = first; i < bound; i += step)`, in its usual spellings.
#pragma once

#include <optional>

#include "tuner/syntax/variables.hpp"

namespace warptune::syntax {

// The counter is an integer that nothing in the loop changes but the step. Nothing is promised of the other
// parts: the bound and the step may vary, the counter may wrap, and the body may leave.
struct CountedLoop {
    const Node* loop = nullptr;
    const Variable* counter = nullptr;
    const Node* first = nullptr;  // null where the head does not set the counter, as in a `while`
    const Node* condition = nullptr;
    std::string comparison;         // as if the counter stood on the left: "<", "<=", ">", ">=" or "!="
    const Node* bound = nullptr;    // its type is the one that they are compared in
    const Node* advance = nullptr;  // `i += step`; of a `while`, its body's last statement
    const Node* step = nullptr;     // null for 1
    bool counts_down = false;       // the step is subtracted
    const Node* body = nullptr;
};

// A `for`, whose head sets and steps nothing else, or a `while` with no `continue`.
std::optional<CountedLoop> counted_loop(const Variables& variables, const Node& loop);

// Whether a statement in the loop's body has that form, `breaks` or `continues`, and is this loop's own.
bool has_own_jump(const Node& body, Node::Form form);

}  // namespace warptune::syntax
