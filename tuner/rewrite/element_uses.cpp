#include "tuner/rewrite/element_uses.hpp"

#include <algorithm>
#include <span>

namespace warptune {
namespace {

using syntax::Node;
using Kind = Node::Kind;
using TypeKind = syntax::Type::Kind;
// From a function's body down to a node.
using Path = std::span<const Node* const>;

constexpr int deepest_helper = 4;

Path up(Path path) {
    return path.first(path.size() - 1);
}

bool only_wraps(const Node& node) {
    return node.kind == Kind::implicit || node.kind == Kind::parentheses;
}

// To the outermost node that only wraps the last.
Path with_wrappers(Path path) {
    while (only_wraps(*up(path).back())) path = up(path);
    return path;
}

class UseFinder {
public:
    UseFinder(const Unit& unit, const syntax::Tree& tree, const syntax::Function& function, int depth)
        : unit_(unit), tree_(tree), function_(function), depth_(depth) {}

    std::vector<ElementUse> find(std::string_view name) {
        visit(function_.body, name);
        return std::move(uses_);
    }

private:
    void visit(const Node& node, std::string_view name) {
        path_.push_back(&node);
        if (node.kind == Kind::name && node.text == name) uses_.push_back({&node, element_at(path_)});
        for (const Node& child : node.children) visit(child, name);
        path_.pop_back();
    }

    const Node* element_at(Path path) const {
        while (tree_.type_of(*path.back()).kind == TypeKind::array) {
            path = with_wrappers(path);
            const Node& parent = *up(path).back();
            if (parent.kind != Kind::subscript || path.back() != &parent.children.front()) return nullptr;
            path = up(path);
        }
        return is_confined(path) ? path.back() : nullptr;
    }

    // What the compiler adds to an lvalue that a reference is bound to looks like a read.
    bool is_read(Path path) const {
        const syntax::Type& type = tree_.type_of(*path.back());
        if ((type.kind != TypeKind::number && type.kind != TypeKind::pointer) || type.is_const ||
            type.is_volatile)
            return false;
        const Node& user = *up(with_wrappers(path)).back();
        if (user.kind == Kind::returns) return tree_.types[function_.result].kind != TypeKind::reference;
        return user.kind != Kind::variable || tree_.type_of(user).kind != TypeKind::reference;
    }

    bool is_confined_in_call(Path path) const {
        const Node& call = *up(path).back();
        if (!path.back()->is_bound) return false;
        if (call.target == syntax::none) {
            const std::string_view name = call.text;
            return name.starts_with("std::") &&
                   (name.ends_with("::min") || name.ends_with("::max") || name.ends_with("::swap")) &&
                   is_confined(up(path));
        }
        const syntax::Function& helper = tree_.functions[call.target];
        const auto index = static_cast<std::size_t>(path.back() - call.children.data()) - call.has_object;
        if (depth_ == deepest_helper || index >= helper.parameters.size()) return false;
        const Node& parameter = helper.parameters[index];
        const std::vector<ElementUse> uses = UseFinder(unit_, tree_, helper, depth_ + 1).find(parameter.text);
        return std::ranges::all_of(uses, [](const ElementUse& use) { return use.element != nullptr; }) &&
               !unseen_use(unit_.declarations()[helper.declaration].expanded, parameter, uses);
    }

    static bool is_target_of_atomic(Path address) {
        address = with_wrappers(address);
        const Node& call = *up(address).back();
        return call.kind == Kind::call && call.target == syntax::none && call.text.starts_with("atomic") &&
               address.back() == &call.children.front();
    }

    // Whether the lvalue at the path's end is only read or changed.
    bool is_confined(Path path) const {
        const Node& node = *path.back();
        const Node& parent = *up(path).back();
        const bool is_first = &node == &parent.children.front();
        if (tree_.type_of(node).kind == TypeKind::array) return false;
        switch (parent.kind) {
            case Kind::statement: return true;
            case Kind::implicit: return is_read(up(path)) || is_confined(up(path));
            case Kind::parentheses:
            case Kind::member:
            case Kind::conditional: return is_confined(up(path));
            case Kind::copy: return &node == &parent.children.back() || is_confined(up(path));
            case Kind::binary:
                if (parent.text == ",") return is_first || is_confined(up(path));
                return is_first && is_assignment(parent) && is_confined(up(path));
            case Kind::unary:
                if (is_increment(parent)) return parent.begin == node.begin || is_confined(up(path));
                return parent.text == "&" && is_target_of_atomic(up(path));
            case Kind::call: return is_confined_in_call(path);
            default: return false;
        }
    }

    const Unit& unit_;
    const syntax::Tree& tree_;
    const syntax::Function& function_;
    int depth_;
    std::vector<const Node*> path_;
    std::vector<ElementUse> uses_;
};

}  // namespace

std::vector<ElementUse> find_element_uses(const Unit& unit, const syntax::Tree& tree,
                                          const syntax::Function& function, std::string_view array) {
    return UseFinder(unit, tree, function, 0).find(array);
}

const Token* unseen_use(TokenSpan code, const Node& variable, const std::vector<ElementUse>& uses) {
    for (std::size_t at = 0; at < code.size(); at++) {
        const auto is_here = [&](const ElementUse& use) {
            return use.name->name_at == at && use.name->target == variable.name_at;
        };
        if (code[at]->text() == variable.text && at != variable.name_at && !is_member_access(code, at) &&
            std::ranges::none_of(uses, is_here))
            return code[at];
    }
    return nullptr;
}

}  // namespace warptune
