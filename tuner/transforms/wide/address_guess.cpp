#include "tuner/transforms/wide/address_guess.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/arguments.hpp"

namespace warptune {
namespace {

// Takes min, max, ?: and remainders for the operand that moves, as they are away from the edges.
class AddressGuesser {
    using Node = syntax::Node;
    using Kind = Node::Kind;
    using Polynomial = syntax::Polynomial;

public:
    AddressGuesser(const KnownKernel& kernel, const syntax::Variables& variables, std::size_t axis)
        : kernel_(kernel),
          kernel_frame_{variables, {}},
          block_(evaluate(kernel.call.launch, kernel.call.sizes).block),
          axis_(axis),
          thread_(syntax::built_in_atom(fmt::format("threadIdx.{}", "xyz"[axis]))) {}

    std::optional<AddressGuess> guess(const ElementSite& site) {
        const Polynomial array = value(*site.array, kernel_frame_);
        Polynomial address = array;
        if (site.index) address = address + value(*site.index, kernel_frame_) * element_bytes(*site.array);
        const std::optional<Polynomial> slope = address.coefficient(thread_);
        const std::optional<std::int64_t> step_bytes = slope ? slope->constant() : std::nullopt;
        if (!step_bytes || nodes_ > most_nodes) return std::nullopt;
        const Polynomial block =
            Polynomial::of(syntax::built_in_atom(fmt::format("blockIdx.{}", "xyz"[axis_])));
        AddressGuess made{.step_bytes = *step_bytes,
                          .rest = address.without(thread_) -
                                  block * Polynomial::of(*step_bytes) * Polynomial::of(block_[axis_]),
                          .moves_by_index = site.index && !array.has(thread_)};
        if (const auto constant = made.rest.terms.extract(syntax::Monomial{}))
            made.offset_bytes = constant.mapped();
        return made;
    }

private:
    static constexpr int most_nodes = 2000;
    static constexpr std::size_t most_terms = 32;

    struct Frame {
        const syntax::Variables& variables;
        std::map<const syntax::Variable*, Polynomial> arguments;
    };

    const syntax::Tree& tree() const { return kernel_frame_.variables.tree(); }
    bool is_pointer(const Node& node) const {
        return tree().type_of(node).kind == syntax::Type::Kind::pointer;
    }
    Polynomial element_bytes(const Node& pointer) const {
        const std::size_t size_bytes =
            is_pointer(pointer) ? tree().types[tree().type_of(pointer).element].size_bytes : 1;
        return Polynomial::of(static_cast<std::int64_t>(size_bytes));
    }
    static std::string text_of(const Node& node, const Frame& frame) {
        return node.begin < node.end && node.end <= frame.variables.tokens().size()
                   ? spell(frame.variables.tokens(node))
                   : "";
    }
    static Polynomial unknown(const Node& node, const Frame& frame) {
        return Polynomial::of(syntax::Atom{.text = text_of(node, frame)});
    }

    // `field` is the member that is wanted of a struct.
    Polynomial value(const Node& wrapped, const Frame& frame, const std::string& field = "") {
        const Node& node = syntax::stripped(wrapped);
        if (node.has_value) return Polynomial::of(node.value);
        if (++nodes_ > most_nodes) return {};
        if (const std::string name = frame.variables.built_in(node); !name.empty())
            return name.starts_with("blockDim") ? Polynomial::of(block_[name.back() - 'x'])
                                                : Polynomial::of(syntax::built_in_atom(name));
        switch (node.kind) {
            case Kind::name: return variable(node, frame, field);
            case Kind::member:
                if (node.children.empty()) break;
                return is_pointer(node) ? Polynomial{}
                                        : value(node.children[0], frame, "." + node.text + field);
            case Kind::cast:
            case Kind::copy: return value(node.children.back(), frame, field);
            case Kind::conditional: return moving(node, frame, 1);
            case Kind::call: return call(node, frame, field);
            case Kind::binary: return binary(node, frame);
            case Kind::subscript:
                return value(node.children[0], frame) +
                       value(node.children[1], frame) * element_bytes(node.children[0]);
            case Kind::unary:
                if (node.text == "-") return Polynomial{} - value(node.children[0], frame);
                return node.text == "&" ? value(node.children[0], frame) : unknown(node, frame);
            default: break;
        }
        return unknown(node, frame);
    }

    Polynomial parameter(const Node& name, const std::string& field) const {
        if (is_pointer(name)) return {};
        const auto known = std::ranges::find(kernel_.scalars, name.text + field, &KnownScalar::code);
        const bool is_steady = known != kernel_.scalars.end() && !known->varies && !is_float(known->scalar);
        return is_steady ? Polynomial::of(known->value.as_int())
                         : Polynomial::of(syntax::Atom{.text = name.text + field});
    }

    // As if every change before this use were made.
    Polynomial variable(const Node& name, const Frame& frame, const std::string& field) {
        const syntax::Variable* found = frame.variables.find(name);
        if (!found) return unknown(name, frame);
        Polynomial held;
        if (frame.arguments.contains(found))
            held = frame.arguments.at(found);
        else if (found->is_parameter)
            held = parameter(name, field);
        for (const Node& initialiser : found->declaration->children) held = value(initialiser, frame, field);
        for (const Node* change : found->changes) {
            if (change->end > name.begin || !is_assignment(*change) || is_in_loop_head(*change, frame))
                continue;
            if (!field.empty() && !text_of(change->children[0], frame).ends_with(field)) continue;
            const Polynomial given = value(change->children[1], frame);
            if (change->text == "=") held = given;
            if (change->text == "+=") held = held + given * element_bytes(name);
            if (change->text == "-=") held = held - given * element_bytes(name);
            if (change->text == "*=") held = product(held, given, name, frame);
        }
        return held;
    }

    static bool is_in_loop_head(const Node& change, const Frame& frame) {
        return std::ranges::any_of(frame.variables.function().body.children, [&](const Node& statement) {
            return statement.form == Node::Form::for_loop && is_within(change, statement.children[2]);
        });
    }

    Polynomial moving(const Node& node, const Frame& frame, std::size_t first) {
        for (std::size_t k = node.children.size(); k-- > first;)
            if (Polynomial operand = value(node.children[k], frame); operand.has(thread_)) return operand;
        return unknown(node, frame);
    }

    static Polynomial product(const Polynomial& left, const Polynomial& right, const Node& node,
                              const Frame& frame) {
        return left.terms.size() * right.terms.size() > most_terms ? unknown(node, frame) : left * right;
    }

    Polynomial binary(const Node& node, const Frame& frame) {
        const Polynomial left = value(node.children[0], frame);
        const Polynomial right = value(node.children[1], frame);
        const std::int64_t amount = right.constant().value_or(0);
        if (node.text == "+")
            return left * element_bytes(node.children[1]) + right * element_bytes(node.children[0]);
        if (node.text == "-") return left - right * element_bytes(node);
        if (node.text == "*") return product(left, right, node, frame);
        if (node.text == "<<" && amount > 0 && amount < 31) return left * Polynomial::of(1LL << amount);
        if (node.text == "/" && left.constant() && amount > 0)
            return Polynomial::of(*left.constant() / amount);
        constexpr std::int64_t shortest_run = 16;
        const bool has_long_runs = (node.text == "%" && amount % shortest_run == 0) ||
                                   (node.text == "&" && amount % shortest_run == shortest_run - 1);
        return has_long_runs && left.has(thread_) ? left : unknown(node, frame);
    }

    Polynomial call(const Node& node, const Frame& frame, const std::string& field) {
        const std::size_t component =
            field.size() == 2 ? std::string_view("xyz").find(field[1]) : syntax::none;
        if (node.text.starts_with("make_") && component < node.children.size())
            return value(node.children[component], frame);
        if (node.text.ends_with("mul24"))
            return product(value(node.children[0], frame), value(node.children[1], frame), node, frame);
        if (node.target == syntax::none) return moving(node, frame, 0);
        const syntax::Function& helper = tree().functions[node.target];
        const std::vector<Node>& statements = helper.body.children;
        if (statements.empty() || statements.back().kind != Kind::returns ||
            statements.back().children.empty() || helper.parameters.size() != node.children.size())
            return unknown(node, frame);
        const syntax::Variables own(kernel_.unit(), tree(), helper);
        Frame inner{own, {}};
        for (std::size_t k = 0; k < helper.parameters.size(); k++)
            inner.arguments[own.find(helper.parameters[k])] = value(node.children[k], frame);
        const Polynomial result = value(statements.back().children[0], inner, field);
        // The helper's own words would be the same for every call.
        const bool is_plain = result.has(thread_) || !field.empty() || result.constant();
        return is_plain ? result : unknown(node, frame);
    }

    const KnownKernel& kernel_;
    const Frame kernel_frame_;
    const std::array<unsigned, 3> block_;
    const std::size_t axis_;
    const syntax::Atom thread_;
    int nodes_ = 0;
};

}  // namespace

std::optional<AddressGuess> guess_address(const KnownKernel& kernel, const syntax::Variables& variables,
                                          const ElementSite& site, std::size_t axis) {
    return AddressGuesser(kernel, variables, axis).guess(site);
}

}  // namespace warptune
