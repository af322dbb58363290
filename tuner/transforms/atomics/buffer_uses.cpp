// Goes up the tree from each mention of the pointer. Whatever is not known to be harmless ends the search.
#include "tuner/transforms/atomics/buffer_uses.hpp"

#include <algorithm>

#include "core/text.hpp"

namespace warptune {
namespace {

class UseFollower {
public:
    explicit UseFollower(const KernelTree& tree) : tree_(tree) {}

    std::optional<std::vector<BufferUse>> follow(const KnownPointer& pointer) {
        const syntax::Variables& variables = tree_.variables();
        const syntax::Node& parameter = variables.function().parameters[pointer.parameter];
        const syntax::Variable* variable = variables.find(parameter);
        const auto is_followed = [&](const syntax::Node* name) {
            return field({0, name}, parameter.text, pointer.code);
        };
        const bool is_known = pointer.is_field ? variable && variable->is_fixed() &&
                                                     pointer.code.starts_with(parameter.text) &&
                                                     std::ranges::all_of(variable->names, is_followed)
                                               : holder({0, &parameter}, syntax::Polynomial{});
        return is_known ? std::optional(std::move(uses_)) : std::nullopt;
    }

private:
    using Offset = std::optional<syntax::Polynomial>;
    using TypeKind = syntax::Type::Kind;

    bool is(const syntax::Node& node, TypeKind kind) const {
        return node.type != syntax::none && tree_.type_of(node).kind == kind;
    }
    std::size_t pointee_bytes(const syntax::Node& pointer) const {
        const std::size_t element = tree_.type_of(pointer).element;
        return element == syntax::none ? 0 : tree_.graph().tree().types[element].size_bytes;
    }

    // `site` is the part of a struct parameter that `path` names.
    bool field(TreeSite site, const std::string& path, const std::string& wanted) {
        if (path == wanted) return pointer(site, syntax::Polynomial{});
        if (!wanted.starts_with(path + ".") && !wanted.starts_with(path + "[")) return true;
        const syntax::Node& above = *tree_.parent(tree_.with_parentheses(*site.node));
        return above.kind == syntax::Node::Kind::member && !tree_.type_of(*site.node).is_union &&
               field(site.at(above), path + "." + above.text, wanted);
    }

    // A variable that holds the pointer, and is at most moved along the buffer.
    bool holder(TreeSite declaration, const Offset& offset) {
        const syntax::Variable* variable = tree_.variables(declaration.activation).find(*declaration.node);
        const auto moves = [&](const syntax::Node* change) {
            return change->text != "=" && tree_.is_dropped(declaration.at(*change));
        };
        if (!variable || !is(*declaration.node, TypeKind::pointer) || variable->escapes ||
            !std::ranges::all_of(variable->changes, moves))
            return false;
        return std::ranges::all_of(variable->names, [&](const syntax::Node* name) {
            return std::ranges::count(variable->changes, tree_.parent(*name)) > 0 ||
                   pointer(declaration.at(*name), variable->is_fixed() ? offset : std::nullopt);
        });
    }

    Offset moved(const Offset& offset, TreeSite index, std::int64_t stride_bytes) const {
        if (!offset || index.activation != 0) return std::nullopt;
        return *offset + polynomial(tree_.variables(), *index.node) * syntax::Polynomial::of(stride_bytes);
    }

    // An offset that goes into a variable is known only while the variables that it is made of stay the same.
    Offset lasting(const Offset& offset, TreeSite declaration) const {
        if (!offset || declaration.activation != 0) return offset;
        const syntax::Variable* variable = tree_.variables().find(*declaration.node);
        const auto lasts = [&](const syntax::Atom& atom) {
            return atom.kind != syntax::Atom::Kind::variable ||
                   syntax::lasts(tree_.variables(), syntax::Polynomial::of(atom), *variable,
                                 declaration.node->children[0]);
        };
        return variable && offset->all_atoms(lasts) ? offset : std::nullopt;
    }

    // The parameter of a helper that the argument is for.
    std::optional<TreeSite> parameter_for(TreeSite argument, const syntax::Node& call) const {
        const auto& activations = tree_.graph().activations();
        for (const std::size_t callee : activations[argument.activation].callees) {
            const std::vector<syntax::Node>& parameters = activations[callee].function->parameters;
            const auto position = static_cast<std::size_t>(argument.node - call.children.data());
            if (activations[callee].call == &call && position >= call.has_object &&
                parameters.size() + call.has_object == call.children.size())
                return TreeSite{callee, &parameters[position - call.has_object]};
        }
        return std::nullopt;
    }

    // `site` is an address in the buffer.
    bool pointer(TreeSite site, const Offset& offset) {
        const syntax::Node& node = *site.node;
        const syntax::Node& above = *tree_.parent(node);
        const TreeSite up = site.at(above);
        const std::size_t size_bytes = pointee_bytes(node);
        const auto stride_bytes = static_cast<std::int64_t>(size_bytes);
        const auto other = [&] { return site.at(above.children[&node == above.children.data() ? 1 : 0]); };
        switch (above.kind) {
            case syntax::Node::Kind::parentheses:
            case syntax::Node::Kind::implicit:
            case syntax::Node::Kind::cast:
                return is(above, TypeKind::pointer) ? pointer(up, offset)
                                                    : tree_.type_of(above).spelling == "bool";
            case syntax::Node::Kind::subscript:
                return element(up, moved(offset, other(), stride_bytes), size_bytes);
            case syntax::Node::Kind::member: return element(up, offset, size_bytes);
            case syntax::Node::Kind::unary: return above.text == "*" && element(up, offset, size_bytes);
            case syntax::Node::Kind::binary:
                if (above.text == "==" || above.text == "!=") return true;
                return (above.text == "+" || above.text == "-") && is(above, TypeKind::pointer) &&
                       pointer(up, moved(offset, other(), above.text == "+" ? stride_bytes : -stride_bytes));
            case syntax::Node::Kind::variable: return holder(up, lasting(offset, up));
            case syntax::Node::Kind::call: return handed(site, above, {up, offset, size_bytes});
            default: return false;
        }
    }

    bool handed(TreeSite address, const syntax::Node& call, BufferUse use) {
        if (const std::optional<TreeSite> parameter = parameter_for(address, call))
            return holder(*parameter, use.offset_bytes);
        static const auto plain = words_of("__ldg __ldca __ldcg __ldcs __ldlu __stcg __stcs __stwb __stwt");
        const std::string name = library_function(call);
        if (address.node != call.children.data() ||
            (!name.starts_with("atomic") && std::ranges::count(plain, name) == 0))
            return false;
        use.atomic = atomic_call(tree_, use.site);
        uses_.push_back(std::move(use));
        return true;
    }

    bool reference(TreeSite declaration, const Offset& offset, std::size_t size_bytes) {
        const syntax::Variables& variables = tree_.variables(declaration.activation);
        const syntax::Variable* variable = variables.find(*declaration.node);
        bool is_shown = variable != nullptr;
        walk(variables.function().body,
             [&](const syntax::Node& node) { is_shown &= node.kind != syntax::Node::Kind::opaque; });
        return is_shown && std::ranges::all_of(variable->names, [&](const syntax::Node* name) {
                   return element(declaration.at(*name), offset, size_bytes, false);
               });
    }

    // `site` names those bytes, or a part of them.
    bool element(TreeSite site, const Offset& offset, std::size_t size_bytes, bool is_indexed = true) {
        const syntax::Node& node = *site.node;
        const syntax::Node& above = *tree_.parent(node);
        const TreeSite up = site.at(above);
        const bool is_whole = is_indexed && tree_.type_of(node).size_bytes == size_bytes;
        if (above.kind == syntax::Node::Kind::parentheses ||
            (above.kind == syntax::Node::Kind::member && is(node, TypeKind::record)))
            return element(up, offset, size_bytes, is_indexed);
        if (above.kind == syntax::Node::Kind::unary && above.text == "&")
            return pointer(up, is_whole ? offset : std::nullopt);
        if (is(node, TypeKind::array)) {
            const syntax::Node* indexed =
                above.kind == syntax::Node::Kind::implicit ? tree_.parent(above) : nullptr;
            return indexed && indexed->kind == syntax::Node::Kind::subscript &&
                   element(site.at(*indexed), offset, size_bytes, false);
        }
        if (above.kind == syntax::Node::Kind::variable && is(above, TypeKind::reference))
            return reference(up, lasting(offset, up), size_bytes);
        if (const auto parameter =
                above.kind == syntax::Node::Kind::call ? parameter_for(site, above) : std::nullopt)
            return is(*parameter->node, TypeKind::reference) && reference(*parameter, offset, size_bytes);

        uses_.push_back({site, offset, size_bytes});
        // Where the compiler only adds qualifiers, nothing is read yet.
        if (above.kind == syntax::Node::Kind::implicit && !adds_qualifiers(tree_.graph().tree(), above) &&
            !is(above, TypeKind::record))
            return true;
        // These may name the element again.
        const bool is_target = &node == above.children.data();
        if (above.kind == syntax::Node::Kind::implicit || (is_assignment(above) && is_target) ||
            is_increment(above))
            return tree_.is_dropped(up) || element(up, offset, size_bytes, false);
        if (above.kind == syntax::Node::Kind::copy)
            return !is_target || above.children.size() == 1 || tree_.is_dropped(up) ||
                   element(up, offset, size_bytes, false);
        return above.kind == syntax::Node::Kind::call && is_of_numbers(up);
    }

    // A member or an operator of __half or its kin, which keeps to its operands.
    bool is_of_numbers(TreeSite call) const {
        const syntax::Node& node = *call.node;
        const bool is_half = node.text.starts_with("__half") || node.text.starts_with("__nv_bfloat") ||
                             node.text.starts_with("operator") || node.text.starts_with("__h");
        const bool may_name_operand =
            node.text.ends_with('=') || node.text.ends_with("++") || node.text.ends_with("--");
        return node.target == syntax::none && is_half && (!may_name_operand || tree_.is_dropped(call));
    }

    const KernelTree& tree_;
    std::vector<BufferUse> uses_;
};

}  // namespace

std::optional<std::vector<BufferUse>> buffer_uses(const KernelTree& tree, const KnownPointer& pointer) {
    return UseFollower(tree).follow(pointer);
}

bool only_accumulate(const std::vector<BufferUse>& uses) {
    return std::ranges::all_of(uses, [&](const BufferUse& use) {
        return use.atomic && !use.atomic->is_result_used &&
               use.atomic->family() == uses[0].atomic->family() && use.atomic->type == uses[0].atomic->type;
    });
}

}  // namespace warptune
