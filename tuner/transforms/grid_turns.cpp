// Proves that the turns of a grid-stride loop keep to different bytes of each buffer that is written.
#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "core/arguments.hpp"
#include "tuner/transforms/buffer_uses.hpp"
#include "tuner/transforms/grid_loop.hpp"

namespace warptune {
namespace {

class TurnSeparator {
public:
    TurnSeparator(const KernelTree& tree, GridLoop& grid)
        : tree_(tree),
          kernel_(tree.kernel()),
          variables_(tree.variables()),
          grid_(grid),
          counter_(atom_of(*grid.loop.counter)) {}

    std::string why_not() {
        if (writes_elsewhere()) return "it may reach what it writes by another way than its arguments";
        std::map<std::string, std::vector<const KnownPointer*>> by_memory;
        for (const KnownPointer& pointer : kernel_.pointers)
            by_memory[owner_of(kernel_.call, pointer.buffer).name].push_back(&pointer);
        for (const auto& [name, pointers] : by_memory) {
            const auto is_written = [&](const KnownPointer* one) {
                return pointer_use(kernel_.facts, one->parameter, one->buffer.offset_bytes).written;
            };
            if (std::ranges::any_of(pointers, is_written) && !keep_apart(pointers))
                return fmt::format("two turns of its loop may use the same element of '{}', which it writes",
                                   name);
        }
        return "";
    }

private:
    bool writes_elsewhere() const {
        const PtxFacts& facts = kernel_.facts;
        for (std::size_t index = 0; index < facts.parameters.size(); index++)
            for (const auto& word : facts.parameters[index].pointers) {
                const auto is_it = [&](const KnownPointer& pointer) {
                    return pointer.parameter == index && pointer.buffer.offset_bytes == word.first;
                };
                if (word.second.written && std::ranges::none_of(kernel_.pointers, is_it)) return true;
            }
        return facts.unknown.read || facts.unknown.written || facts.calls.contains("malloc") ||
               std::ranges::any_of(facts.variables, [](const auto& named) { return named.second.written; });
    }

    // The node of the kernel's own body that leads there.
    const syntax::Node& in_kernel(TreeSite site) const {
        const syntax::Activation& activation = tree_.graph().activations()[site.activation];
        return activation.call ? in_kernel({activation.caller, activation.call}) : *site.node;
    }

    bool keep_apart(const std::vector<const KnownPointer*>& pointers) {
        std::vector<BufferUse> uses;
        for (const KnownPointer* pointer : pointers) {
            std::optional<std::vector<BufferUse>> own = buffer_uses(tree_, *pointer);
            if (!own) return false;
            for (BufferUse& use : *own) {
                if (use.offset_bytes)
                    use.offset_bytes =
                        *use.offset_bytes +
                        syntax::Polynomial::of(static_cast<std::int64_t>(pointer->buffer.lead_bytes));
                uses.push_back(std::move(use));
            }
        }
        if (uses.empty()) return false;
        const auto is_placed = [&](const BufferUse& use) {
            return use.offset_bytes && use.offset_bytes->bits >= 32 && use.size_bytes > 0 &&
                   is_within(in_kernel(use.site), *grid_.loop.body);
        };
        if (std::ranges::all_of(uses, is_placed) && have_own_bytes(uses)) return true;
        if (!only_accumulate(uses)) return false;
        grid_.adds_floats |= uses[0].atomic->is_float();
        return true;
    }

    // The same in all turns of a thread, and wherever it is read.
    bool is_steady(const syntax::Atom& atom) const {
        if (atom.kind != syntax::Atom::Kind::variable) return atom.kind != syntax::Atom::Kind::expression;
        const syntax::Variable& variable = variables_.all().at(atom.at);
        if (launch_value(tree_, {0, variable.declaration})) return true;
        return !is_within(*variable.declaration, *grid_.loop.loop) &&
               !variable.changes_in(*grid_.loop.loop) &&
               (variable.is_fixed() || only_value(variables_, variable));
    }

    bool is_steady(const syntax::Polynomial& sum) const {
        return std::ranges::all_of(sum.terms, [&](const auto& term) {
            return std::ranges::all_of(term.first, [&](const syntax::Atom& atom) { return is_steady(atom); });
        });
    }

    // Makes its conditions the loop's, so that it is not negative.
    bool is_relied_on(const std::optional<LaunchValue>& value) {
        if (value) std::ranges::copy(value->conditions, std::back_inserter(grid_.conditions));
        return value.has_value();
    }

    // For a polynomial in arguments whose coefficients are positive. So it is not negative, if the call
    // passes.
    std::optional<Expression> of_arguments(const syntax::Polynomial& sum) {
        Expression total;
        for (const auto& [monomial, coefficient] : sum.terms) {
            Expression product(coefficient);
            for (const syntax::Atom& atom : monomial) {
                const std::optional<LaunchValue> factor =
                    atom.node ? launch_value(tree_, {0, atom.node}) : std::nullopt;
                if (!factor) return std::nullopt;
                std::ranges::copy(factor->conditions, std::back_inserter(grid_.conditions));
                product = formula("a * b", {{"a", product}, {"b", factor->value}});
            }
            if (coefficient < 0) return std::nullopt;
            total = formula("a + b", {{"a", total}, {"b", product}});
        }
        return total;
    }

    // Every use is at stride * counter + rest.
    bool have_own_bytes(const std::vector<BufferUse>& uses) {
        const std::optional<syntax::Polynomial> stride = uses[0].offset_bytes->coefficient(counter_);
        const auto has_stride = [&](const BufferUse& use) {
            return use.offset_bytes->coefficient(counter_) == stride;
        };
        if (!stride || stride->terms.empty() || !std::ranges::all_of(uses, has_stride)) return false;
        const std::optional<Expression> stride_bytes = of_arguments(*stride);
        // A thread's counters are at least this far apart.
        std::int64_t least_step = 0;
        for (const auto& term : polynomial(variables_, *grid_.loop.step).terms)
            least_step = std::gcd(least_step, term.second);
        if (!stride_bytes || (!lie_in_rows(uses, *stride * syntax::Polynomial::of(least_step)) &&
                              !lie_in_columns(uses, *stride)))
            return false;
        // An index that wraps could come back to an earlier turn's.
        for (const BufferUse& use : uses) {
            const std::int64_t size_bytes = static_cast<std::int64_t>(use.size_bytes);
            if (use.offset_bytes->bits < 64 && stride->constant() != size_bytes)
                grid_.conditions.push_back(formula(
                    "stride * end <= most",
                    {{"stride", *stride_bytes}, {"end", grid_.end}, {"most", Expression(size_bytes << 32)}}));
        }
        return true;
    }

    // The loop around the use that counts the atom up, if that is all that the variable is
    // for.
    std::optional<syntax::CountedLoop> inner_loop(const syntax::Atom& atom, const syntax::Node& use) const {
        if (atom.kind != syntax::Atom::Kind::variable) return std::nullopt;
        const syntax::Variable& variable = variables_.all().at(atom.at);
        const auto around = [&](const syntax::Node& node) -> std::optional<syntax::CountedLoop> {
            for (const syntax::Node* above = &node; above && above != grid_.loop.loop;
                 above = tree_.parent(*above))
                if (auto loop = counted_loop(variables_, *above); loop && loop->counter == &variable)
                    return loop;
            return std::nullopt;
        };
        std::optional<syntax::CountedLoop> loop = around(use);
        if (!loop || !loop->first || loop->counts_down || !loop->comparison.starts_with('<') ||
            !is_within(use, *loop->body) || tree_.type_of(*variable.declaration).size_bytes < 4 ||
            !std::ranges::all_of(variable.names,
                                 [&](const syntax::Node* name) { return around(*name).has_value(); }))
            return std::nullopt;
        return loop;
    }

    // The least and the most that the rest of the use's offset can be.
    std::optional<std::pair<syntax::Polynomial, syntax::Polynomial>> range_of(const BufferUse& use) {
        const syntax::Polynomial rest = use.offset_bytes->without(counter_);
        std::set<syntax::Atom> moving;
        for (const auto& [monomial, coefficient] : rest.terms)
            std::ranges::copy_if(monomial, std::inserter(moving, moving.end()),
                                 [&](const syntax::Atom& atom) { return !is_steady(atom); });
        syntax::Polynomial least = rest, most = rest;
        for (const syntax::Atom& atom : moving) {
            const std::optional<syntax::CountedLoop> loop = inner_loop(atom, in_kernel(use.site));
            const std::optional<syntax::Polynomial> factor = rest.coefficient(atom);
            if (!loop || !factor || !of_arguments(*factor)) return std::nullopt;
            const syntax::Polynomial bound = polynomial(variables_, *loop->bound);
            if (!is_steady(bound) || !is_relied_on(launch_value(tree_, {0, loop->bound})) ||
                !is_relied_on(position_value(tree_, {0, loop->first})) ||
                (loop->step && !is_relied_on(position_value(tree_, {0, loop->step}))))
                return std::nullopt;
            const std::int64_t first = polynomial(variables_, *loop->first).constant().value_or(0);
            least = least.without(atom) + *factor * syntax::Polynomial::of(first);
            most = most.without(atom) +
                   *factor * (bound - syntax::Polynomial::of(loop->comparison == "<" ? 1 : 0));
        }
        return std::pair(least, most);
    }

    // As in out[3 * i + 1] or out[i * width + j]: all of a turn's bytes lie within one stride.
    bool lie_in_rows(const std::vector<BufferUse>& uses, const syntax::Polynomial& stride) {
        std::vector<std::pair<syntax::Polynomial, syntax::Polynomial>> ranges;
        for (const BufferUse& use : uses) {
            const auto range = range_of(use);
            if (!range) return false;
            ranges.emplace_back(range->first, range->second + syntax::Polynomial::of(
                                                                  static_cast<std::int64_t>(use.size_bytes)));
        }
        for (const auto& [begin, ignored_end] : ranges)
            for (const auto& [ignored_begin, end] : ranges) {
                const syntax::Polynomial spare = stride - (end - begin);
                const std::optional<std::int64_t> known = spare.constant();
                if (known ? *known < 0 : !is_checked(spare)) return false;
            }
        return true;
    }

    // Has the launcher check that it is not negative, as where rows have a pitch of their own.
    bool is_checked(const syntax::Polynomial& sum) {
        syntax::Polynomial gains, losses;
        for (const auto& [monomial, coefficient] : sum.terms)
            (coefficient > 0 ? gains : losses).terms[monomial] = coefficient > 0 ? coefficient : -coefficient;
        const std::optional<Expression> more = of_arguments(gains), less = of_arguments(losses);
        if (!more || !less) return false;
        const Expression condition = formula("more >= less", {{"more", *more}, {"less", *less}});
        if (!hold_when_tuned({condition}, kernel_.call)) return false;
        grid_.conditions.push_back(condition);
        return true;
    }

    // As in out[j * n + i], where i < n: but for whole planes, a turn's bytes lie within one stride.
    bool lie_in_columns(std::vector<BufferUse> uses, const syntax::Polynomial& stride) {
        const syntax::Polynomial plane = stride * polynomial(variables_, *grid_.loop.bound);
        if (grid_.loop.comparison != "<" || plane.terms.size() != 1 || !is_steady(plane)) return false;
        const syntax::Monomial& factors = plane.terms.begin()->first;
        const std::int64_t plane_bytes = plane.terms.begin()->second;
        if (plane_bytes <= 0) return false;
        const auto is_signed_value = [&](const syntax::Atom& atom) {
            return atom.node && tree_.type_of(*atom.node).number == syntax::Type::Number::signed_integer;
        };
        for (BufferUse& use : uses) {
            syntax::Polynomial& offset = use.offset_bytes.value();
            // An unsigned product may wrap to anywhere.
            std::erase_if(offset.terms, [&](const auto& term) {
                return term.second % plane_bytes == 0 && std::ranges::count(term.first, counter_) == 0 &&
                       std::includes(term.first.begin(), term.first.end(), factors.begin(), factors.end()) &&
                       (offset.bits == 64 || std::ranges::all_of(term.first, is_signed_value));
            });
        }
        return lie_in_rows(uses, stride);
    }

    const KernelTree& tree_;
    const KnownKernel& kernel_;
    const syntax::Variables& variables_;
    GridLoop& grid_;
    syntax::Atom counter_;
};

}  // namespace

std::string why_turns_meet(const KernelTree& tree, GridLoop& grid) {
    return TurnSeparator(tree, grid).why_not();
}

}  // namespace warptune
