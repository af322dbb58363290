// Runs a grid-stride loop on another grid: one that gives each thread one turn, or one that fills the device.
// The transformations that follow take that for the launch that was written.
#include <fmt/format.h>

#include <algorithm>

#include "core/arguments.hpp"
#include "core/input_error.hpp"
#include "tuner/rewrite/built_ins.hpp"
#include "tuner/rewrite/hazards.hpp"
#include "tuner/rewrite/loops.hpp"
#include "tuner/transforms/grid/grid_loop.hpp"
#include "tuner/transforms/transform.hpp"
#include "tuner/variant/assumptions.hpp"

namespace warptune {
namespace {

constexpr const char* another_grid = "another grid";

bool may_stride_by_grid(const Unit& unit) {
    const TokenSpan body = unit.kernel_parts().body;
    return contains_token(body, "gridDim"_id) &&
           (contains_token(body, "for"_id) || contains_token(body, "while"_id));
}

class ChooseGrid final : public Transform {
public:
    explicit ChooseGrid(KnownKernel& kernel) : kernel_(kernel) {
        if (!may_stride_by_grid(kernel.unit())) return;
        found_.why_not = why_threads_are_tied(kernel.unit(), kernel.facts, false);
        if (found_.why_not.empty() && kernel.read_graph()) {
            tree_.emplace(kernel);
            found_ = find_grid_loop(*tree_);
        }
    }

    std::vector<TrialEdit> trials() override {
        if (!found_.loop) return {};
        const auto edit = [this](VariantDraft& draft) {
            if (found_.loop->is_end_known) run_once(draft);
            keep_counter_from_wrapping(draft);
        };
        const auto back_off = [this] {
            found_ = {.why_not = "its loop does not compile in another form"};
            return false;
        };
        std::vector<TrialEdit> all{{edit, back_off}};
        if (found_.why_not.empty()) all.push_back(handing_trial());
        return all;
    }

    void offer(Offer& offer) const override {
        const bool can_move = offer.allows(another_grid, found_.why_not);
        if (!found_.loop || (found_.loop->adds_floats && !offer.allows_reordering(another_grid))) return;
        const Launch launch = replaced(offer.users.launch, as_replacements(offer.users.first_values));
        const Geometry written = evaluate(launch, kernel_.tuned_scope);
        std::vector<Value> values{"as_written"};
        std::set<unsigned> tried{written.grid[found_.loop->axis]};
        for (const char* how : {"1_wave", "4_waves", "one_pass"}) {
            const std::optional<NewGrid> grid = new_grid(how, launch, written);
            // Even on the written grid, a loop that is known to run once is faster.
            if (grid &&
                (how == std::string_view("one_pass") || (grid->is_short && tried.insert(grid->tuned).second)))
                values.emplace_back(how);
        }
        if (values.size() == 1) {
            if (can_move)
                offer.allows(another_grid,
                             "its loop is too short to need one, or its counter might overflow");
            return;
        }
        offer.add(knob::grid, values);
        offer.hold(fmt::format("{} == 'one_pass'", knob::grid), unroll_knob());

        const auto propose = [&](const char* how, Scope others) {
            others[knob::grid] = how;
            if (std::ranges::count(values, Value(how)) > 0)
                offer.propose({Bottleneck::small_grid, Bottleneck::small_blocks}, std::move(others));
        };
        propose("one_pass", {{knob::block[0], 256}, {knob::items, 4}, {knob::restricted, true}});
        propose("4_waves", {});
        propose("one_pass",
                {{knob::items, 4}, {knob::adjacent, true}, {knob::restricted, true}, {knob::aligned, true}});
        propose("1_wave", {});
        propose("one_pass", {});
    }

    void apply(const Scope& values, VariantDraft& draft) const override {
        const std::string how = chosen(values, knob::grid, "as_written").as_string();
        if (how == "as_written" || !found_.loop) return;
        const std::optional<NewGrid> grid = new_grid(how, draft.step().launch, draft.written);
        if (!grid) return;
        for (const Expression& condition : grid->conditions) assume(draft.variant.route, condition);
        draft.step().launch.grid[found_.loop->axis] = grid->blocks;
        draft.written.grid[found_.loop->axis] = grid->tuned;
        draft.is_regridded = true;
        draft.needs_distinct_buffers |= found_.why_not.empty();
        if (found_.loop->adds_floats) draft.reorder_sums();
        if (how == "one_pass") run_once(draft);
        keep_counter_from_wrapping(draft);
    }

private:
    struct NewGrid {
        Expression blocks;
        std::vector<Expression> conditions;
        unsigned tuned = 0;     // the blocks in the call that is tuned
        bool is_short = false;  // which give some thread several turns
    };

    // With blockIdx and gridDim as arguments, only a library can still read them.
    TrialEdit handing_trial() {
        const auto edit = [this](VariantDraft& draft) {
            draft.take_as_arguments(find_block_built_ins(kernel_.unit(), nullptr));
        };
        const auto back_off = [this] {
            found_.why_not = "its body does not compile in another form";
            return false;
        };
        const auto inspect = [this](const PtxFacts& facts) {
            for (const std::string& name : facts.special_registers)
                if (name.find("ctaid") != std::string::npos)
                    found_.why_not = fmt::format("code outside the kernel's body reads %{}", name);
        };
        return {edit, back_off, inspect};
    }

    // The loop's `first` or `step` on that many blocks, in the first or the last thread.
    Expression on_grid(const Expression& value, const Launch& launch, const Expression& blocks,
                       bool is_last) const {
        Expression::Replacements built_ins;
        for (std::size_t axis = 0; axis < 3; axis++) {
            const auto add = [&](const char* size, const char* index, const Expression& count) {
                built_ins[fmt::format("{}.{}", size, "xyz"[axis])] = count;
                built_ins[fmt::format("{}.{}", index, "xyz"[axis])] =
                    formula(is_last ? "count - 1" : "0", {{"count", count}});
            };
            add("gridDim", "blockIdx", axis == found_.loop->axis ? blocks : launch.grid[axis]);
            add("blockDim", "threadIdx", launch.block[axis]);
        }
        return value.replace(built_ins);
    }

    // The blocks along the loop's axis that the device holds at once.
    std::int64_t wave_blocks(const Geometry& written) const {
        const Target& target = kernel_.target;
        const auto threads = static_cast<unsigned>(volume(written.block));
        // Small blocks do not fill a multiprocessor until the block's shape is changed too.
        const unsigned resident = std::max(most_resident_blocks(target.arch, threads),
                                           most_resident_blocks(target.arch, 256) * 256 / threads);
        std::int64_t blocks = std::int64_t{target.multiprocessors} * resident;
        for (std::size_t axis = 0; axis < 3; axis++)
            if (axis != found_.loop->axis) blocks /= written.grid[axis];
        return std::max<std::int64_t>(blocks, 1);
    }

    // Nothing if the call that is tuned would not pass its checks.
    std::optional<NewGrid> new_grid(std::string_view how, const Launch& launch, const Geometry& written) const
        try {
        const GridLoop& loop = found_.loop.value();
        const bool is_one_pass = how == "one_pass";
        if (is_one_pass ? !loop.is_end_known : !found_.why_not.empty()) return std::nullopt;
        const Expression per_block = on_grid(loop.step, launch, Expression(1), false);
        const Expression needed = formula("ceil_div(max(end - first, 1), per_block)",
                                          {{"end", loop.end},
                                           {"first", on_grid(loop.first, launch, Expression(1), false)},
                                           {"per_block", per_block}});
        const Expression waves(wave_blocks(written) * (how == "4_waves" ? 4 : 1));
        const Expression::Replacements counts{
            {"needed", needed}, {"waves", waves}, {"old", launch.grid[loop.axis]}};
        // With a turn for each thread, a float in memory would take every term alone, and stop growing at
        // 2^24.
        const bool keeps_grid = is_one_pass && (!found_.why_not.empty() || loop.has_float_sums);
        NewGrid grid{formula(keeps_grid          ? "old"
                             : is_one_pass       ? "needed"
                             : loop.is_end_known ? "min(needed, waves)"
                                                 : "waves",
                             counts),
                     loop.conditions};
        grid.conditions.push_back(formula("per_block > 0", {{"per_block", per_block}}));
        grid.conditions.push_back(formula(keeps_grid ? "old >= needed" : "old > 0", counts));

        // Nothing may wrap on either grid. The counter passes the end by less than a step.
        const Expression larger =
            formula("max(new, old)", {{"new", grid.blocks}, {"old", launch.grid[loop.axis]}});
        const Expression::Replacements parts{{"first", on_grid(loop.first, launch, larger, true)},
                                             {"step", on_grid(loop.step, launch, larger, true)},
                                             {"end", loop.end}};
        grid.conditions.push_back(formula("max(first, step) <= 2147483647", parts));
        if (loop.is_end_known && !loop.has_wide_counter)
            grid.conditions.push_back(formula("end + step <= 2147483648", parts));
        if (!hold_when_tuned(grid.conditions, kernel_.tuned_scope)) return std::nullopt;
        const Scope& tuned = kernel_.tuned_scope;
        grid.tuned = static_cast<unsigned>(grid.blocks.evaluate_int(tuned));
        grid.is_short = grid.tuned < needed.evaluate_int(tuned);
        return grid.tuned <= max_grid[loop.axis] ? std::optional(std::move(grid)) : std::nullopt;
    } catch (const InputError&) {
        return std::nullopt;
    }

    void run_once(VariantDraft& draft) const {
        const syntax::CountedLoop& loop = found_.loop.value().loop;
        const std::string flag = unused_name(kernel_.unit(), "is_first_pass");
        draft.code.handed.push_back({flag, "bool", "true"});
        draft.code.edits.push_back({0, loop.condition->begin, loop.condition->end, flag + " && ", ""});
        draft.code.edits.push_back({0, loop.advance->begin, loop.advance->end, flag + " = false, ", ""});
        draft.runs_grid_loop_once = true;
    }

    // No launcher can check a bound that it does not know.
    void keep_counter_from_wrapping(VariantDraft& draft) const {
        const GridLoop& grid = found_.loop.value();
        if (grid.is_end_known || grid.has_wide_counter || !found_.why_not.empty()) return;
        draft.code.edits.push_back(
            {0, grid.loop.step->begin, grid.loop.step->end,
             fmt::format("warptune::safe_step({}, ", grid.loop.counter->declaration->text), ")"});
    }

    std::string unroll_knob() const {
        const Token* keyword = tree_->variables().tokens()[found_.loop.value().loop.loop->begin];
        const std::vector<Loop> loops = find_loops(kernel_.unit(), nullptr);
        const auto own = std::ranges::find(loops, keyword, &Loop::keyword);
        return own == loops.end() ? "" : knob::unroll(own->name);
    }

    const KnownKernel& kernel_;
    std::optional<KernelTree> tree_;  // which the loop points into
    FoundGridLoop found_;
};

}  // namespace

std::unique_ptr<Transform> make_grid(KnownKernel& kernel) {
    return std::make_unique<ChooseGrid>(kernel);
}

}  // namespace warptune
