// Proves that the turns of a grid-stride loop keep to different bytes of each buffer that is written.
#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <utility>

#include "core/arguments.hpp"
#include "core/input_error.hpp"
#include "tuner/transforms/atomics/buffer_uses.hpp"
#include "tuner/transforms/grid/counter_digits.hpp"
#include "tuner/transforms/grid/grid_loop.hpp"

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
        if (std::ranges::all_of(uses, is_placed))
            for (const auto proof : {&TurnSeparator::have_own_strides, &TurnSeparator::have_own_digits}) {
                std::vector<Expression> earlier = std::exchange(grid_.conditions, {});
                const bool is_proved =
                    (this->*proof)(uses) && hold_when_tuned(grid_.conditions, kernel_.tuned_scope);
                if (is_proved) std::ranges::move(grid_.conditions, std::back_inserter(earlier));
                grid_.conditions = std::move(earlier);
                if (is_proved) return true;
            }
        if (only_set_flags(uses)) return true;
        if (!only_accumulate(uses)) return false;
        grid_.adds_floats |= uses[0].atomic->is_float();
        return true;
    }

    // As in `*changed = true`: all store one constant, so their order does not matter.
    bool only_set_flags(const std::vector<BufferUse>& uses) const {
        std::set<std::pair<std::size_t, std::int64_t>> stored;
        for (const BufferUse& use : uses) {
            const syntax::Node& target = *use.site.node;
            const syntax::Node& store = *tree_.parent(target);
            if (!is_assignment(store) || store.text != "=" || &target != store.children.data() ||
                target.is_packed || !stripped(store.children[1]).has_value ||
                !is_within(in_kernel(use.site), *grid_.loop.body))
                return false;
            stored.emplace(tree_.type_of(target).bare, stripped(store.children[1]).value);
        }
        return stored.size() == 1;
    }

    // The same in all turns of a thread, and wherever it is read.
    bool is_steady(const syntax::Atom& atom) const {
        if (atom.kind == syntax::Atom::Kind::expression)
            return launch_value(tree_, {0, atom.node}).has_value();
        if (atom.kind != syntax::Atom::Kind::variable) return true;
        const syntax::Variable& variable = variables_.all().at(atom.at);
        if (launch_value(tree_, {0, variable.declaration})) return true;
        return !is_within(*variable.declaration, *grid_.loop.loop) &&
               !variable.changes_in(*grid_.loop.loop) &&
               (variable.is_fixed() || only_value(variables_, variable));
    }

    bool is_steady(const syntax::Polynomial& sum) const {
        return sum.all_atoms([&](const syntax::Atom& atom) { return is_steady(atom); });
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
    bool have_own_strides(const std::vector<BufferUse>& uses) {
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
            if (use.offset_bytes->bits < 64 && (stride->constant() != size_bytes || grid_.has_wide_counter))
                grid_.conditions.push_back(formula(
                    "stride * end <= most",
                    {{"stride", *stride_bytes}, {"end", grid_.end}, {"most", Expression(size_bytes << 32)}}));
        }
        return true;
    }

    // The loop around the use that counts the atom up, if that is all that the variable is for.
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

    // The most that an inner loop's counter can be. It is not negative either, if the call passes.
    std::optional<Expression> last_counter(const syntax::CountedLoop& loop) {
        const std::optional<LaunchValue> bound = launch_value(tree_, {0, loop.bound});
        if (!bound || !is_relied_on(bound) || !is_relied_on(position_value(tree_, {0, loop.first})) ||
            (loop.step && !is_relied_on(position_value(tree_, {0, loop.step}))))
            return std::nullopt;
        return formula(loop.comparison == "<" ? "max(bound - 1, 0)" : "bound", {{"bound", bound->value}});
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
            if (!loop || !factor || !of_arguments(*factor) || !last_counter(*loop)) return std::nullopt;
            const syntax::Polynomial bound = polynomial(variables_, *loop->bound);
            if (!is_steady(bound)) return std::nullopt;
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

    std::optional<Expression> of_any_sign(const syntax::Polynomial& sum) {
        syntax::Polynomial gains, losses;
        for (const auto& [monomial, coefficient] : sum.terms)
            (coefficient > 0 ? gains : losses).terms[monomial] = coefficient > 0 ? coefficient : -coefficient;
        const std::optional<Expression> more = of_arguments(gains), less = of_arguments(losses);
        if (!more || !less) return std::nullopt;
        return formula("more - less", {{"more", *more}, {"less", *less}});
    }

    // Has the launcher check that it is not negative, as where rows have a pitch of their own.
    bool is_checked(const syntax::Polynomial& sum) {
        const std::optional<Expression> value = of_any_sign(sum);
        if (!value) return false;
        const Expression condition = formula("value >= 0", {{"value", *value}});
        if (!hold_when_tuned({condition}, kernel_.tuned_scope)) return false;
        grid_.conditions.push_back(condition);
        return true;
    }

    // As in out[j * n + i], where i < n: but for whole planes, a turn's bytes lie within one stride.
    bool lie_in_columns(std::vector<BufferUse> uses, const syntax::Polynomial& stride) {
        const syntax::Polynomial plane = stride * polynomial(variables_, *grid_.loop.bound);
        if (!grid_.is_end_known || grid_.loop.comparison != "<" || plane.terms.size() != 1 ||
            !is_steady(plane))
            return false;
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

    // Takes from the offset all that changes from turn to turn, or within one.
    std::optional<std::vector<AddressPart>> take_parts(BufferUse& use, const Scope& tuned) {
        syntax::Polynomial& offset = use.offset_bytes.value();
        std::set<syntax::Atom> moving;
        for (const auto& [monomial, coefficient] : offset.terms)
            std::ranges::copy_if(
                monomial, std::inserter(moving, moving.end()),
                [&](const syntax::Atom& atom) { return atom == counter_ || !is_steady(atom); });
        std::vector<std::pair<CounterDigit, Expression>> digits;
        std::vector<AddressPart> parts;
        const syntax::Node& place = in_kernel(use.site);
        for (const syntax::Atom& atom : moving) {
            const std::optional<syntax::Polynomial> factor = offset.coefficient(atom);
            const std::optional<Expression> stride_bytes = factor ? of_any_sign(*factor) : std::nullopt;
            if (!stride_bytes) return std::nullopt;
            const std::optional<syntax::CountedLoop> loop = inner_loop(atom, place);
            if (const std::optional<Expression> most = loop ? last_counter(*loop) : std::nullopt)
                parts.push_back({*stride_bytes, *most});
            else if (const std::optional<CounterDigit> digit = counter_digit(tree_, atom, place, grid_))
                digits.emplace_back(*digit, *stride_bytes);
            else
                return std::nullopt;
            offset = offset.without(atom);
        }
        std::ranges::move(parts_of_digits(digits, tuned, grid_), std::back_inserter(parts));
        return parts;
    }

    // As in out[i % width * height + i / width]: each part's stride passes all that the shorter ones span.
    bool have_own_digits(const std::vector<BufferUse>& uses) try {
        constexpr std::size_t most_parts = 10;
        const Scope& tuned = kernel_.tuned_scope;
        BufferUse first = uses[0];
        std::optional<std::vector<AddressPart>> parts = take_parts(first, tuned);
        if (!parts || parts->size() > most_parts) return false;
        std::int64_t begin = 0, end = 0;
        bool may_wrap = false;
        for (BufferUse use : uses) {
            if (take_parts(use, tuned) != parts) return false;
            const syntax::Polynomial apart = use.offset_bytes.value() - first.offset_bytes.value();
            const std::optional<std::int64_t> apart_bytes = apart.constant();
            if (!apart_bytes) return false;
            begin = std::min(begin, *apart_bytes);
            end = std::max(end, *apart_bytes + static_cast<std::int64_t>(use.size_bytes));
            may_wrap |= apart.bits < 64;
        }
        for (AddressPart& part : *parts)
            if (part.stride_bytes.evaluate_int(tuned) < 0)
                part.stride_bytes = formula("-stride", {{"stride", part.stride_bytes}});
        std::ranges::stable_sort(
            *parts, {}, [&](const AddressPart& part) { return part.stride_bytes.evaluate_int(tuned); });
        Expression span_bytes(end - begin);
        for (const AddressPart& part : *parts) {
            const Expression::Replacements names{
                {"stride", part.stride_bytes}, {"most", part.most}, {"span", span_bytes}};
            grid_.conditions.push_back(formula("most == 0 or stride >= span", names));
            span_bytes = formula("span + stride * most", names);
        }
        if (may_wrap) grid_.conditions.push_back(formula("span <= 4294967296", {{"span", span_bytes}}));
        return true;
    } catch (const InputError&) {
        return false;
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
