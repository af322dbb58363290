// Floats are never known, since two copies of an expression need not round alike.
#include "tuner/transforms/wide/rehearsal.hpp"

#include <algorithm>

#include "core/text.hpp"
#include "tuner/loops/body.hpp"
#include "tuner/syntax/counted_loop.hpp"
#include "tuner/syntax/polynomial.hpp"

namespace warptune {
namespace {

class Rehearser {
    using Node = syntax::Node;
    using Kind = Node::Kind;
    using Form = Node::Form;
    using Sort = syntax::Type::Kind;
    using Steps = std::vector<RehearsalStep>;

public:
    Rehearser(const KnownKernel& kernel, const syntax::Variables& variables)
        : kernel_(kernel), variables_(variables), tree_(variables.tree()), tokens_(variables.tokens()) {}

    Rehearsal run() {
        made_.why_not = why_not();
        if (!made_.why_not.empty()) return made_;
        find_grid_loop();
        for (const auto& [at, variable] : variables_.all())
            if (could_be_known(variable)) made_.known.insert(&variable);
        for (std::size_t before = syntax::none;
             std::exchange(before, made_.known.size()) != made_.known.size();) {
            made_.steps.clear();
            made_.sites.clear();
            is_ahead_ = is_over_ = false;
            for (const Node& child : variables_.function().body.children) add(child, made_.steps);
        }
        return std::move(made_);
    }

private:
    const syntax::Type& type_of(const Node& node) const { return tree_.type_of(node); }
    bool is(const Node& node, Sort sort) const { return type_of(node).kind == sort; }

    std::string why_not() const {
        if (!kernel_.facts.calls.empty()) return "it calls " + *kernel_.facts.calls.begin();
        if (!tree_.array_parameters.empty()) return "a parameter's type is a typedef of an array";
        for (const Declaration& declaration : kernel_.unit().declarations())
            for (const Token* token : declaration.is_library ? TokenSpan() : declaration.expanded)
                if (token->text().ends_with("trap") ||
                    token->text().find("trap;") != std::string_view::npos ||
                    token->text() == "__builtin_unreachable")
                    return "a thread may end in a trap (" + token->place.text() + ")";
        std::string why;
        syntax::walk(variables_.function().body, [&](const Node& node) {
            if (node.kind == Kind::opaque || node.kind == Kind::lambda || node.form == Form::jumps)
                why = "its body has a goto, a lambda, or code that the syntax tree does not show";
        });
        return why;
    }

    void find_grid_loop() {
        const std::vector<Node>& statements = variables_.function().body.children;
        if (std::ranges::count_if(statements, &Node::is_loop) != 1) return;
        const auto loop = syntax::counted_loop(variables_, *std::ranges::find_if(statements, &Node::is_loop));
        if (!loop || !loop->step) return;
        const syntax::Polynomial step = syntax::polynomial(variables_, *loop->step);
        for (const char* name : {"gridDim.x", "gridDim.y", "gridDim.z"})
            if (step.has(syntax::built_in_atom(name))) grid_loop_ = loop->loop;
        made_.needs_one_pass = grid_loop_ != nullptr;
    }

    bool could_be_known(const syntax::Variable& variable) const {
        const Node& declared = *variable.declaration;
        const syntax::Type& type = type_of(declared);
        if (declared.is_static) return type.is_const && is_integer(type);
        return !variable.escapes && !type.is_volatile && type.number != syntax::Type::Number::floating &&
               (is(declared, Sort::number) || is(declared, Sort::pointer) ||
                (is(declared, Sort::record) && type.is_pod));
    }

    static bool is_arithmetic_function(const std::string& name) {
        static const auto names = words_of(
            "min max umin umax llmin llmax ullmin ullmax abs __mul24 __umul24 "
            "make_int2 make_int3 make_uint2 make_uint3");
        return std::ranges::find(names, name) != names.end();
    }

    // It computes integers from its arguments and the built-ins, and touches no memory.
    bool is_pure(std::size_t function, int depth) const {
        constexpr int deepest_call = 8;
        const syntax::Function& helper = tree_.functions[function];
        const auto is_changeable = [&](const Node& parameter) {
            return is(parameter, Sort::reference) && !tree_.types[type_of(parameter).element].is_const;
        };
        if (depth > deepest_call || tree_.types[helper.result].kind == Sort::reference ||
            std::ranges::any_of(helper.parameters, is_changeable))
            return false;
        return is_pure(helper.body, syntax::Variables(kernel_.unit(), tree_, helper), depth);
    }

    bool is_pure(const Node& node, const syntax::Variables& own, int depth) const {
        const auto are_all_pure = [&] {
            return std::ranges::all_of(node.children,
                                       [&](const Node& child) { return is_pure(child, own, depth); });
        };
        if (node.kind == Kind::returns) return are_all_pure();
        if (node.kind == Kind::statement)
            return (node.form == Form::block || node.form == Form::declarations ||
                    node.form == Form::branch) &&
                   are_all_pure();
        const bool is_helper = depth > 0;
        const syntax::Type& type = type_of(node);
        if (type.is_volatile || type.number == syntax::Type::Number::floating) return false;
        if (!own.built_in(node).empty()) return true;
        // The tree does not show the N of `f<N>(i)`, `Table<N>::size` or `(decltype(N))i`.
        const bool hides_names = node.kind == Kind::call || node.kind == Kind::cast ||
                                 (node.kind == Kind::name && !own.find(node));
        const std::size_t shown_at = node.children.empty() ? node.end : node.children.front().begin;
        if (hides_names && !is_helper && !names_only_known({.begin = node.begin, .end = shown_at}))
            return false;
        switch (node.kind) {
            case Kind::inert: return is_helper || names_only_known(node);
            case Kind::variable: return !node.is_static && are_all_pure();
            case Kind::name:
                if (const syntax::Variable* variable = own.find(node))
                    return is_helper || made_.known.contains(variable);
                return node.has_value || is_constant_symbol(node);
            case Kind::member:
                return node.children.size() == 1 && is(node.children[0], Sort::record) &&
                       !type_of(node.children[0]).is_union && is_held(node) && are_all_pure();
            case Kind::subscript:
                return is(syntax::stripped(node.children[0]), Sort::array) && is_steady(node.children[1]) &&
                       are_all_pure();
            case Kind::unary:
                if (node.text == "&") return is_pure_address(syntax::stripped(node.children[0]), own, depth);
                return node.text != "*" && (is_helper || !is_increment(node)) && are_all_pure();
            case Kind::binary:
                if (node.text == "," || node.text == ".*" || node.text == "->*") return false;
                return (is_helper || !is_assignment(node)) && !(is_ahead_ && may_divide_by_zero(node)) &&
                       are_all_pure();
            case Kind::call:
                if (node.has_object) return false;
                return (node.target == syntax::none ? is_arithmetic_function(node.text)
                                                    : is_pure(node.target, depth + 1)) &&
                       are_all_pure();
            case Kind::copy: return node.children.size() == 1 && are_all_pure();
            case Kind::conditional:
            case Kind::parentheses:
            case Kind::implicit:
            case Kind::cast: return are_all_pure();
            default: return false;
        }
    }

    bool is_pure_address(const Node& element, const syntax::Variables& own, int depth) const {
        return element.kind == Kind::subscript && is_pure(element.children[0], own, depth) &&
               is_pure(element.children[1], own, depth);
    }

    // A member that is a reference names other memory.
    bool is_held(const Node& member) const {
        const std::vector<syntax::Field>& fields = tree_.types[member.target].fields;
        const auto field = std::ranges::find(fields, member.text, &syntax::Field::name);
        return field != fields.end() && tree_.types[field->type].kind != Sort::reference;
    }

    // An index into a parameter's array, which is in range wherever it is evaluated.
    static bool is_steady(const Node& index) { return syntax::stripped(index).has_value; }

    static bool may_divide_by_zero(const Node& node) {
        const Node& divisor = syntax::stripped(node.children[1]);
        return (node.text.starts_with('/') || node.text.starts_with('%')) &&
               !(divisor.has_value && divisor.value > 0);
    }

    bool is_constant_symbol(const Node& name) const {
        const auto is_symbol = [&](const Buffer& buffer) {
            return buffer.place == Buffer::Place::symbol &&
                   (buffer.name == name.text || buffer.name.ends_with("::" + name.text));
        };
        const std::vector<Buffer>& buffers = kernel_.call.buffers;
        return !is(name, Sort::pointer) && std::ranges::count_if(buffers, is_symbol) == 1 &&
               std::ranges::find_if(buffers, is_symbol)->read_only;
    }

    // As in sizeof(v), whose v must be declared in the rehearsal too.
    bool names_only_known(const Node& node) const {
        if (node.begin >= node.end || node.end > tokens_.size()) return true;
        return std::ranges::all_of(variables_.all(), [&](const auto& entry) {
            return made_.known.contains(&entry.second) ||
                   !contains_token(variables_.tokens(node), symbol_of(entry.second.declaration->text));
        });
    }

    bool is_known(const Node& expression) const { return is_pure(expression, variables_, 0); }

    // A declaration or an assignment of known variables.
    bool can_keep(const Node& statement) const {
        if (statement.form == Form::declarations)
            return std::ranges::all_of(statement.children, [&](const Node& one) {
                if (one.kind != Kind::variable) return one.kind == Kind::inert && names_only_known(one);
                return made_.known.contains(variables_.find(one)) &&
                       std::ranges::all_of(one.children, [&](const Node& value) { return is_known(value); });
            });
        const Node& change = syntax::stripped(statement);
        if (!is_assignment(change) && !is_increment(change)) return false;
        const Node* changed = &syntax::stripped(change.children[0]);
        while (changed->kind == Kind::member && !changed->children.empty())
            changed = &syntax::stripped(changed->children[0]);
        return made_.known.contains(variables_.find(*changed)) &&
               !(is_assignment(change) && is_ahead_ && may_divide_by_zero(change)) &&
               std::ranges::all_of(change.children, [&](const Node& side) { return is_known(side); });
    }

    void add(const Node& statement, Steps& steps) {
        if (is_over_) return forget_changes(statement);
        const bool is_exit = (statement.kind == Kind::returns && statement.children.empty()) ||
                             statement.form == Form::breaks || statement.form == Form::continues;
        if (is_exit) {
            steps.push_back({.kind = RehearsalStep::Kind::exit});
        } else if (statement.form == Form::block) {
            RehearsalStep block{.kind = RehearsalStep::Kind::block};
            for (const Node& child : statement.children) add(child, block.inner);
            steps.push_back(std::move(block));
        } else if (&statement == grid_loop_) {
            add_first_pass(statement, steps);
        } else if (statement.form == Form::branch && id_at(tokens_, statement.begin) == "if"_id &&
                   is_known(statement.children[0])) {
            add_branch(statement, steps);
        } else if (can_keep(statement) && id_at(tokens_, end_of(statement) - 1) == ";"_id) {
            steps.push_back({.begin = statement.begin, .end = end_of(statement)});
        } else {
            drop(statement, steps);
        }
    }

    static std::size_t end_of(const Node& statement) {
        return statement.end + (statement.form == Form::declarations ? 0 : 1);
    }

    // The braces come back when it is written.
    void add_arm(const Node& arm, Steps& steps) {
        if (arm.form != Form::block) return add(arm, steps);
        for (const Node& child : arm.children) add(child, steps);
    }

    void add_branch(const Node& statement, Steps& steps) {
        const std::size_t open = statement.begin + (id_at(tokens_, statement.begin + 1) == "("_id ? 1 : 2);
        RehearsalStep branch{RehearsalStep::Kind::branch, statement.begin, skip_group(tokens_, open)};
        add_arm(statement.children[1], branch.inner);
        if (statement.children.size() > 2) add_arm(statement.children[2], branch.otherwise);
        steps.push_back(std::move(branch));
    }

    // What follows the loop is not rehearsed, and so a `for`'s step makes no difference.
    void add_first_pass(const Node& loop, Steps& steps) {
        const bool is_for = loop.form == Form::for_loop;
        const Node& condition = loop.children[is_for ? 1 : 0];
        if (!is_known(condition) || id_at(tokens_, condition.end) != (is_for ? ";"_id : ")"_id))
            return drop(loop, steps);
        if (is_for && loop.children[0].kind != Kind::inert) {
            RehearsalStep scope{.kind = RehearsalStep::Kind::block};
            add(loop.children[0], scope.inner);
            steps.push_back(std::move(scope));
        }
        RehearsalStep branch{.kind = RehearsalStep::Kind::branch,
                             .begin = condition.begin,
                             .end = condition.end,
                             .is_loop = true};
        add_arm(loop.children.back(), branch.inner);
        (is_for && loop.children[0].kind != Kind::inert ? steps.back().inner : steps)
            .push_back(std::move(branch));
        is_over_ = true;
    }

    void drop(const Node& statement, Steps& steps) {
        forget_changes(statement);
        // A type or an enumerator that the rehearsal lacks could be taken for another of its name.
        syntax::walk(statement, [&](const Node& node) {
            is_over_ |= node.form == Form::declarations &&
                        std::ranges::count(node.children, Kind::inert, &Node::kind) > 0;
        });
        if (is_over_) return;
        std::vector<const Node*> path;
        find_sites(statement, !is_ahead_, path, steps);
        is_ahead_ |= loops::may_leave(statement);
    }

    void forget_changes(const Node& statement) {
        std::set<const Node*> nodes;
        syntax::walk(statement, [&](const Node& node) { nodes.insert(&node); });
        std::erase_if(made_.known, [&](const syntax::Variable* variable) {
            return nodes.contains(variable->declaration) ||
                   std::ranges::any_of(variable->changes,
                                       [&](const Node* one) { return nodes.contains(one); });
        });
    }

    static bool always_evaluates(const Node& parent, const Node& child) {
        const bool is_first = &child == &parent.children.front();
        if (parent.kind == Kind::statement)
            return parent.form == Form::declarations || (parent.form == Form::branch && is_first);
        const bool chooses = parent.kind == Kind::conditional || parent.text == "&&" || parent.text == "||";
        return parent.kind != Kind::other && (!chooses || is_first);
    }

    std::optional<ElementSite> site_at(const Node& node) const {
        const bool is_ldg = node.kind == Kind::call && node.text == "__ldg" && node.target == syntax::none &&
                            node.name_at == node.begin;
        const bool is_indexed = node.kind == Kind::subscript &&
                                id_at(tokens_, node.children[0].end) == "["_id &&
                                id_at(tokens_, node.end - 1) == "]"_id;
        if (!is_ldg && !is_indexed && !(node.kind == Kind::unary && node.text == "*")) return std::nullopt;
        const Node& array = node.children[0];
        if (!node.is_written || !array.is_written || !is(syntax::stripped(array), Sort::pointer) ||
            !std::ranges::all_of(node.children, [&](const Node& child) { return is_known(child); }))
            return std::nullopt;
        return ElementSite{&node, &array, is_indexed ? &node.children[1] : nullptr};
    }

    void find_sites(const Node& node, bool is_certain, std::vector<const Node*>& path, Steps& steps) {
        const bool was_ahead = std::exchange(is_ahead_, !is_certain);
        std::optional<ElementSite> site = site_at(node);
        is_ahead_ = was_ahead;
        if (site) {
            site->path = path;
            site->is_certain = is_certain;
            made_.sites.push_back(std::move(*site));
            steps.push_back({.kind = RehearsalStep::Kind::site, .site = &node});
            return;
        }
        path.push_back(&node);
        for (const Node& child : node.children)
            find_sites(child, is_certain && always_evaluates(node, child), path, steps);
        path.pop_back();
    }

    const KnownKernel& kernel_;
    const syntax::Variables& variables_;
    const syntax::Tree& tree_;
    const TokenSpan tokens_;
    Rehearsal made_;
    const Node* grid_loop_ = nullptr;
    bool is_ahead_ = false;  // of a test of data, so the body may never get here
    bool is_over_ = false;
};

}  // namespace

Rehearsal rehearse(const KnownKernel& kernel, const syntax::Variables& variables) {
    return Rehearser(kernel, variables).run();
}

}  // namespace warptune
