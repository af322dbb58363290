#include "search/space/constraint.hpp"

#include <algorithm>
#include <cmath>

#include "core/expression/evaluate.hpp"
#include "core/input_error.hpp"

namespace warptune {
namespace {

constexpr std::size_t most_remembered_verdicts = std::size_t{1} << 16;

// An exception takes as long as about this many steps of evaluation.
constexpr std::uint64_t steps_of_a_fault = 500;

const ExpressionNode* first_use(const ExpressionNode& node, const std::string& name) {
    if (node.kind == ExpressionNode::Kind::name && node.name == name) return &node;
    for (const ExpressionPtr& child : node.children) {
        if (const ExpressionNode* found = first_use(*child, name)) return found;
    }
    return nullptr;
}

// Conditions that together mean the same. `a or b and c` gives `a or b` and `a or c`; only a last operand
// is split, because the operands before it may be all that keeps a later one from dividing by zero.
std::vector<ExpressionPtr> conjuncts_of(const ExpressionPtr& node) {
    using enum ExpressionNode::Kind;
    constexpr std::size_t largest_copied = 1000;
    std::vector<ExpressionPtr> parts;
    const auto split_child = [&](ExpressionNode pattern, std::size_t child) {
        for (ExpressionPtr& part : conjuncts_of(node->children[child])) {
            pattern.children[child] = std::move(part);
            parts.push_back(make_node(pattern, {}));
        }
    };
    if (node->kind == logical && node->op == Operator::logical_and) {
        for (const ExpressionPtr& child : node->children)
            std::ranges::move(conjuncts_of(child), std::back_inserter(parts));
    } else if (node->kind == logical && node->count <= largest_copied) {
        split_child(*node, node->children.size() - 1);
    } else if (node->kind == conditional && node->count <= largest_copied) {
        for (const std::size_t side : {1, 2}) {
            ExpressionNode pattern = *node;
            pattern.children[3 - side] = make_constant(true);
            split_child(std::move(pattern), side);
        }
    } else {
        parts.push_back(node);
    }
    return parts;
}

}  // namespace

Constraints Constraint::split(const Expression& expression, const Knobs& knobs, const Scope& constants) {
    Scope known = constants;
    for (const Knob& knob : *knobs) known[knob.name] = knob.values[0];
    for (const std::string& name : expression.names()) {
        if (known.contains(name)) continue;
        fail_at(expression.where(), first_use(expression.root(), name)->span,
                unknown_name_message(name, known));
    }
    Scope fixed = constants;
    for (const Knob& knob : *knobs) fixed.erase(knob.name);

    Constraints parts;
    for (const ExpressionPtr& conjunct : conjuncts_of(expression.substitute(fixed).shared_root())) {
        parts.push_back(std::make_shared<const Constraint>(Expression(conjunct, expression.where()), knobs));
    }
    return parts;
}

Constraint::Constraint(Expression expression, Knobs knobs)
    : expression_(std::move(expression)), knobs_(std::move(knobs)) {
    const std::set<std::string> names = free_names(expression_.root());
    std::size_t combinations = 1;
    for (std::size_t i = 0; i < knobs_->size(); i++) {
        if (!names.contains((*knobs_)[i].name)) continue;
        named_.push_back(i);
        combinations = std::min(combinations * (*knobs_)[i].values.size(), most_remembered_verdicts + 1);
    }
    if (combinations <= most_remembered_verdicts) verdicts_ = std::vector<std::atomic<Verdict>>(combinations);
}

Value Constraint::evaluate(const ExpressionNode& node, const Config& config, Work& work) const {
    const auto lookup = [this, &config](const std::string& name) -> const Value* {
        for (const std::size_t i : named_) {
            const Knob& knob = (*knobs_)[i];
            if (knob.name.back() == name.back() && knob.name == name) return &knob.values[config[i]];
        }
        return nullptr;
    };
    return evaluate_node(node, lookup, work, expression_.where());
}

Verdict Constraint::judge(const Config& config, std::uint64_t& steps) const {
    Work work;
    try {
        const bool met = evaluate(expression_.root(), config, work).truthy();
        steps += work.spent();
        return met ? Verdict::met : Verdict::broken;
    } catch (const InputError&) {
        steps += work.spent() + steps_of_a_fault;
        return Verdict::faulty;
    }
}

Verdict Constraint::check(const Config& config, std::uint64_t& steps) const {
    if (verdicts_.empty()) return judge(config, steps);
    std::size_t combination = 0;
    for (const std::size_t i : named_) combination = combination * (*knobs_)[i].values.size() + config[i];
    Verdict verdict = verdicts_[combination].load(std::memory_order_relaxed);
    steps++;
    if (verdict != Verdict::unknown) return verdict;
    std::uint64_t cost = 0;
    verdict = judge(config, cost);
    // Counting every first evaluation would make a search's course depend on what was checked before it.
    if (cost > 10 * steps_of_a_fault) steps += cost;
    verdicts_[combination].store(verdict, std::memory_order_relaxed);
    return verdict;
}

double Constraint::shortfall(const Config& config, std::uint64_t& steps) const {
    if (check(config, steps) != Verdict::broken) return 0;
    const ExpressionNode& root = expression_.root();
    const auto operand = [&](std::size_t i) {
        Work work;
        Value value = evaluate(root[i], config, work);
        steps += work.spent();
        return value;
    };
    double gap = 0;
    // The links up to the one that fails were evaluated without fault by the check.
    for (std::size_t i = 0; i < root.comparisons.size(); i++) {
        const Value left = operand(i);
        const Value right = operand(i + 1);
        Work comparing;
        if (apply_comparison(root.comparisons[i], left, right, comparing)) continue;
        if (left.is_number() && right.is_number()) gap = std::fabs(left.as_float() - right.as_float());
        break;
    }
    return 2 - 1 / (1 + gap);
}

void Constraint::explain(const Config& config, const std::string& description) const {
    try {
        Work work;
        evaluate(expression_.root(), config, work);
    } catch (const InputError& error) {
        std::string message = error.what();
        message.insert(std::min(message.find('\n'), message.size()),
                       " (in a constraint, with " + description + ")");
        throw InputError(message);
    }
}

}  // namespace warptune
