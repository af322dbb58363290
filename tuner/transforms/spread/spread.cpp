// Gives each thread's loops to a team of threads, or keeps their sums in registers. tuner/loops proves what
// it can, the kernel tests the rest, and the launcher checks that no written buffer overlaps another.
#include "tuner/transforms/spread/spread.hpp"

#include <fmt/format.h>

#include "core/arguments.hpp"
#include "tuner/rewrite/hazards.hpp"
#include "tuner/rewrite/loops.hpp"

namespace warptune {
namespace {

constexpr const char* spreading_loops = "spreading loops over threads";
constexpr std::int64_t fewest_spread_trips = 8;

std::map<std::string, std::string> memory_of_pointers(const KnownKernel& kernel) {
    std::map<std::string, std::string> names;
    for (const KnownPointer& pointer : kernel.pointers)
        names[pointer.code] = owner_of(kernel.call, buffer_named(kernel.call, pointer.buffer.name)).name;
    return names;
}

class Spread final : public Transform {
public:
    using Node = syntax::Node;

    explicit Spread(KnownKernel& kernel) : kernel_(kernel) {
        const TokenSpan code = kernel.unit().kernel_parts().body;
        if (!contains_token(code, "for"_id) && !contains_token(code, "while"_id)) return;
        why_not_ = why_threads_are_tied(kernel.unit(), kernel.facts, true);
        const CallGraph* graph = why_not_.empty() ? kernel.read_graph() : nullptr;
        if (!graph) return;
        body_.emplace(kernel.unit(), graph->tree(), memory_of_pointers(kernel));
        why_not_ = body_->why_unclear();
        if (!why_not_.empty()) return;
        held_ = find_held_cells(*body_, {}, [](const Node&) { return true; });
        uses_ = find_built_ins(kernel.unit(), graph);
        why_not_ = uses_.why_not;
        if (!why_not_.empty()) return;
        named_loops_ = find_loops(kernel.unit(), graph);
        walk(body_->root(), [&](const Node& node) {
            if (node.is_loop) consider(node);
        });
        add_plan(
            "outer", [](const loops::SplitLoop&) { return true; }, false);
        add_plan(
            "inner", [](const loops::SplitLoop&) { return true; }, true);
        add_plan(
            "exact", [](const loops::SplitLoop& loop) { return !loop.reorders_floats; }, false);
    }

    std::vector<TrialEdit> trials() override {
        std::vector<TrialEdit> all;
        if (!held_.empty())
            all.push_back(
                {[this](VariantDraft& draft) { hold_cells(kernel_.unit(), *body_, held_, draft.code); },
                 [this] {
                     held_.clear();
                     return false;
                 }});
        if (plans_.empty()) return all;
        const auto refuse = [this](std::string why) {
            why_not_ = std::move(why);
            return false;
        };
        all.push_back({[this](VariantDraft& draft) { try_first_plan(draft); },
                       [refuse] {
                           return refuse(
                               "the body does not compile with its loops in lambdas, or with its built-ins "
                               "as parameters");
                       },
                       [refuse](const PtxFacts& facts) {
                           if (!facts.special_registers.empty())
                               refuse(fmt::format("code outside the kernel's body reads %{}",
                                                  *facts.special_registers.begin()));
                       }});
        return all;
    }

    void offer(Offer& offer) const override {
        if (!held_.empty()) offer_registers(offer);
        if (!offer.allows(spreading_loops, why_not_)) return;
        for (const auto& [what, why_not] : refusals_) offer.allows(what, why_not);
        const bool may_reorder = std::ranges::none_of(plans_, &SpreadPlan::reorders_floats) ||
                                 offer.allows_reordering("spreading sums of floats over threads");
        std::vector<const SpreadPlan*> offered;
        for (const SpreadPlan& plan : plans_)
            if (may_reorder ? plan.name != "exact" : !plan.reorders_floats()) offered.push_back(&plan);
        if (!offered.empty()) offer_teams(offer, offered);
    }

    void apply(const Scope& values, VariantDraft& draft) const override {
        if (chosen(values, knob::registers, false).truthy() && !held_.empty()) {
            hold_cells(kernel_.unit(), *body_, held_, draft.code);
            draft.needs_distinct_buffers = true;
        }
        const auto plan =
            std::ranges::find(plans_, chosen(values, knob::spread, "none").as_string(), &SpreadPlan::name);
        if (plan == plans_.end() || !why_not_.empty()) return;
        const Team team = team_of(values);
        // The offer was made for another kernel, whose loops of that name may have reordered nothing.
        if ((team.has_phases() && !plan->schedule.why_no_phases.empty()) ||
            (plan->reorders_floats() && !draft.may_reorder_sums))
            return;
        const auto batch_of = [&](const Node& loop) { return batch(loop, values); };
        launch_teams(team, plan->schedule,
                     spread_body(kernel_.unit(), *body_, *plan, team.has_phases(), batch_of, draft.code),
                     uses_, draft);
        drop_restrict_of_written(draft);
        draft.needs_distinct_buffers = true;
        if (plan->reorders_floats()) draft.reorder_sums();
    }

private:
    void consider(const Node& loop) {
        // A grid-stride loop is spread already.
        const std::optional<syntax::CountedLoop> shape = counted_loop(body_->variables(), loop);
        const bool strides =
            shape && shape->step &&
            std::ranges::any_of(polynomial(body_->variables(), *shape->step).terms, [](const auto& term) {
                return std::ranges::any_of(
                    term.first, [](const syntax::Atom& atom) { return atom.text.starts_with("gridDim"); });
            });
        if (strides || (shape && likely_trips(kernel_, *body_, *shape) < fewest_spread_trips)) return;
        loops::Splitting splitting = split_loop(*body_, loop);
        if (splitting.loop)
            splittable_.emplace(&loop, std::move(*splitting.loop));
        else
            refusals_.emplace_back("spreading the loop at " + body_->cite(loop.begin), splitting.why_not);
    }

    template <class Allows>
    void choose(const Node& node, const Allows& allows, bool prefers_inner,
                std::vector<const loops::SplitLoop*>& split) const {
        const auto own = splittable_.find(&node);
        const bool can_split = own != splittable_.end() && allows(own->second);
        const std::size_t before = split.size();
        if (!can_split || prefers_inner)
            for (const Node& child : node.children) choose(child, allows, prefers_inner, split);
        if (can_split && split.size() == before) split.push_back(&own->second);
    }

    template <class Allows>
    void add_plan(const std::string& name, const Allows& allows, bool prefers_inner) {
        SpreadPlan plan{name};
        choose(body_->root(), allows, prefers_inner, plan.split);
        if (plan.split.empty() || !tried_.insert(plan.split).second) return;
        plan.schedule = make_schedule(*body_, plan.split);
        if (!plan.schedule.why_not.empty()) {
            refusals_.emplace_back("spreading the loop at " + body_->cite(plan.split[0]->shape.loop->begin),
                                   plan.schedule.why_not);
            return;
        }
        loops::Accesses taken;
        for (const loops::SplitLoop* loop : plan.split)
            std::ranges::copy(loop->cells, std::back_inserter(taken));
        plan.held = find_held_cells(*body_, taken,
                                    [&](const Node& loop) { return is_one_threads(loop, plan.schedule); });
        plans_.push_back(std::move(plan));
    }

    // Each time that it runs, one member runs it.
    bool is_one_threads(const Node& loop, const loops::Schedule& schedule) const {
        using StageKind = loops::Stage::Kind;
        return std::ranges::any_of(schedule.stages, [&](const loops::Stage& stage) {
            if (stage.kind == StageKind::loop) return is_within(loop, *stage.loop->shape.body);
            if (stage.kind == StageKind::tail)
                return loop.begin >= stage.statement->begin &&
                       is_within(loop, *body_->parent(*stage.statement));
            return stage.kind == StageKind::once && is_within(loop, *stage.statement);
        });
    }

    // With the built-ins as arguments, a register that is still read is read by code that nothing showed.
    void try_first_plan(VariantDraft& draft) const {
        KernelDraft& code = draft.code;
        for (const std::string_view name : uses_.names) draft.hand_built_in(name, std::string(name));
        code.handed.push_back(
            {team_name(kernel_.unit()), "const warptune::LaneTeam<32>", team_name(kernel_.unit())});
        for (const Handed& one : code.handed) code.further_parameters.push_back(one.type + " " + one.name);
        code.edits = uses_.edits;
        code.launch_bounds = "";
        spread_body(
            kernel_.unit(), *body_, plans_.front(), false, [](const Node&) { return 1; }, code);
    }

    static void offer_registers(Offer& offer) {
        offer.add(knob::registers, {false, true});
        // These edit the accesses that it replaces, or the reads that it copies.
        for (const char* other : {"layout.", "stage.", "items.wide"}) offer.hold(knob::registers, other);
        offer.propose({Bottleneck::repeated_stores}, {{knob::registers, true}, {knob::restricted, true}});
    }

    void offer_teams(Offer& offer, const std::vector<const SpreadPlan*>& plans) const {
        std::vector<Value> names{"none"};
        std::int64_t trips = 0;
        bool has_phases = false;
        for (const SpreadPlan* plan : plans) {
            names.emplace_back(plan->name);
            has_phases |=
                offer.allows(fmt::format("spreading the {} loops over warps and blocks", plan->name),
                             plan->schedule.why_no_phases);
            for (const loops::SplitLoop* loop : plan->split)
                trips = std::max(trips, likely_trips(kernel_, *body_, loop->shape));
        }
        const Team first;
        std::vector<Value> members{std::int64_t{first.members}}, blocks{1};
        for (std::int64_t count = 2; count <= (has_phases ? 1024 : 32) && count < 2 * trips; count *= 2)
            if (count != first.members) members.emplace_back(count);
        for (std::int64_t count = 2; has_phases && count <= 256 && 8 * count <= trips; count *= 2)
            blocks.emplace_back(count);
        offer.add(knob::spread, names);
        offer.add(knob::members, members);
        offer.add(knob::along, has_phases ? std::vector<Value>{"lanes", "warps"} : std::vector<Value>{});
        offer.add(knob::team_blocks, blocks);
        offer.add(knob::team_block, {std::int64_t{first.block_threads}, 128, 512, 1024});
        constrain(offer, plans, trips);
        for (const SpreadPlan* plan : plans)
            for (const Team& team :
                 likely_teams(kernel_, *body_, *plan, evaluate(offer.users.launch, offer.users.first_values)))
                propose(offer, *plan, team);
    }

    static void constrain(Offer& offer, const std::vector<const SpreadPlan*>& plans, std::int64_t trips) {
        const std::string is_on = fmt::format("{} != 'none'", knob::spread);
        for (const char* own : {knob::members, knob::along, knob::team_blocks, knob::team_block})
            offer.hold(fmt::format("{} == 'none'", knob::spread), own);
        for (const char* other :
             {knob::registers, "block.", "items.", "grid.", "blocks.", "atomics.", "stage.", "layout."})
            offer.hold(is_on, other);
        if (!offer.find(knob::along)) return;
        const char* blocks = offer.find(knob::team_blocks) ? knob::team_blocks : "1";
        offer.require(fmt::format("{} * (1 if {} == 'lanes' else 8) <= {}", knob::members, knob::along,
                                  knob::team_block));
        offer.require(fmt::format("{0} == 1 or ({1} * {0} < {2} and {1} >= (32 if {3} == 'lanes' else 4))",
                                  blocks, knob::members, 2 * trips, knob::along));
        for (const SpreadPlan* plan : plans)
            if (!plan->schedule.why_no_phases.empty())
                offer.require(fmt::format("{} != '{}' or ({} == 'lanes' and {} <= 32 and {} == 1)",
                                          knob::spread, plan->name, knob::along, knob::members, blocks));
    }

    static void propose(Offer& offer, const SpreadPlan& plan, const Team& team) {
        std::vector<Bottleneck> removes{Bottleneck::small_grid};
        if (team.is_along_lanes)
            removes.insert(removes.end(), {Bottleneck::row_per_thread, Bottleneck::uncoalesced});
        if (!plan.held.empty() ||
            std::ranges::any_of(plan.split, [](const auto* loop) { return !loop->cells.empty(); }))
            removes.push_back(Bottleneck::repeated_stores);
        offer.propose(removes, {{knob::spread, plan.name},
                                {knob::members, std::int64_t{team.members}},
                                {knob::along, team.is_along_lanes ? "lanes" : "warps"},
                                {knob::team_blocks, std::int64_t{team.blocks}},
                                {knob::team_block, std::int64_t{team.block_threads}},
                                {knob::restricted, true}});
    }

    static Team team_of(const Scope& values) {
        const auto count = [&](const char* name, unsigned otherwise) {
            return static_cast<unsigned>(chosen(values, name, std::int64_t{otherwise}).as_int());
        };
        const Team first;
        return {count(knob::members, first.members), count(knob::team_blocks, first.blocks),
                count(knob::team_block, first.block_threads),
                chosen(values, knob::along, "lanes").as_string() == "lanes"};
    }

    // The loop's unroll factor, or else fewer for a longer body.
    std::int64_t batch(const Node& loop, const Scope& values) const {
        const auto named = std::ranges::find_if(named_loops_, [&](const Loop& one) {
            return !one.places.empty() && one.places[0].activation == 0 &&
                   one.keyword == body_->variables().tokens()[loop.begin];
        });
        if (named == named_loops_.end()) return 1;
        if (const std::int64_t factor = chosen(values, knob::unroll(named->name), 0).as_int(); factor != 0)
            return factor;
        const std::size_t tokens = loop.end - loop.begin;
        return !named->is_innermost || tokens > 400 ? 1 : tokens > 200 ? 2 : tokens > 80 ? 4 : 8;
    }

    // The promise would let the compiler move a member's access past the point where it waits for another.
    void drop_restrict_of_written(VariantDraft& draft) const {
        const auto is_restrict = [](const Token* token) { return token->text().starts_with("__restrict"); };
        // Any of the body's own pointers may lead to written memory.
        for (std::size_t at = body_->root().begin; at < body_->root().end; at++)
            if (is_restrict(body_->variables().tokens()[at]))
                draft.code.edits.push_back({0, at, at + 1, "", "", true});
        const std::vector<KernelParameter> parameters = kernel_.unit().kernel_parts().parameters;
        for (const KnownPointer& pointer : kernel_.pointers) {
            Tokens declared = bare_parameter(parameters[pointer.parameter]);
            if (pointer.buffer.read_only || std::erase_if(declared, is_restrict) == 0) continue;
            ParameterDraft& parameter = draft.code.parameters[pointer.parameter];
            parameter.in_kernel = parameter.in_body = spell(declared);
        }
    }

    const KnownKernel& kernel_;
    std::string why_not_;
    std::optional<loops::Body> body_;
    BuiltInUses uses_;
    std::vector<Loop> named_loops_;
    std::vector<loops::HeldCell> held_;
    std::map<const Node*, loops::SplitLoop> splittable_;
    std::set<std::vector<const loops::SplitLoop*>> tried_;
    std::vector<SpreadPlan> plans_;
    std::vector<std::pair<std::string, std::string>> refusals_;
};

}  // namespace

std::unique_ptr<Transform> make_spread(KnownKernel& kernel) {
    return std::make_unique<Spread>(kernel);
}

}  // namespace warptune
