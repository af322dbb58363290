// Before the loop, the kernel may only work out values. After it, it may only add its threads' sums to
// memory.
#include "tuner/transforms/grid/grid_loop.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <span>

#include "core/text.hpp"
#include "tuner/source/syntax.hpp"
#include "tuner/syntax/polynomial.hpp"
#include "tuner/transforms/atomics/atomic_call.hpp"

namespace warptune {
namespace {

bool has_node(const syntax::Node& root, const std::function<bool(const syntax::Node&)>& test) {
    return test(root) || std::ranges::any_of(
                             root.children, [&](const syntax::Node& child) { return has_node(child, test); });
}

bool is_named_in(const syntax::Variable& variable, const syntax::Node& part) {
    return std::ranges::any_of(variable.names,
                               [&](const syntax::Node* name) { return is_within(*name, part); });
}

class GridLoopFinder {
public:
    explicit GridLoopFinder(const KernelTree& tree)
        : tree_(tree), variables_(tree.variables()), body_(variables_.function().body) {}

    FoundGridLoop find() {
        const auto loop = std::ranges::find_if(body_.children, &syntax::Node::is_loop);
        if (loop == body_.children.end()) return {.why_not = "its body has no loop at its top level"};
        std::string why_not = read_head(*loop);
        if (!why_not.empty()) return {.why_not = why_not};
        const GridLoop head = grid_;
        why_not = check_opening({body_.children.begin(), loop});
        if (why_not.empty()) why_not = check_bound();
        if (why_not.empty()) why_not = check_closing({loop + 1, body_.children.end()});
        if (why_not.empty()) why_not = check_turns();
        if (why_not.empty()) why_not = why_turns_meet(tree_, grid_);
        if (why_not.empty()) return {grid_};
        const auto may_jump = [](const syntax::Node& node) {
            return node.form == syntax::Node::Form::jumps || node.kind == syntax::Node::Kind::opaque;
        };
        return {has_node(body_, may_jump) ? std::nullopt : std::optional(head), why_not};
    }

private:
    std::string at(const syntax::Node& node, std::string_view text) const {
        return fmt::format("{} ({})", text, tree_.place({0, &node}).text());
    }

    // Where the head does not set the counter, its declaration or one assignment before the loop must.
    const syntax::Node* first_value() const {
        const syntax::CountedLoop& loop = grid_.loop;
        if (loop.first || loop.counter->is_parameter) return loop.first;
        const std::vector<const syntax::Node*>& changes = loop.counter->changes;
        const std::vector<syntax::Node>& initialiser = loop.counter->declaration->children;
        if (changes.size() == 1) return initialiser.empty() ? nullptr : initialiser.data();
        const bool is_set = changes.size() == 2 && initialiser.empty() && changes[0]->text == "=" &&
                            tree_.parent(*changes[0]) == &body_ && changes[0]->end <= loop.loop->begin;
        return is_set ? &changes[0]->children[1] : nullptr;
    }

    std::string read_head(const syntax::Node& node) {
        std::string other_loop =
            at(node, "its loop does not count from the thread's place in steps of the grid");
        const std::optional<syntax::CountedLoop> loop = counted_loop(variables_, node);
        if (!loop || !loop->step || loop->counts_down || !loop->comparison.starts_with('<') ||
            !loop->condition->is_written || !loop->advance->is_written ||
            tree_.type_of(*loop->counter->declaration).size_bytes < 4)
            return other_loop;
        grid_.loop = *loop;
        const syntax::Node* start = first_value();
        const std::optional<LaunchValue> first = start ? position_value(tree_, {0, start}) : std::nullopt;
        const std::optional<LaunchValue> step = position_value(tree_, {0, loop->step});
        if (!first || !step ||
            !find_axis(polynomial(variables_, *start), polynomial(variables_, *loop->step)))
            return other_loop;
        const syntax::Type& type = tree_.type_of(*loop->counter->declaration);
        const std::optional<LaunchValue> known = launch_value(tree_, {0, loop->bound});
        const LaunchValue bound = known.value_or(LaunchValue{Expression(largest_value(type))});
        grid_.is_end_known = known.has_value();
        grid_.has_wide_counter = type.size_bytes > 4;
        grid_.first = first->value;
        grid_.step = step->value;
        grid_.end =
            formula(known && loop->comparison == "<" ? "bound" : "bound + 1", {{"bound", bound.value}});
        for (const LaunchValue* part : {&*first, &*step, &bound})
            std::ranges::copy(part->conditions, std::back_inserter(grid_.conditions));
        return "";
    }

    bool find_axis(const syntax::Polynomial& first, const syntax::Polynomial& step) {
        for (const syntax::Polynomial* sum : {&first, &step})
            for (const auto& [monomial, coefficient] : sum->terms)
                for (const syntax::Atom& atom : monomial)
                    if (atom.kind != syntax::Atom::Kind::built_in && !launch_value(tree_, {0, atom.node}))
                        return false;
        for (grid_.axis = 0; grid_.axis < 3; grid_.axis++) {
            const syntax::Atom blocks = syntax::built_in_atom(fmt::format("gridDim.{}", "xyz"[grid_.axis]));
            const auto per_block =
                first.coefficient(syntax::built_in_atom(fmt::format("blockIdx.{}", "xyz"[grid_.axis])));
            if (!per_block || per_block->terms.empty() || first.has(blocks) ||
                !(*per_block * syntax::Polynomial::of(blocks) == step))
                continue;
            return std::ranges::none_of(step.terms, [](const auto& term) {
                return std::ranges::any_of(term.first, [](const syntax::Atom& atom) {
                    return atom.kind == syntax::Atom::Kind::built_in &&
                           atom.text.find("Idx") != std::string::npos;
                });
            });
        }
        return false;
    }

    // Whether it may be another on another grid. The counter is the same within the loop.
    bool depends_on_grid(const syntax::Node& node) const {
        const TokenSpan code = variables_.tokens(node);
        for (std::size_t k = 0; k < code.size(); k++) {
            const bool is_other_axis = id_at(code, k + 1) == "."_id && k + 2 < code.size() &&
                                       code[k + 2]->text() != std::string(1, "xyz"[grid_.axis]);
            if ((code[k]->id == "blockIdx"_id || code[k]->id == "gridDim"_id) && !is_other_axis) return true;
        }
        return std::ranges::any_of(of_grid_, [&](const syntax::Variable* one) {
            return is_named_in(*one, node) &&
                   !(one == grid_.loop.counter && is_within(node, *grid_.loop.loop));
        });
    }

    // It changes nothing. Reads of what the kernel writes are found with the other uses of those buffers.
    bool is_idle(const syntax::Node& root) const {
        static const auto functions = words_of(
            "min max abs fabs fabsf fmin fminf fmax fmaxf sqrt sqrtf rsqrt rsqrtf exp expf log logf pow powf "
            "sin sinf cos cosf floor floorf ceil ceilf __ldg __float2half __float2half2_rn __half2float");
        return !has_node(root, [&](const syntax::Node& node) {
            const std::string name = library_function(node);
            const bool is_known = name.starts_with("make_") || std::ranges::count(functions, name) > 0;
            return variables_.built_in(node).empty() && !is_built_in_part(node) &&
                   (is_assignment(node) || is_increment(node) || node.kind == syntax::Node::Kind::lambda ||
                    node.kind == syntax::Node::Kind::other ||
                    (node.kind == syntax::Node::Kind::copy && node.children.size() == 2) ||
                    (node.kind == syntax::Node::Kind::call && !is_known));
        });
    }

    bool is_built_in_part(const syntax::Node& node) const {
        const syntax::Node* above = tree_.parent(node);
        return above && (!variables_.built_in(*above).empty() || is_built_in_part(*above));
    }

    bool sets(const syntax::Variable* variable, const syntax::Node& value) {
        if (!variable || !is_idle(value)) return false;
        if (!depends_on_grid(value)) return true;
        of_grid_.insert(variable);
        return position_value(tree_, {0, &value}).has_value();
    }

    // `if (first >= bound) return;` ends only threads that have no turn.
    bool is_loops_test(const syntax::Node& condition) const {
        const syntax::Node& test = stripped(condition);
        if (test.kind != syntax::Node::Kind::binary || test.text != ">=") return false;
        const std::optional<LaunchValue> left = position_value(tree_, {0, test.children.data()});
        const std::optional<LaunchValue> right = launch_value(tree_, {0, &test.children[1]});
        const bool is_counter = !grid_.loop.first &&
                                variables_.find(test.children[0]) == grid_.loop.counter &&
                                of_grid_.contains(grid_.loop.counter);
        return grid_.is_end_known && right && right->value == grid_.end &&
               (is_counter || (left && left->value == grid_.first)) &&
               std::ranges::all_of(right->conditions, [&](const Expression& one) {
                   return std::ranges::count(grid_.conditions, one) > 0;
               });
    }

    bool only_prepares(const syntax::Node& statement) {
        if (statement.kind == syntax::Node::Kind::inert) return true;
        // A local class's functions are not shown.
        if (statement.form == syntax::Node::Form::declarations)
            return std::ranges::all_of(statement.children, [&](const syntax::Node& one) {
                return (one.kind == syntax::Node::Kind::inert && !depends_on_grid(one)) ||
                       (one.kind == syntax::Node::Kind::variable &&
                        (one.children.empty() || sets(variables_.find(one), one.children[0])));
            });
        if (is_assignment(statement)) {
            const syntax::Variable* variable = variables_.find(statement.children[0]);
            return variable && !variable->escapes && sets(variable, statement.children[1]);
        }
        if (statement.form != syntax::Node::Form::branch || statement.children.size() != 2) return false;
        const syntax::Node& condition = statement.children[0];
        const syntax::Node* taken = &statement.children[1];
        if (taken->form == syntax::Node::Form::block && taken->children.size() == 1)
            taken = taken->children.data();
        return taken->kind == syntax::Node::Kind::returns && taken->children.empty() && is_idle(condition) &&
               (!depends_on_grid(condition) || is_loops_test(condition));
    }

    std::string check_opening(std::span<const syntax::Node> statements) {
        for (const syntax::Node& statement : statements)
            if (!only_prepares(statement))
                return at(statement, "its threads do more than prepare for the loop");
        of_grid_.insert(grid_.loop.counter);
        return "";
    }

    bool changes_in_loop(const syntax::Node& expression) const {
        return has_node(expression, [&](const syntax::Node& node) {
            const syntax::Variable* variable = variables_.find(node);
            return variable && variable->changes_in(*grid_.loop.loop);
        });
    }

    // One that the launcher does not know must be the same on any grid. If it is read from a buffer that is
    // written, that is found with the buffer's other uses.
    std::string check_bound() const {
        const syntax::Node& bound = *grid_.loop.bound;
        if (grid_.is_end_known || (is_idle(bound) && !depends_on_grid(bound) && !changes_in_loop(bound) &&
                                   grid_.loop.step->is_written))
            return "";
        return at(bound, "its loop's bound may differ from turn to turn, or on another grid");
    }

    bool is_zero(const syntax::Node& node) const {
        const syntax::Node& bare = stripped(node);
        if (bare.kind == syntax::Node::Kind::cast) return is_zero(bare.children[0]);
        if (bare.has_value) return bare.value == 0;
        return bare.kind == syntax::Node::Kind::inert && bare.end == bare.begin + 1 &&
               variables_.tokens(bare)[0]->text().find_first_not_of("0.fF") == std::string_view::npos;
    }

    // A local that starts at 0, that the turns only add to, and that only `use` reads.
    bool is_sum(const syntax::Variable& sum, const syntax::Node& use) const {
        const syntax::Type& type = tree_.type_of(*sum.declaration);
        const auto adds = [&](const syntax::Node* change) {
            return is_within(*change, *grid_.loop.body) && tree_.is_dropped({0, change}) &&
                   (is_increment(*change) ||
                    ((change->text == "+=" || change->text == "-=") &&
                     is_integer(tree_.type_of(change->children[1])) == is_integer(type)));
        };
        return !sum.escapes && sum.declaration->children.size() == 1 &&
               is_zero(sum.declaration->children[0]) && type.bare == tree_.type_of(use).bare &&
               std::ranges::all_of(sum.changes, adds) && sum.names.size() == sum.changes.size() + 1;
    }

    std::string check_closing(std::span<const syntax::Node> statements) {
        for (const syntax::Node& statement : statements) {
            if (statement.kind == syntax::Node::Kind::inert ||
                (statement.kind == syntax::Node::Kind::returns && statement.children.empty()))
                continue;
            const std::optional<AtomicCall> call = atomic_call(tree_, {0, &statement});
            const syntax::Variable* sum =
                call && call->family() == "Add" ? variables_.find(statement.children[1]) : nullptr;
            if (!sum || !is_sum(*sum, statement.children[1]) || !is_idle(statement.children[0]) ||
                depends_on_grid(statement) || changes_in_loop(statement.children[0]))
                return at(statement, "its threads do more after the loop than add a sum to memory");
            sums_.insert(sum);
            if (call->is_float()) grid_.adds_floats = grid_.has_float_sums = true;
        }
        return "";
    }

    bool assigns(const syntax::Variable& variable, const syntax::Node& statement) const {
        if (statement.form == syntax::Node::Form::for_loop) return assigns(variable, statement.children[0]);
        return is_assignment(statement) && statement.text == "=" &&
               variables_.find(statement.children[0]) == &variable &&
               !is_named_in(variable, statement.children[1]);
    }

    // Whether nothing in the statement can read what the variable held before it.
    bool is_set_first(const syntax::Variable& variable, const syntax::Node& statement) const {
        if (!is_named_in(variable, statement) || assigns(variable, statement)) return true;
        if (statement.kind != syntax::Node::Kind::statement ||
            has_node(statement,
                     [](const syntax::Node& node) { return node.form == syntax::Node::Form::label; }))
            return false;
        for (const syntax::Node& part : statement.children) {
            if (statement.form == syntax::Node::Form::block && assigns(variable, part)) return true;
            if (!is_set_first(variable, part)) return false;
        }
        return true;
    }

    std::string check_turns() const {
        const syntax::CountedLoop& loop = grid_.loop;
        const auto leaves = [](const syntax::Node& node) {
            return node.kind == syntax::Node::Kind::returns || node.form == syntax::Node::Form::jumps;
        };
        if (has_own_jump(*loop.body, syntax::Node::Form::breaks) || has_node(*loop.body, leaves))
            return at(*loop.loop, "a thread may leave its loop early");
        if (has_node(body_, [](const syntax::Node& node) { return node.kind == syntax::Node::Kind::opaque; }))
            return "a part of it does not show in the syntax tree";
        const bool is_for = loop.loop->form == syntax::Node::Form::for_loop;
        const std::span<const syntax::Node> turn =
            is_for ? std::span(loop.body, 1)
                   : std::span(loop.body->children).first(loop.body->children.size() - 1);
        for (const syntax::Node& statement : turn)
            if (depends_on_grid(statement))
                return at(statement, "its loop's body uses the grid, or the thread's place in it");
        const bool has_mutable = std::ranges::any_of(
            variables_.unit().declarations(),
            [](const Declaration& one) { return contains_token(one.expanded, "mutable"_id); });
        for (const auto& [name_at, variable] : variables_.all()) {
            const syntax::Node& declaration = *variable.declaration;
            const bool is_turns_own = is_within(declaration, *loop.body) && !declaration.is_static;
            const syntax::Type& type = tree_.type_of(declaration);
            if (is_turns_own || &variable == loop.counter || sums_.contains(&variable) ||
                (type.is_const && !has_mutable) || !variable.changes_in(*loop.loop))
                continue;
            if (variable.escapes || !is_set_first(variable, *loop.body))
                return at(declaration,
                          fmt::format("'{}' may carry a value from one turn of its loop to the next",
                                      declaration.text));
        }
        return "";
    }

    const KernelTree& tree_;
    const syntax::Variables& variables_;
    const syntax::Node& body_;
    GridLoop grid_;
    std::set<const syntax::Variable*> of_grid_;  // whose values depend on the grid
    std::set<const syntax::Variable*> sums_;
};

}  // namespace

FoundGridLoop find_grid_loop(const KernelTree& tree) {
    return GridLoopFinder(tree).find();
}

}  // namespace warptune
