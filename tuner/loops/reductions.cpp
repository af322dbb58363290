#include "tuner/loops/reductions.hpp"

#include <algorithm>
#include <set>

namespace warptune::loops {
namespace {

using Number = syntax::Type::Number;

// One statement that updates a cell.
struct Update {
    std::string operation;
    bool compares = false;
    bool is_negated = false;
    const Node* block = nullptr;  // that may set companions too

    bool is_strict() const { return compares && !is_negated && !operation.ends_with("Equal"); }
    bool prefers_low() const { return operation.starts_with("Less") != is_negated; }
};

class ReductionReader {
public:
    ReductionReader(const LoopFacts& facts, const Cell& cell)
        : facts_(facts), body_(facts.body()), cell_(cell), type_(body_.type_of(cell.node())) {}

    // Takes its companions from `others`.
    std::optional<Reduction> read(std::vector<Cell>& others) {
        std::vector<Update> updates;
        const Node* statement = nullptr;
        for (const Access* access : cell_.accesses) {
            if (!access->writes) continue;
            if (!access->assignment || !access->is_discarded) return std::nullopt;
            statement = access->assignment;
            claimed_.insert(access->node);
            const std::optional<Update> update = read_update(*statement);
            if (!update) return std::nullopt;
            updates.push_back(*update);
        }
        const auto is_claimed = [&](const Access* access) { return claimed_.contains(access->node); };
        if (!std::ranges::all_of(cell_.accesses, is_claimed) || !fits_in_part(cell_)) return std::nullopt;

        Reduction reduction{.cell = cell_};
        const bool has_companions = std::ranges::any_of(updates, &Update::block);
        for (Update& update : updates)
            if (update.compares && !is_float() && !has_companions)
                update = {update.prefers_low() ? "Min" : "Max"};
        const Update& first = updates.front();
        for (const Update& update : updates)
            if (update.operation != first.operation || update.is_negated != first.is_negated)
                return std::nullopt;
        reduction.operation = first.operation;
        reduction.is_negated = first.is_negated;
        reduction.reorders_floats = is_float() && (first.operation == "Sum" || first.operation == "Product");
        if (!first.compares) return reduction;
        reduction.kind = first.is_strict() ? Reduction::Kind::first : Reduction::Kind::picked;
        if (has_companions &&
            !(first.is_strict() && updates.size() == 1 && add_companions(*first.block, others, reduction)))
            return std::nullopt;
        // A NaN is seen only if it is still there when the iteration ends.
        if (first.is_negated && (updates.size() > 1 || !runs_once_in_each(*statement))) return std::nullopt;
        return reduction;
    }

private:
    bool is_float() const { return type_.number == Number::floating; }
    bool has_its_type(const Node& node) const { return body_.type_of(node).bare == type_.bare; }

    // A part's fields have at most 8 bytes, and are copied to their cells after the loop.
    bool fits_in_part(const Cell& cell) const {
        return body_.type_of(cell.node()).size_bytes <= 8 && facts_.can_name(cell);
    }

    bool runs_once_in_each(const Node& statement) const {
        for (const Node* around = body_.parent(statement); around != &facts_.loop();
             around = body_.parent(*around))
            if (around->is_loop) return false;
        return facts_.always_reaches(statement);
    }

    bool is_cell(const Node& node) const {
        return std::ranges::count(cell_.accesses, &stripped(node), &Access::node) > 0;
    }

    bool claim(const Node& node) {
        if (is_cell(node)) claimed_.insert(&stripped(node));
        return is_cell(node);
    }

    std::optional<Update> folding(std::string_view sign, const Node& computed) const {
        static const std::map<std::string_view, const char*> operations{
            {"+", "Sum"}, {"-", "Sum"}, {"*", "Product"}, {"&", "And"},
            {"|", "Or"},  {"^", "Xor"}, {"&&", "And"},    {"||", "Or"}};
        const auto found = operations.find(sign);
        if (found == operations.end()) return std::nullopt;
        const bool is_logical = sign.starts_with('&') || sign.starts_with('|');
        const bool fits =
            type_.number == Number::boolean
                ? is_logical
                : sign.size() == 1 && is_float() == (body_.type_of(computed).number == Number::floating);
        return fits ? std::optional(Update{found->second}) : std::nullopt;
    }

    std::optional<Update> read_update(const Node& statement) {
        if (is_increment(statement)) return folding("+", statement);
        if (statement.text != "=")
            return folding(std::string_view(statement.text).substr(0, statement.text.size() - 1),
                           statement.children[1]);
        const Node& value = stripped(statement.children[1]);
        if (value.kind == Node::Kind::conditional) {
            const bool keeps_if_true = claim(value.children[1]);
            if (!keeps_if_true && !claim(value.children[2])) return std::nullopt;
            return read_choice(value.children[0], value.children[keeps_if_true ? 2 : 1], keeps_if_true);
        }
        if (std::optional<Update> update = read_chain(value)) return update;
        const Node* block =
            body_.parent(statement)->form == Node::Form::block ? body_.parent(statement) : nullptr;
        const Node& branch = *body_.parent(block ? *block : statement);
        if (branch.form != Node::Form::branch || branch.children.size() != 2) return std::nullopt;
        std::optional<Update> update = read_choice(last_conjunct(branch.children[0]), value, false);
        if (update && block && block->children.size() > 1) update->block = block;
        return update;
    }

    // A part may take a value that the whole loop would not. What it then evaluates must be harmless.
    bool is_harmless(const Node& expression) const {
        return body_.is_repeatable(expression) && !body_.reads_memory(expression);
    }

    const Node& last_conjunct(const Node& condition) const {
        const Node& both = stripped(condition);
        if (both.kind != Node::Kind::binary || both.text != "&&") return both;
        const bool is_right = std::ranges::any_of(
            cell_.accesses, [&](const Access* access) { return is_within(*access->node, both.children[1]); });
        return is_right || !is_harmless(both.children[1]) ? last_conjunct(both.children[1])
                                                          : last_conjunct(both.children[0]);
    }

    // `value` replaces the cell's if the condition is true, or with `is_negated` if it is false.
    std::optional<Update> read_choice(const Node& condition, const Node& value, bool is_negated) {
        const Node& test = stripped(condition);
        if (test.kind != Node::Kind::binary || (test.text[0] != '<' && test.text[0] != '>') ||
            (test.text.size() > 1 && test.text.substr(1) != "="))
            return std::nullopt;
        const bool is_left = claim(test.children[0]);
        if (!is_left && !claim(test.children[1])) return std::nullopt;
        const Node& compared = test.children[is_left ? 1 : 0];
        const bool is_exact = has_its_type(stripped(compared)) || (has_its_type(compared) && !is_float());
        if (!is_exact || type_.number == Number::boolean ||
            !is_same_value(stripped(compared), stripped(value)))
            return std::nullopt;
        const std::string name = (test.text[0] == '<') != is_left ? "Less" : "Greater";
        return Update{test.text.size() > 1 ? name + "OrEqual" : name, true, is_negated};
    }

    bool is_same_value(const Node& one, const Node& other) const {
        return one.is_written && other.is_written && body_.text(one) == body_.text(other) &&
               std::ranges::none_of(body_.accesses_in(one), &Access::writes);
    }

    // The cell under operators of one kind, as in `a + (x - b)` or `fminf(a, fminf(x, b))`.
    std::optional<Update> read_chain(const Node& node) {
        std::optional<Update> own;
        std::vector<const Node*> operands;
        if (node.kind == Node::Kind::binary) {
            own = folding(node.text, node);
            operands.push_back(&node.children[0]);
            if (node.text != "-") operands.push_back(&node.children[1]);
            // What follows the cell there is not evaluated once the answer is known.
            if (node.text.size() > 1 && !is_harmless(node.children[1])) return std::nullopt;
        } else if (node.kind == Node::Kind::call && node.target == syntax::none &&
                   node.children.size() >= 2) {
            const std::string name = node.text.substr(node.text.rfind(':') + 1);
            const bool is_min = name == "min" || name == "fmin" || name == "fminf";
            const auto is_exact = [&](const Node& one) { return has_its_type(stripped(one)); };
            if ((name == "fma" || name == "fmaf") && is_float() && has_its_type(node)) {
                own = {"Sum"};
                operands.push_back(&node.children.back());
            } else if ((is_min || name == "max" || name == "fmax" || name == "fmaxf") &&
                       node.children.size() == 2 &&
                       (has_its_type(node) ||
                        (is_integer(body_.type_of(node)) && std::ranges::all_of(node.children, is_exact)))) {
                if (node.children[0].is_bound) return read_standard_choice(node, is_min);
                own = {is_min ? "Min" : "Max"};
                operands = {&node.children[0], &node.children[1]};
            }
        }
        if (!own) return std::nullopt;
        for (const Node* operand : operands) {
            if (claim(*operand)) return own;
            const std::set<const Node*> before = claimed_;
            const std::optional<Update> inner = read_chain(stripped(*operand));
            if (inner && inner->operation == own->operation) return own;
            claimed_ = before;
        }
        return std::nullopt;
    }

    // std::min and std::max give their first argument unless the second is better.
    std::optional<Update> read_standard_choice(const Node& call, bool is_min) {
        if (claim(call.children[0])) return Update{is_min ? "Less" : "Greater", true};
        if (claim(call.children[1])) return Update{is_min ? "Greater" : "Less", true, true};
        return std::nullopt;
    }

    bool add_companions(const Node& block, std::vector<Cell>& others, Reduction& reduction) const {
        for (const Node& statement : block.children) {
            if (std::ranges::count(cell_.accesses, &statement, &Access::assignment) > 0) continue;
            const auto found = std::ranges::find_if(others, [&](const Cell& other) {
                return other.accesses.size() == 1 && other.accesses[0]->assignment == &statement;
            });
            if (found == others.end() || statement.text != "=" || !is_harmless(statement.children[1]) ||
                !fits_in_part(*found) || (cell_.is_in_memory() && !found->is_in_memory()))
                return false;
            reduction.companions.push_back(*found);
        }
        for (const Cell& taken : reduction.companions)
            std::erase_if(others, [&](const Cell& other) { return other.accesses == taken.accesses; });
        return true;
    }

    const LoopFacts& facts_;
    const Body& body_;
    const Cell& cell_;
    const syntax::Type& type_;
    std::set<const Node*> claimed_;  // the accesses that are part of an update
};

}  // namespace

std::vector<Reduction> find_reductions(const LoopFacts& facts, std::vector<Cell>& cells) {
    std::vector<Reduction> found;
    for (const Cell& cell : std::vector(cells)) {
        const auto is_it = [&](const Cell& one) { return one.accesses == cell.accesses; };
        if (std::ranges::none_of(cells, is_it)) continue;
        std::optional<Reduction> reduction = ReductionReader(facts, cell).read(cells);
        if (!reduction) continue;
        std::erase_if(cells, is_it);
        found.push_back(std::move(*reduction));
    }
    return found;
}

}  // namespace warptune::loops
