// The syntax tree of a kernel and of the functions that it calls, as plain data. Templates are instantiated.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

namespace warptune::syntax {

inline constexpr std::size_t none = static_cast<std::size_t>(-1);

struct Field {
    std::string name;
    std::size_t type = none;
    std::size_t offset_bytes = 0;
};

// Types are canonical, and are named by their index in Tree::types.
struct Type {
    enum class Kind { other, number, pointer, reference, array, record };  // an enumeration is a number
    enum class Number { other, boolean, signed_integer, unsigned_integer, floating };

    Kind kind = Kind::other;
    Number number = Number::other;  // as an enumeration's is
    std::string spelling;
    std::size_t bare = none;     // the same without const, volatile and __restrict__
    std::size_t element = none;  // of a pointer, reference or array
    bool is_const = false;
    bool is_volatile = false;
    bool is_pod = false;
    bool is_union = false;
    bool has_base = false;
    std::size_t size_bytes = 0;
    std::vector<Field> fields;  // its own, and not its bases'
};

struct Node {
    enum class Kind {
        other,      // may do anything with its children
        opaque,     // and with every variable that it names, since its children are not shown
        inert,      // does nothing: a literal, sizeof, a typedef
        statement,  // runs its children, and drops their values
        returns,
        variable,  // declares `text`; its child is the initialiser
        name,
        self,         // `this`
        member,       // `text` of its child, or of `this` if it has none
        subscript,    // the built-in one, like the next two
        unary,        // `text` is the operator
        binary,       // likewise
        conditional,  // ?:
        parentheses,
        implicit,  // what the compiler adds: a conversion, the read of a value, a temporary
        cast,
        call,  // `text` is the function's qualified name; the children are the arguments
        copy,  // the compiler's own copy of a struct: to the first of two children, or else to a new one
        list,  // {a, b}, where that only stores them
        lambda,
    };
    // Of a statement. A loop or a branch that declares in its condition, or is a system macro's, is `other`.
    enum class Form {
        other,
        block,
        declarations,
        branch,      // `if`: the condition, and one or two statements
        for_loop,    // always four children, the body last; a part that is left out is inert
        while_loop,  // the condition and the body
        do_loop,     // the body and the condition
        switches,
        label,  // also `case` and `default`
        breaks,
        continues,
        jumps,  // `goto`
    };

    Kind kind = Kind::other;
    Form form = Form::other;
    std::string text;
    std::size_t type = none;
    // Tokens of the function's declaration: all of the node's, and the name of a variable, member or callee.
    std::size_t begin = 0;
    std::size_t end = 0;
    std::size_t name_at = 0;
    // A name's variable, by its `name_at`; a call's function; a member's struct type. Or none.
    std::size_t target = none;
    bool is_written = false;  // its first and last tokens come from no macro of a system header
    bool is_static = false;   // a variable that outlives the call, such as a __shared__ one
    bool is_packed = false;   // a bit field, or a member that may lack its type's alignment
    bool has_object = false;  // a call whose first child is the object
    bool is_bound = false;    // an argument that the callee takes by reference
    bool is_loop = false;
    // An integer that is known: a literal, sizeof, or the name of a constant or of a template's parameter.
    bool has_value = false;
    std::int64_t value = 0;
    std::vector<Node> children;
};

// Constructors, virtual functions and those of system headers are left out.
struct Function {
    std::size_t declaration = 0;  // of the unit
    std::size_t name_at = 0;
    std::size_t result = none;
    std::size_t owner = none;  // the class of a member function
    std::vector<Node> parameters;
    Node body;
};

struct Tree {
    std::vector<Type> types;
    std::vector<Function> functions;  // the kernel is the first
    // Where parameters that are declared as arrays are named, in libclang's text. It shows such a pointer,
    // and what is worked out from it, with the array's type.
    std::vector<std::size_t> array_parameters;

    const Type& type_of(const Node& node) const { return types[node.type]; }
};

// Calls `visit` on the node and on all below it, parents first.
template <class Visit>
void walk(const Node& node, const Visit& visit) {
    visit(node);
    for (const Node& child : node.children) walk(child, visit);
}

inline bool is_assignment(const Node& node) {
    const std::string& sign = node.text;
    return node.kind == Node::Kind::binary && sign.ends_with('=') && sign != "==" && sign != "!=" &&
           sign != "<=" && sign != ">=";
}

inline bool is_increment(const Node& node) {
    return node.kind == Node::Kind::unary && (node.text == "++" || node.text == "--");
}

inline bool is_integer(const Type& type) {
    return type.number == Type::Number::signed_integer || type.number == Type::Number::unsigned_integer;
}

// As in binding a const reference. It looks like a read, but a value that has been read has no qualifiers.
inline bool adds_qualifiers(const Tree& tree, const Node& node) {
    return node.kind == Node::Kind::implicit && node.type != none && tree.type_of(node).bare != node.type;
}

// Without parentheses, and without what the compiler adds.
inline const Node& stripped(const Node& node) {
    const bool only_wraps = node.kind == Node::Kind::implicit || node.kind == Node::Kind::parentheses;
    return only_wraps ? stripped(node.children.front()) : node;
}

}  // namespace warptune::syntax
