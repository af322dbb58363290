// The order of blocks, and one block doing the work of several, for kernels whose threads cooperate. CUDA may
// run blocks in any order, so that is legal where none waits for another. For several in one, no thread may
// end while others still have a barrier ahead: it would meet them there with the next block's work.
#include <fmt/format.h>

#include <algorithm>

#include "core/arguments.hpp"
#include "tuner/transforms/blocks/block_hazards.hpp"
#include "tuner/transforms/transform.hpp"
#include "tuner/variant/assumptions.hpp"

namespace warptune {
namespace {

using How = BlockMapping::How;

constexpr unsigned most_merged = 16;
constexpr unsigned most_interleaved = 8;  // each is a copy of the code
constexpr unsigned rows_in_group = 8;
constexpr std::uint64_t many_blocks = 4096;  // they fill any device several times

// Neighbours along x probably have neighbouring data.
std::size_t axis_to_merge(const Extents& grid) {
    return grid[0] >= most_merged ? 0
                                  : static_cast<std::size_t>(std::ranges::max_element(grid) - grid.begin());
}

bool asks_for_place_elsewhere(const Unit& unit) {
    return std::ranges::any_of(unit.declarations(), [&](const Declaration& one) {
        const auto has = [&](Symbol id) { return contains_token(one.expanded, id); };
        return !one.is_library && (has("this_grid"_id) || has("group_index"_id) ||
                                   (&one != &unit.kernel() && (has("blockIdx"_id) || has("gridDim"_id))));
    });
}

class MapBlocks final : public Transform {
public:
    explicit MapBlocks(KnownKernel& kernel) : kernel_(kernel), applies_(!kernel.facts.cooperation.empty()) {
        if (!applies_) return;
        why_not_ = why_blocks_are_tied(kernel);
        if (!why_not_.empty()) return;
        const Unit& unit = kernel.unit();
        uses_ = find_block_built_ins(unit, asks_for_place_elsewhere(unit) ? kernel.read_graph() : nullptr);
        why_not_ = uses_.why_not;
        why_not_interleaved_ = why_not_beside_ = why_shared_is_common(kernel);
        if (why_not_interleaved_.empty()) why_not_interleaved_ = why_no_handover(unit, handover_);
        if (why_not_beside_.empty())
            why_not_beside_ =
                why_not_side_by_side(kernel, evaluate(kernel.call.launch, kernel.call.sizes).block);
    }

    std::vector<TrialEdit> trials() override {
        if (!applies_ || !why_not_.empty()) return {};
        std::vector<TrialEdit> all{handing_trial()};
        if (why_not_interleaved_.empty())
            all.push_back(merging_trial(How::interleaved, why_not_interleaved_, [](const PtxFacts&) {}));
        if (why_not_beside_.empty())
            all.push_back(merging_trial(How::side_by_side, why_not_beside_, [this](const PtxFacts& facts) {
                if (facts.blocks.has_barriers)
                    why_not_beside_ = "it has a barrier other than its body's __syncthreads()";
            }));
        return all;
    }

    void offer(Offer& offer) const override {
        const Geometry launch = evaluate(offer.users.launch, offer.users.first_values);
        if (!applies_ || std::ranges::max(launch.grid) == 1 ||
            !offer.allows("reordering and merging blocks", why_not_))
            return;
        offer_order(launch, offer);
        if (offer.allows("merging blocks", why_out_of_step(kernel_, launch.block)))
            offer_count(launch, offer);
        // These have their own ideas of what a block is.
        for (const char* own : {knob::block_order, knob::blocks})
            if (const Knob* found = offer.find(own))
                for (const char* other : {"spread.", "grid.", "atomics.", "stage."})
                    offer.hold(fmt::format("{} != {}", own, found->values.front().repr()), other);
    }

    void apply(const Scope& values, VariantDraft& draft) const override {
        if (!applies_ || !why_not_.empty() || draft.code.run) return;
        BlockMapping mapping{.axis = axis_to_merge(draft.written.grid), .handover = handover_};
        const std::string how = chosen(values, knob::blocks_run, "in_turn").as_string();
        mapping.how = how == "in_turn"       ? How::in_turn
                      : how == "interleaved" ? How::interleaved
                                             : How::side_by_side;
        if (why_out_of_step(kernel_, draft.block).empty() && why_not(mapping.how, draft.block).empty())
            mapping.count = static_cast<unsigned>(chosen(values, knob::blocks, 1).as_int());
        const std::string order = chosen(values, knob::block_order, "as_written").as_string();
        if (order == "grouped")
            mapping.place = fmt::format("warptune::grouped_block<{}>()", rows_in_group);
        else if (order != "as_written")
            mapping.place = fmt::format("warptune::{}_block()", order);
        else if (mapping.count == 1)
            return;
        write_blocks(mapping, uses_, draft);
        const std::array<Expression, 3>& grid = draft.step().launch.grid;
        if (order == "grouped" || order == "swapped")
            assume(draft.variant.route,
                   Expression::parse("x * y <= 4294967295").replace({{"x", grid[0]}, {"y", grid[1]}}));
    }

private:
    TrialEdit handing_trial() {
        const auto edit = [this](VariantDraft& draft) { draft.take_as_arguments(uses_); };
        const auto back_off = [this] {
            why_not_ =
                "a lambda without a default capture, a local class or a private member stands between the "
                "kernel and blockIdx";
            return false;
        };
        const auto inspect = [this](const PtxFacts& facts) {
            if (facts.special_registers.contains("tid.z") || facts.special_registers.contains("ntid.z"))
                why_not_beside_ = "it reads threadIdx.z or blockDim.z";
            for (const std::string& name : facts.special_registers)
                if (name.find("ctaid") != std::string::npos || name.starts_with("envreg"))
                    why_not_ = fmt::format("code outside the kernel's body reads %{}", name);
        };
        return {edit, back_off, inspect};
    }

    // The user's knobs may have made the block one that rules this way out.
    TrialEdit merging_trial(How how, std::string& why, std::function<void(const PtxFacts&)> inspect) {
        const auto edit = [this, how](VariantDraft& draft) {
            if (why_out_of_step(kernel_, draft.block).empty() && why_not(how, draft.block).empty())
                write_blocks({.count = 2, .how = how, .handover = handover_}, uses_, draft);
        };
        const auto back_off = [&why] {
            why = "its body does not compile in that form";
            return false;
        };
        return {edit, back_off, std::move(inspect)};
    }

    std::string why_not(How how, const Extents& block) const {
        if (how != How::side_by_side) return how == How::interleaved ? why_not_interleaved_ : "";
        const std::string why = why_not_side_by_side(kernel_, block);
        return why.empty() ? why_not_beside_ : why;
    }

    void offer_order(const Geometry& launch, Offer& offer) const {
        if (!uses_.names.contains("blockIdx")) return;
        std::vector<Value> orders{"as_written", "reversed"};
        if (launch.grid[0] > 1 && launch.grid[1] > 1) orders.emplace_back("swapped");
        if (launch.grid[0] > 1 && launch.grid[1] > rows_in_group) {
            orders.emplace_back("grouped");
            offer.propose({Bottleneck::repeated_loads}, {{knob::block_order, "grouped"}});
        }
        offer.add(knob::block_order, orders);
    }

    // Of those that have shared memory of their own.
    std::int64_t most_at_once(const Geometry& launch) const {
        const std::size_t fixed_bytes = std::max<std::size_t>(static_shared_bytes(kernel_.facts.blocks), 1);
        return static_cast<std::int64_t>(
            std::min(max_shared_bytes_without_opt_in / fixed_bytes,
                     kernel_.target.shared_bytes_per_block / (fixed_bytes + launch.shared_bytes)));
    }

    void offer_count(const Geometry& launch, Offer& offer) const {
        const auto threads = static_cast<unsigned>(volume(launch.block));
        const std::int64_t most = std::min(most_merged, launch.grid[axis_to_merge(launch.grid)]);
        std::vector<Value> counts, ways{"in_turn"};
        for (std::int64_t count = 1; count <= most; count *= 2) counts.emplace_back(count);
        offer.add(knob::blocks, counts);

        const std::int64_t at_once = std::min(most, most_at_once(launch));
        const auto add_way = [&](const char* way, const std::string& what, How how, std::int64_t limit) {
            if (!offer.allows(what, limit < 2 ? "two blocks' shared memory does not fit in one"
                                              : why_not(how, launch.block)))
                return;
            ways.emplace_back(way);
            offer.require(
                fmt::format("{} != '{}' or 1 < {} <= {}", knob::blocks_run, way, knob::blocks, limit));
        };
        add_way("interleaved", "interleaving blocks", How::interleaved,
                std::min<std::int64_t>(at_once, most_interleaved));
        if (threads <= 32) add_way("side_by_side", "blocks side by side", How::side_by_side, at_once);
        offer.add(knob::blocks_run, ways);

        if (volume(launch.grid) < many_blocks) return;
        const auto propose = [&](const char* way, std::int64_t count) {
            if (std::ranges::count(ways, Value(way)) > 0)
                offer.propose({Bottleneck::small_blocks}, {{knob::blocks, count}, {knob::blocks_run, way}});
        };
        propose("interleaved", threads <= 64 ? 8 : 4);
        propose("interleaved", threads <= 64 ? 4 : 2);
        propose("side_by_side", std::min(most_merged, 128 / threads));
        if (threads <= 128) propose("in_turn", 8);
    }

    const KnownKernel& kernel_;
    const bool applies_;  // other kernels' threads can be moved one by one
    BuiltInUses uses_;
    Handover handover_;
    std::string why_not_;
    std::string why_not_interleaved_;
    std::string why_not_beside_;
};

}  // namespace

std::unique_ptr<Transform> make_blocks(KnownKernel& kernel) {
    return std::make_unique<MapBlocks>(kernel);
}

}  // namespace warptune
