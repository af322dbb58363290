#include "tuner/syntax/plain_list.hpp"

#include <algorithm>

namespace warptune::syntax {
namespace {

// A number, a pointer, or an array of them.
bool is_flat(const Tree& tree, std::size_t index) {
    const Type& type = tree.types[index];
    if (type.kind == Type::Kind::array) return is_flat(tree, type.element);
    return type.kind == Type::Kind::number || type.kind == Type::Kind::pointer;
}

bool is_flat_value(const Tree& tree, const Node& given) {
    const bool is_null = given.kind == Node::Kind::inert && tree.type_of(given).kind == Type::Kind::other;
    return is_null || is_flat(tree, given.type);
}

// Whether it is all of that member, as it is or as another kind of number.
bool fills(const Tree& tree, const Node& given, std::size_t member) {
    const Type& type = tree.types[member];
    if (!is_flat(tree, member)) return type.is_pod && type.bare == tree.type_of(given).bare;
    return is_flat_value(tree, given) && (type.kind != Type::Kind::array || given.kind == Node::Kind::list);
}

}  // namespace

bool is_plain_list(const Tree& tree, const Node& list) {
    const Type& type = tree.type_of(list);
    const std::vector<Node>& given = list.children;
    const bool gives_flat_values =
        std::ranges::all_of(given, [&](const Node& one) { return is_flat_value(tree, one); });
    if (is_flat(tree, list.type)) return gives_flat_values;
    if (type.kind == Type::Kind::array)
        return tree.types[type.element].is_pod &&
               std::ranges::all_of(given, [&](const Node& one) { return fills(tree, one, type.element); });
    if (given.empty()) return type.is_pod;
    if (given.size() == 1 && fills(tree, given[0], list.type)) return true;
    if (type.has_base) return false;
    if (type.is_pod &&
        std::ranges::all_of(type.fields, [&](const Field& one) { return is_flat(tree, one.type); }))
        return gives_flat_values;
    // What is left out of plain data becomes 0.
    if (given.size() > type.fields.size() || (given.size() < type.fields.size() && !type.is_pod))
        return false;
    for (std::size_t k = 0; k < given.size(); k++)
        if (!fills(tree, given[k], type.fields[k].type)) return false;
    return true;
}

}  // namespace warptune::syntax
