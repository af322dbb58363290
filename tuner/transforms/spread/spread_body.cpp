// The edits that make a kernel's body the work of a team, or keep its sums in registers.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "tuner/rewrite/loops.hpp"
#include "tuner/transforms/spread/spread.hpp"

namespace warptune {
namespace {

class TeamBodyWriter {
public:
    using Node = syntax::Node;
    using Reduction = loops::Reduction;
    using Stage = loops::Stage;
    using Lines = std::vector<std::string>;

    TeamBodyWriter(const Unit& unit, const loops::Body& body, KernelDraft& code)
        : unit_(unit), body_(body), tokens_(body.variables().tokens()), code_(code), team_(team_name(unit)) {}

    std::vector<KeptPart> spread(const SpreadPlan& plan, bool has_phases, const BatchOf& batch_of) {
        has_phases_ = has_phases;
        for (const Stage& stage : plan.schedule.stages) {
            const Node& statement = *stage.statement;
            if (stage.kind == Stage::Kind::loop) split(stage, batch_of(statement));
            if (stage.kind == Stage::Kind::once) surround(statement, once(stage.phase) + "[&] { ", " });");
            if (stage.kind == Stage::Kind::read && stage.waits && has_phases)
                precede(statement, fmt::format("if ({}.phase < {}) return;", team_, stage.phase));
            if (stage.kind == Stage::Kind::tail)
                precede(statement, has_phases
                                       ? fmt::format("if (!{}.leads_in({})) return;", team_, stage.phase)
                                       : fmt::format("if (!{}.goes_on_alone()) return;", team_));
        }
        hold(plan.held);
        return kept_;
    }

    void hold(const std::vector<loops::HeldCell>& held) {
        std::map<const Node*, Lines> openings;
        for (const auto& [loop, cell, shape] : held) {
            const std::string name = name_for(cell, "held");
            openings[loop].push_back(
                fmt::format("warptune::Held<{}> {};", body_.type_name(cell.node()), name));
            if (shape) {
                openings[loop].push_back(
                    fmt::format("if ({}) {}({});", runs(*shape), name, body_.text(cell.node())));
                replace(cell, name + ".value");
                continue;
            }
            for (const loops::Access* access : cell.accesses)
                code_.edits.push_back({0, access->node->begin, access->node->end, name + "(", ")"});
        }
        for (const auto& [loop, lines] : openings) put_between(*loop, lines, "", {}, true);
    }

private:
    // With its pragmas.
    std::size_t begin_of(const Node& statement) const {
        std::size_t begin = statement.begin;
        while (pragma_before(tokens_, begin) != begin) begin = pragma_before(tokens_, begin);
        return begin;
    }

    std::string line_break(const Node& statement) const {
        std::size_t first = statement.begin;
        while (first > 0 && !tokens_[first]->starts_line) first--;
        std::string_view lead = tokens_[first]->lead();
        lead.remove_prefix(lead.rfind('\n') + 1);
        return "\n" + std::string(lead.substr(0, lead.find_first_not_of(" \t")));
    }

    void surround(const Node& statement, std::string before, std::string after) {
        code_.edits.push_back(
            {0, begin_of(statement), body_.end_of(statement), std::move(before), std::move(after)});
    }

    void precede(const Node& statement, const std::string& line) { put_between(statement, {line}, "", {}); }

    // `ending` goes on the statement's last line.
    void put_between(const Node& statement, const Lines& before, std::string ending, const Lines& after,
                     bool needs_scope = false) {
        const std::string outer = line_break(statement);
        const bool has_braces = needs_scope || body_.parent(statement)->form != Node::Form::block;
        const std::string next = has_braces ? outer + "    " : outer;
        // A pragma stands at the start of its line.
        std::string opening = begin_of(statement) == statement.begin ? "" : outer.substr(1);
        if (has_braces) opening += "{" + next;
        for (const std::string& line : before) opening += line + next;
        for (const std::string& line : after) ending += next + line;
        surround(statement, opening, has_braces ? ending + outer + "}" : ending);
    }

    void replace(const loops::Cell& cell, const std::string& text) {
        for (const loops::Access* access : cell.accesses)
            code_.edits.push_back({0, access->node->begin, access->node->end, text, "", true});
    }

    std::string new_name(const std::string& wanted) {
        std::string name = unused_name(unit_, wanted);
        for (int count = 2; !names_.insert(name).second; count++)
            name = unused_name(unit_, fmt::format("{}{}", wanted, count));
        return name;
    }

    std::string name_for(const loops::Cell& cell, std::string_view role) {
        const TokenSpan written = body_.variables().tokens(cell.node());
        const auto word = std::ranges::find_if(written, &Token::is_name);
        return new_name(fmt::format("{}_{}", word == written.end() ? "cell" : (*word)->text(), role));
    }

    std::string once(unsigned phase) const {
        return has_phases_ ? fmt::format("{}.once({}, ", team_, phase) : team_ + ".once(";
    }

    // So that it binds as one operand or argument.
    std::string operand(const Node& expression) const {
        const Node& bare = stripped(expression);
        const bool is_open = bare.begin == expression.begin &&
                             (bare.kind == Node::Kind::binary || bare.kind == Node::Kind::conditional);
        return is_open ? "(" + body_.text(expression) + ")" : body_.text(expression);
    }

    // A template would deduce another type than the one that the code computes with, from a bit field or from
    // a float that becomes a counter.
    std::string as_computed(const Node& number, std::string text) const {
        bool is_otherwise = body_.type_of(stripped(number)).number == syntax::Type::Number::floating;
        walk(number, [&](const Node& part) { is_otherwise |= part.is_packed; });
        return is_otherwise ? fmt::format("static_cast<{}>({})", body_.type_name(number), text) : text;
    }

    std::string first_of(const syntax::CountedLoop& shape) const {
        return shape.first ? body_.text(*shape.first) : shape.counter->declaration->text;
    }

    std::string runs(const syntax::CountedLoop& shape) const {
        return fmt::format("static_cast<{}>({}) {} {}", body_.type_name(*shape.counter->declaration),
                           first_of(shape), shape.comparison, operand(*shape.bound));
    }

    std::string range_of(const syntax::CountedLoop& shape) const {
        static const std::map<std::string, const char*> tests{{"<", "Less"},
                                                              {"<=", "LessOrEqual"},
                                                              {">", "Greater"},
                                                              {">=", "GreaterOrEqual"},
                                                              {"!=", "Unequal"}};
        return fmt::format(
            "warptune::count_{}<{}, warptune::Is{}>({}, {}, {})", shape.counts_down ? "down" : "up",
            body_.type_name(*shape.counter->declaration), tests.at(shape.comparison), first_of(shape),
            as_computed(*shape.bound, body_.text(*shape.bound)), shape.step ? body_.text(*shape.step) : "1");
    }

    // Modulo 2^32.
    std::string code_of(const syntax::Polynomial& polynomial) const {
        std::string sum;
        for (const auto& [monomial, coefficient] : polynomial.terms) {
            const std::int64_t factor = static_cast<std::int32_t>(coefficient);
            Lines factors;
            if (std::abs(factor) != 1 || monomial.empty())
                factors.push_back(fmt::format("{}u", std::abs(factor)));
            for (const syntax::Atom& atom : monomial) {
                const bool is_pointer =
                    atom.node && body_.type_of(*atom.node).kind == syntax::Type::Kind::pointer;
                const bool is_number = atom.kind == syntax::Atom::Kind::expression && !is_pointer;
                factors.push_back(fmt::format("{}({})", is_pointer ? "warptune::low_bits" : "unsigned",
                                              is_number ? as_computed(*atom.node, atom.text) : atom.text));
            }
            if (factor < 0 || !sum.empty()) sum += sum.empty() ? "0u - " : factor < 0 ? " - " : " + ";
            sum += fmt::format("{}", fmt::join(factors, " * "));
        }
        return sum.empty() ? "0" : sum;
    }

    // A counter moves by less than 2^30, so steps of up to 4 bytes do not come round to the same address.
    static bool is_plainly_apart(const loops::Footprint& footprint) {
        const std::int64_t step_bytes =
            std::abs(std::int64_t{static_cast<std::int32_t>(footprint.step.constant().value_or(0))});
        return footprint.inner.empty() && step_bytes >= static_cast<std::int64_t>(footprint.size_bytes) &&
               step_bytes <= 4;
    }

    // Declares what the range's test needs.
    std::string tested_range(const loops::SplitLoop& loop, Lines& lines) {
        const std::vector<loops::Footprint>& all = loop.footprints;
        const auto meet = [](const loops::Footprint& one, const loops::Footprint& other) {
            return &one != &other && one.buffer == other.buffer && (one.writes || other.writes);
        };
        const auto needs_no_test = [&](const loops::Footprint& one) {
            return is_plainly_apart(one) &&
                   std::ranges::none_of(all, [&](const auto& other) { return meet(one, other); });
        };
        if (std::ranges::all_of(all, needs_no_test)) return range_of(loop.shape);
        const std::string range = new_name(loop.shape.counter->declaration->text + "_range");
        lines.push_back(fmt::format("const auto {} = {};", range, range_of(loop.shape)));
        Lines names, tests;
        for (const loops::Footprint& one : all) {
            const std::string& name = names.emplace_back(new_name(one.writes ? "written" : "read"));
            if (needs_no_test(one)) continue;
            std::string made = fmt::format("warptune::Footprint({}, {}, {}, {})", range, code_of(one.start),
                                           code_of(one.step), one.size_bytes);
            for (const auto& [shape, step] : one.inner)
                made += fmt::format(".across({}, {})", range_of(shape), code_of(step));
            lines.push_back(fmt::format("const auto {} = {};", name, made));
            if (one.writes) tests.push_back(name + ".is_apart()");
            for (std::size_t k = 0; k + 1 < names.size(); k++)
                if (meet(one, all[k])) tests.push_back(fmt::format("{}.is_apart({})", name, names[k]));
        }
        return fmt::format("{}.split_if({})", range, fmt::join(tests, " && "));
    }

    std::string part_type(const Reduction& reduction) const {
        const std::string& type = body_.type_name(reduction.cell.node());
        if (reduction.kind == Reduction::Kind::folded)
            return fmt::format("warptune::Folded<warptune::{}Of, {}>", reduction.operation, type);
        std::string test = "warptune::Is" + reduction.operation;
        if (reduction.is_negated) test = "warptune::Fails<" + test + ">";
        Lines types{test, type};
        for (const loops::Cell& companion : reduction.companions)
            types.push_back(body_.type_name(companion.node()));
        return fmt::format("warptune::{}<{}>",
                           reduction.kind == Reduction::Kind::first ? "FirstBest" : "Picked",
                           fmt::join(types, ", "));
    }

    // Makes the loop update the part, and returns the statement that gives its result to the loop's own
    // cells. An address that is worked out is used only if the loop would have used it.
    std::string redirect(const Reduction& reduction, const std::string& part, unsigned phase) {
        const std::string own = body_.text(reduction.cell.node());
        const bool is_in_memory = reduction.cell.is_in_memory();
        const auto by_leader = [&](const std::string& statement) {
            return fmt::format("{}[&] {{ {} }});", once(phase), statement);
        };
        replace(reduction.cell, part + ".value");
        if (reduction.kind == Reduction::Kind::folded) {
            const std::string fold = fmt::format("{0} = {1}.onto({0});", own, part);
            const std::string if_set = fmt::format("if ({}.is_set()) {}", part, fold);
            if (is_in_memory) return by_leader(if_set);
            return reduction.cell.accesses.front()->address->constant() ? fold : if_set;
        }
        std::string takes = fmt::format("{} = {}.value;", own, part);
        std::string path = part + ".with";
        for (const loops::Cell& companion : reduction.companions) {
            replace(companion, path + ".value");
            const std::string copy = fmt::format("{} = {}.value;", body_.text(companion.node()), path);
            takes += " " + (companion.is_in_memory() && !is_in_memory ? by_leader(copy) : copy);
            path += ".next";
        }
        takes = fmt::format("if ({0}.is_set() && {0}.beats({1})) {{ {2} }}", part, own, takes);
        return is_in_memory ? by_leader(takes) : takes;
    }

    void end_iterations_by_return(const Node& node) {
        if (node.form == Node::Form::continues)
            code_.edits.push_back({0, node.begin, node.begin + 1, "return", "", true});
        if (node.is_loop) return;
        for (const Node& child : node.children) end_iterations_by_return(child);
    }

    // Returns the statements that give an iteration its own cursors, for which the lambda takes its number.
    std::string place_cursors(const loops::SplitLoop& loop, Lines& before, std::string& parameters) {
        const std::string turn = new_name("turn");
        parameters += ", long long " + turn;
        std::string statements;
        for (const auto& [variable, step, moves_down] : loop.cursors) {
            const std::string& name = variable->declaration->text;
            const std::string first = new_name(name + "_first");
            before.push_back(fmt::format("const auto {} = {};", first, name));
            statements += fmt::format("auto {} = warptune::moved({}, {}{}, {}); ", name, first,
                                      moves_down ? "-" : "", turn, step ? body_.text(*step) : "1");
        }
        return statements;
    }

    // The loop's body becomes that of a lambda, which takes the counter.
    void split(const Stage& stage, std::int64_t batch) {
        const loops::SplitLoop& loop = *stage.loop;
        const Node& inside = *loop.shape.body;
        Lines before, after;
        std::string ending;
        if (has_phases_ && !loop.reductions.empty())
            after.push_back(fmt::format("if ({}.phase <= {}) return;", team_, stage.phase));
        for (const Reduction& reduction : loop.reductions) {
            const KeptPart part{
                name_for(reduction.cell, "part"), part_type(reduction),
                8 * (reduction.kind == Reduction::Kind::folded ? 1 : 4 + 2 * reduction.companions.size()),
                stage.phase};
            if (has_phases_)
                kept_.push_back(part);
            else
                before.push_back(fmt::format("{} {};", part.type, part.name));
            ending += ", " + part.name;
            after.push_back(redirect(reduction, part.name, stage.phase + 1));
        }
        ending += ");";
        const Node& counter = *loop.shape.counter->declaration;
        std::string parameters = body_.type_name(counter) + " " + counter.text;
        const std::string cursors = loop.cursors.empty() ? "" : place_cursors(loop, before, parameters);
        Lines head;
        const std::string range = tested_range(loop, head);
        std::string guard = has_phases_ ? fmt::format("if ({}.phase == {}) ", team_, stage.phase) : "";
        if (has_phases_ && !head.empty()) {
            before.push_back(std::exchange(guard, "    ") + "{");
            for (std::string& line : head) line.insert(0, guard);
            after.insert(after.begin(), "}");
        }
        before.insert(before.end(), head.begin(), head.end());
        put_between(*stage.statement, before, ending, after);
        code_.edits.push_back(
            {0, begin_of(*stage.statement), begin_of(inside),
             fmt::format("{}{}.split<{}>({}, [&]({})", guard, team_, batch, range, parameters), "", true});
        if (inside.form != Node::Form::block || !cursors.empty()) surround(inside, "{ " + cursors, " }");
        end_iterations_by_return(inside);
    }

    const Unit& unit_;
    const loops::Body& body_;
    TokenSpan tokens_;
    KernelDraft& code_;
    std::string team_;
    bool has_phases_ = false;
    std::set<std::string> names_;
    std::vector<KeptPart> kept_;
};

}  // namespace

std::string team_name(const Unit& unit) {
    return unused_name(unit, "team");
}

std::vector<KeptPart> spread_body(const Unit& unit, const loops::Body& body, const SpreadPlan& plan,
                                  bool has_phases, const BatchOf& batch_of, KernelDraft& code) {
    return TeamBodyWriter(unit, body, code).spread(plan, has_phases, batch_of);
}

void hold_cells(const Unit& unit, const loops::Body& body, const std::vector<loops::HeldCell>& held,
                KernelDraft& code) {
    TeamBodyWriter(unit, body, code).hold(held);
}

}  // namespace warptune
