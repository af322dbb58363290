#include "tuner/loops/split_loop.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "tuner/loops/liveness.hpp"

namespace warptune::loops {
namespace {

bool goes_its_way(const syntax::CountedLoop& shape) {
    return shape.comparison == "!=" || shape.comparison.starts_with('>') == shape.counts_down;
}

class LoopSplitter {
public:
    LoopSplitter(const Body& body, const syntax::CountedLoop& shape)
        : body_(body), facts_(body, *shape.loop), split_{.shape = shape} {}

    Splitting split() {
        find_cursors();
        for (const auto check : {&LoopSplitter::check_head, &LoopSplitter::check_cells,
                                 &LoopSplitter::check_accesses, &LoopSplitter::check_footprints})
            if (std::string why_not = (this->*check)(); !why_not.empty())
                return {.why_not = std::move(why_not)};
        return {.loop = std::move(split_)};
    }

private:
    const syntax::CountedLoop& shape() const { return split_.shape; }
    std::string quoted(const Access& access) const {
        return fmt::format("'{}' ({})", body_.text(*access.node), body_.cite(access.at));
    }

    std::string check_head() {
        const Node& loop = facts_.loop();
        bool returns = false;
        walk(loop, [&](const Node& node) { returns |= node.kind == Node::Kind::returns; });
        if (returns || has_own_jump(*shape().body, Node::Form::breaks)) return "it may end early";
        if (!goes_its_way(shape())) return "its step leads away from its bound";
        if (!facts_.is_steady(*shape().bound)) return "its bound may change while it runs, or calls a helper";
        if (shape().step && (!facts_.is_steady(*shape().step) || body_.reads_memory(*shape().step)))
            return "its step may change while it runs, or is read from memory";
        if (shape().first && (!body_.is_repeatable(*shape().first) ||
                              may_conflict(body_.accesses_in(*shape().first), facts_.accesses())))
            return "its start has effects, calls a helper, or reads what the loop writes";
        if (!facts_.declares(*shape().counter) && is_read_after(body_, loop, *shape().counter))
            return "its counter is read after it";
        return "";
    }

    void find_cursors() {
        const Node& block = *shape().body;
        if (block.form != Node::Form::block || has_own_jump(block, Node::Form::continues)) return;
        for (std::size_t k = block.children.size(); k-- > 0;) {
            const Node* last = &block.children[k];
            if (last == shape().advance) continue;
            const bool adds = is_assignment(*last) && (last->text == "+=" || last->text == "-=");
            const Variable* variable =
                adds || is_increment(*last) ? body_.variables().find(last->children[0]) : nullptr;
            if (!variable || variable->escapes || facts_.declares(*variable)) return;
            const syntax::Type& type = body_.type_of(*variable->declaration);
            const Node* step = adds ? &last->children[1] : nullptr;
            const auto is_inside = [&](const Node* change) { return is_within(*change, facts_.loop()); };
            if ((type.kind != syntax::Type::Kind::pointer && !(is_integer(type) && type.size_bytes >= 4)) ||
                std::ranges::count_if(variable->changes, is_inside) != 1 ||
                is_read_after(body_, facts_.loop(), *variable) ||
                (step && (!is_integer(body_.type_of(*step)) || !facts_.is_steady(*step) ||
                          body_.reads_memory(*step))))
                return;
            split_.cursors.push_back({variable, step, last->text.starts_with('-')});
        }
    }

    // Takes the cursors' terms out of the footprint's start, and returns them as they are before the loop.
    // The way that they have come since is put in terms of the counter.
    std::optional<Polynomial> take_cursors(Polynomial& start) const {
        const auto read = [&](const Node* node) {
            return node ? polynomial(body_.variables(), *node) : Polynomial::of(1);
        };
        Polynomial before;
        for (const auto& [variable, step, moves_down] : split_.cursors) {
            const syntax::Atom atom = atom_of(*variable);
            if (!start.has(atom)) continue;
            const std::optional<Polynomial> factor = start.coefficient(atom);
            if (!factor || !facts_.is_steady(*factor) || shape().step || !shape().first) return std::nullopt;
            const syntax::Type& type = body_.type_of(*variable->declaration);
            const auto unit = static_cast<std::int64_t>(
                is_integer(type) ? 1 : body_.variables().tree().types[type.element].size_bytes);
            const Polynomial way = (Polynomial::of(atom_of(*shape().counter)) - read(shape().first)) *
                                   read(step) *
                                   Polynomial::of(moves_down == shape().counts_down ? unit : -unit);
            if (way.bits < 32 || read(shape().first).has(atom_of(*shape().counter))) return std::nullopt;
            before = before + *factor * Polynomial::of(atom);
            start = start.without(atom) + *factor * way;
        }
        return before;
    }

    // Each iteration sets it before it reads it, and nothing needs the last one's value.
    bool is_private(const Variable& variable) const {
        return facts_.declares(variable) || &variable == shape().counter ||
               std::ranges::count(split_.cursors, &variable, &Cursor::variable) > 0 ||
               (!variable.escapes && !reads_old_value(body_, *shape().body, variable) &&
                !is_read_after(body_, facts_.loop(), variable));
    }

    std::string check_cells() {
        std::vector<Cell> cells = facts_.cells();
        std::erase_if(cells, [&](const Cell& cell) {
            return !cell.is_in_memory() && is_private(*cell.accesses[0]->memory.variable);
        });
        split_.reductions = find_reductions(facts_, cells);
        if (!cells.empty())
            return fmt::format("{} goes from one iteration to the next, and is no reduction",
                               quoted(*cells[0].accesses[0]));
        for (const Reduction& reduction : split_.reductions) {
            split_.reorders_floats |= reduction.reorders_floats;
            std::ranges::copy(reduction.cell.accesses, std::back_inserter(reduced_));
            for (const Cell& cell : reduction.companions) reduced_.push_back(cell.accesses[0]);
        }
        for (const Access* access : reduced_)
            std::ranges::copy_if(body_.accesses_in(*access->node), std::back_inserter(split_.cells),
                                 is_in_memory);
        std::ranges::copy_if(reduced_, std::back_inserter(split_.cells), is_in_memory);
        return "";
    }

    std::string check_accesses() {
        for (const Access* access : facts_.accesses()) {
            if (std::ranges::count(reduced_, access) > 0) continue;
            if (is_in_memory(access))
                split_.accesses.push_back(access);
            else if (access->writes && !is_private(*access->memory.variable))
                return fmt::format("'{}' goes from one iteration to the next, and is no reduction",
                                   access->memory.variable->declaration->text);
            if (access->writes && is_in_memory(access) && access->memory.kind != Memory::Kind::buffer)
                return fmt::format("what {} changes is not known", quoted(*access));
        }
        const bool may_run_again =
            std::ranges::count(split_.reductions, Reduction::Kind::picked, &Reduction::kind) > 0;
        if (may_run_again && std::ranges::any_of(split_.accesses, &Access::writes))
            return "it stores, and has a minimum or maximum that would take a NaN or a tie";
        return "";
    }

    std::string check_atomic(const Access& access) {
        static const auto commuting =
            words_of("atomicAdd atomicSub atomicMin atomicMax atomicAnd atomicOr atomicXor");
        const auto commutes = [&](const Access* other) {
            return !may_conflict(access, *other) ||
                   (other->atomic == access.atomic && other->size_bytes == access.size_bytes &&
                    body_.type_of(*other->node).bare == body_.type_of(*access.node).bare);
        };
        if (!access.is_discarded || std::ranges::find(commuting, access.atomic) == commuting.end() ||
            !std::ranges::all_of(split_.accesses, commutes))
            return fmt::format("the order of {} may matter", quoted(access));
        split_.reorders_floats |=
            access.node->target != syntax::none || !is_integer(body_.type_of(*access.node));
        return "";
    }

    std::string check_footprints() {
        for (const Access* access : split_.accesses) {
            if (!access->atomic.empty()) {
                if (std::string why_not = check_atomic(*access); !why_not.empty()) return why_not;
            } else if (may_conflict({access}, split_.accesses) && !add_footprint(*access)) {
                return fmt::format("two iterations may meet at {}", quoted(*access));
            }
        }
        std::map<std::string, Polynomial> origins;
        for (Footprint& footprint : split_.footprints) {
            footprint.start =
                footprint.start - origins.try_emplace(footprint.buffer, footprint.start).first->second;
            if (!can_evaluate(footprint))
                return fmt::format("it cannot test where it writes '{}'", footprint.buffer);
            for (const Footprint* other = split_.footprints.data(); other != &footprint; other++)
                if (follows(footprint, *other))
                    return fmt::format("an iteration touches an earlier one's part of '{}'",
                                       footprint.buffer);
        }
        return "";
    }

    // As a[i] and a[i - 1] do. The kernel's test would find that too, on every call.
    bool follows(const Footprint& one, const Footprint& other) const {
        if (one.buffer != other.buffer || !(one.writes || other.writes) || one.step != other.step)
            return false;
        const Polynomial iteration =
            shape().step ? one.step * polynomial(body_.variables(), *shape().step) : one.step;
        const Polynomial distance = one.start - other.start;
        for (const int count : {-2, -1, 1, 2})
            if (distance == iteration * Polynomial::of(count)) return true;
        return false;
    }

    bool add_footprint(const Access& access) {
        const std::optional<Polynomial> address = facts_.address_of(access);
        if (!address || access.memory.kind != Memory::Kind::buffer || access.size_bytes == 0) return false;
        Footprint made{.buffer = access.memory.buffer,
                       .start = *address,
                       .size_bytes = access.size_bytes,
                       .writes = access.writes};
        const auto take_step = [&](const Variable& counter) {
            std::optional<Polynomial> step = made.start.coefficient(atom_of(counter));
            made.start = made.start.without(atom_of(counter));
            return step && facts_.is_steady(*step) ? step : std::nullopt;
        };
        const std::optional<Polynomial> cursors = take_cursors(made.start);
        if (!cursors) return false;
        const std::optional<Polynomial> step = take_step(*shape().counter);
        if (!step || (access.writes && step->terms.empty()) || !is_within(*access.node, *shape().body))
            return false;
        made.step = *step;
        for (const Node* around = body_.parent(*access.node); around != &facts_.loop();
             around = body_.parent(*around)) {
            const std::optional<syntax::CountedLoop> inner = counted_loop(body_.variables(), *around);
            if (!inner || !made.start.has(atom_of(*inner->counter))) continue;
            const std::optional<Polynomial> inner_step = take_step(*inner->counter);
            if (!inner_step || !has_steady_range(*inner) || !is_within(*access.node, *inner->body))
                return false;
            made.inner.push_back({*inner, *inner_step});
        }
        if (!facts_.is_steady(made.start)) return false;
        made.start = made.start + *cursors;
        const auto is_alike = [](const Footprint::Inner& one, const Footprint::Inner& other) {
            return one.shape.loop == other.shape.loop && one.step == other.step;
        };
        for (Footprint& known : split_.footprints)
            if (known.buffer == made.buffer && known.start == made.start && known.step == made.step &&
                known.size_bytes == made.size_bytes &&
                std::ranges::equal(known.inner, made.inner, is_alike)) {
                known.writes |= made.writes;
                return true;
            }
        split_.footprints.push_back(std::move(made));
        return true;
    }

    bool has_steady_range(const syntax::CountedLoop& inner) const {
        return inner.first && goes_its_way(inner) &&
               std::ranges::all_of(std::array{inner.first, inner.bound, inner.step}, [&](const Node* part) {
                   return !part || (facts_.is_steady(*part) && !body_.reads_memory(*part));
               });
    }

    // Before the loop, though that may not run, and by its atoms' names.
    bool can_evaluate(const Polynomial& polynomial) const {
        for (const auto& [monomial, coefficient] : polynomial.terms)
            for (const syntax::Atom& atom : monomial) {
                if (atom.kind == syntax::Atom::Kind::expression && body_.reads_memory(*atom.node))
                    return false;
                if (atom.kind != syntax::Atom::Kind::variable && atom.kind != syntax::Atom::Kind::field)
                    continue;
                const std::string& name = body_.variables().all().at(atom.at).declaration->text;
                for (const auto& [at, other] : body_.variables().all())
                    if (at > atom.at && at < facts_.loop().begin && other.declaration->text == name)
                        return false;
            }
        return true;
    }

    bool can_evaluate(const Footprint& footprint) const {
        return can_evaluate(footprint.start) && can_evaluate(footprint.step) &&
               std::ranges::all_of(footprint.inner,
                                   [&](const Footprint::Inner& one) { return can_evaluate(one.step); });
    }

    const Body& body_;
    LoopFacts facts_;
    SplitLoop split_;
    Accesses reduced_;
};

}  // namespace

Splitting split_loop(const Body& body, const Node& loop) {
    const std::optional<syntax::CountedLoop> shape = counted_loop(body.variables(), loop);
    if (!shape) return {.why_not = "it does not count one integer, and nothing else, towards a bound"};
    return LoopSplitter(body, *shape).split();
}

}  // namespace warptune::loops
