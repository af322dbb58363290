// Block shape, axis order and items per thread. They are legal where each thread could run alone, and where
// all that asks for the thread's place can be handed another.
#include "tuner/transforms/thread_mapping.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>

#include "core/arguments.hpp"
#include "tuner/rewrite/hazards.hpp"
#include "tuner/transforms/transform.hpp"
#include "tuner/variant/assumptions.hpp"

namespace warptune {
namespace {

// Positions along an axis are 32 bits wide, and the last tile may overhang.
constexpr std::int64_t most_threads_along_axis = (std::int64_t{1} << 32) - (1 << 16);
constexpr const char* mapping_knobs = "block shape, axis order and items per thread";

std::array<std::int64_t, 3> extents_of(const Geometry& launch) {
    std::array<std::int64_t, 3> extents{};
    for (std::size_t axis = 0; axis < 3; axis++)
        extents[axis] = std::int64_t{launch.grid[axis]} * launch.block[axis];
    return extents;
}

// Whether each thread may read places that lie so many elements apart. A wrong guess costs only speed.
bool may_have_taps(const KnownKernel& kernel, std::int64_t apart) {
    const auto is_read_only = [](const KnownPointer& one) { return one.why_not_read_only.empty(); };
    const auto spells_it = [&](const Declaration& one) {
        return !one.is_library && contains_token(one.expanded, symbol_of(std::to_string(apart)));
    };
    return kernel.facts.global_loads > kernel.pointers.size() &&
           std::ranges::any_of(kernel.pointers, is_read_only) &&
           (std::ranges::any_of(kernel.unit().declarations(), spells_it) ||
            std::ranges::count(kernel.scalars, Value(apart), &KnownScalar::value) > 0);
}

class MappingOffer {
public:
    MappingOffer(const KnownKernel& kernel, Offer& offer)
        : kernel_(kernel),
          offer_(offer),
          first_(evaluate(offer.users.launch, offer.users.first_values)),
          extents_(extents_of(first_)) {}

    void make() {
        std::string used;
        for (std::size_t axis = 0; axis < 3; axis++)
            if (extents_[axis] > 1) used += "xyz"[axis];
        const bool is_too_long = std::ranges::max(extents_) > most_threads_along_axis;
        if (!offer_.allows(mapping_knobs, used.empty() ? "it is launched with one thread" : "") ||
            !offer_.allows(mapping_knobs, is_too_long ? "an axis has over 2^32 threads" : ""))
            return;
        const bool is_users = !std::ranges::all_of(
            offer_.users.launch.block, [](const Expression& one) { return one.constant().has_value(); });
        if (offer_.allows("block shape", is_users ? "[params] set it" : ""))
            for (const char axis : used)
                add_width(static_cast<std::size_t>(axis - 'x'), first_.block, used.size() == 1);
        std::vector<Value> orders;
        std::string order = used;
        do orders.emplace_back(order);
        while (std::ranges::next_permutation(order).found);
        offer_.add(knob::order, orders);
        add_items(used);
        // With more axes, a narrow block spaces the items as closely.
        if (used == "x") add_spacing();
        for (const Value& one : orders) limit_block(used, one.as_string(), first_.block);
    }

private:
    // The axis's threads in a physical block, as an expression.
    std::string width(std::size_t axis) const {
        return offer_.find(knob::block[axis]) ? knob::block[axis]
                                              : "(" + offer_.users.launch.block[axis].text() + ")";
    }

    void add_width(std::size_t axis, const Extents& written, bool is_only_axis) {
        std::vector<Value> values{std::int64_t{written[axis]}};
        for (std::int64_t threads = is_only_axis ? 32 : 1;
             threads <= max_block_threads && threads / 2 < extents_[axis]; threads *= 2)
            if (threads != written[axis]) values.emplace_back(threads);
        offer_.add(knob::block[axis], values);
    }

    void add_items(const std::string& used) {
        offer_.add(knob::items, {1, 2, 4, 8});
        std::vector<Value> names;
        for (const char axis : used) names.emplace_back(std::string(1, axis));
        offer_.add(knob::item_axis, names);
        offer_.add(knob::adjacent, {false, true});
        if (offer_.find(knob::item_axis))
            offer_.require(fmt::format("{} > 1 or {} == '{}'", knob::items, knob::item_axis, used[0]));
        offer_.require(fmt::format("{} > 1 or not {}", knob::items, knob::adjacent));
    }

    // Where a thread reads places that lie so far apart, its items share most of their loads.
    void add_spacing() {
        for (const std::int64_t spacing : {16, 32}) {
            if (!may_have_taps(kernel_, spacing)) continue;
            offer_.add_value(knob::spacing, 0, spacing);
            for (const std::int64_t items : {8, 16})
                offer_.propose({Bottleneck::repeated_loads},
                               {{knob::spacing, spacing}, {knob::items, items}, {knob::restricted, true}});
        }
        if (!offer_.find(knob::spacing)) return;
        // The more items share them, the fewer loads each needs.
        offer_.allow_16_items(fmt::format("{} > 0", knob::spacing));
        offer_.require(fmt::format("{0} == 0 or ({1} > 1 and not {2} and {3} > {0} and {3} % {0} == 0)",
                                   knob::spacing, knob::items, knob::adjacent, width(0)));
    }

    std::string tile(std::size_t axis) const {
        if (!offer_.find(knob::item_axis)) return fmt::format("{} * {}", width(axis), knob::items);
        return fmt::format("{} * ({} if {} == '{}' else 1)", width(axis), knob::items, knob::item_axis,
                           "xyz"[axis]);
    }

    // Keeps to the device's limits, and to blocks whose warps are full and lie mostly along one axis.
    void limit_block(const std::string& used, const std::string& order, const Extents& written) {
        const std::string unless =
            offer_.find(knob::order) ? fmt::format("{} != '{}' or ", knob::order, order) : "";
        std::vector<std::string> as_written;
        for (std::size_t k = 0; k < used.size(); k++) {
            const auto axis = static_cast<std::size_t>(order[k] - 'x');
            const auto slot = static_cast<std::size_t>(used[k] - 'x');
            if (!offer_.find(knob::block[axis])) continue;
            as_written.push_back(fmt::format("{} == {}", knob::block[axis], written[axis]));
            offer_.require(fmt::format("{}{} <= {} and ceil_div(({}) * {}, {}) <= {}", unless, width(axis),
                                       max_block[slot], offer_.users.launch.grid[axis].text(), written[axis],
                                       tile(axis), max_grid[slot]));
        }
        if (as_written.empty()) return;
        const auto fastest = static_cast<std::size_t>(order[0] - 'x');
        offer_.require(fmt::format("{}({}) or (32 <= {} * {} * {} <= {} and {} >= {})", unless,
                                   fmt::join(as_written, " and "), width(0), width(1), width(2),
                                   max_block_threads, width(fastest),
                                   std::min<std::int64_t>(8, extents_[fastest])));
    }

    const KnownKernel& kernel_;
    Offer& offer_;
    Geometry first_;
    std::array<std::int64_t, 3> extents_;
};

// Launchers refuse a grid that passes the device's limits by themselves.
void change_launch(const ThreadMapping& mapping, VariantDraft& draft) {
    const auto number = [](std::int64_t value) { return Expression(value); };
    draft.pin_block();
    Launch& launch = draft.step().launch;
    const std::array<Expression, 3> written_grid = launch.grid;
    for (std::size_t axis = 0; axis < 3; axis++) {
        if (!mapping.moves(axis)) continue;
        const unsigned common = std::gcd(mapping.written[axis], mapping.tile(axis));
        const Expression::Replacements parts{
            {"grid", written_grid[axis]},
            {"width", number(mapping.written[axis] / common)},
            {"tile", number(mapping.tile(axis) / common)},
            {"most", number(most_threads_along_axis / mapping.written[axis])}};
        assume(draft.variant.route, Expression::parse("grid <= most").replace(parts));
        launch.block[mapping.slot[axis]] = number(mapping.block[axis]);
        launch.grid[mapping.slot[axis]] =
            Expression::parse(mapping.may_overhang(axis) ? "ceil_div(grid * width, tile)" : "grid * width")
                .replace(parts);
    }
}

class MapThreads final : public Transform {
public:
    explicit MapThreads(KnownKernel& kernel)
        : kernel_(kernel), why_not_(why_threads_are_tied(kernel.unit(), kernel.facts, false)) {
        const bool needs_tree =
            !why_not_.empty() && why_threads_are_tied(kernel.unit(), kernel.facts, true).empty();
        const CallGraph* graph = needs_tree ? kernel.read_graph() : nullptr;
        uses_ = find_built_ins(kernel.unit(), graph);
        if (graph) why_not_ = uses_.why_not;
    }

    std::vector<TrialEdit> trials() override {
        if (!why_not_.empty()) return {};
        const auto edit = [this](VariantDraft& draft) { draft.take_as_arguments(uses_); };
        const auto back_off = [this] {
            why_not_ =
                "a lambda without a default capture, a local class or a private member stands between the "
                "kernel and a built-in such as threadIdx";
            return false;
        };
        const auto inspect = [this](const PtxFacts& facts) {
            if (!facts.special_registers.empty())
                why_not_ =
                    fmt::format("code outside the kernel's body reads %{}", *facts.special_registers.begin());
        };
        return {{edit, back_off, inspect}};
    }

    void offer(Offer& offer) const override {
        if (offer.allows(mapping_knobs, why_not_)) MappingOffer(kernel_, offer).make();
    }

    void apply(const Scope& values, VariantDraft& draft) const override {
        if (!why_not_.empty() || !values.contains(knob::items) ||
            std::ranges::max(extents_of(draft.written)) > most_threads_along_axis)
            return;
        const ThreadMapping mapping = mapping_of(values, draft.written);
        if (!mapping.moves_any()) return;
        write_mapping(mapping, uses_, draft);
        change_launch(mapping, draft);
        draft.block = mapping.block;
        // The user's own bounds are for the user's block.
        draft.code.launch_bounds = "";
    }

private:
    ThreadMapping mapping_of(const Scope& values, const Geometry& written) const {
        ThreadMapping mapping{.written = written.block};
        for (std::size_t axis = 0; axis < 3; axis++)
            mapping.block[axis] = static_cast<unsigned>(
                chosen(values, knob::block[axis], std::int64_t{written.block[axis]}).as_int());
        const std::string order = chosen(values, knob::order, "").as_string();
        std::string slots = order;
        std::ranges::sort(slots);
        for (std::size_t k = 0; k < order.size(); k++) mapping.slot[order[k] - 'x'] = slots[k] - 'x';

        const std::array<std::int64_t, 3> extents = extents_of(written);
        const auto longest = std::ranges::max_element(extents) - extents.begin();
        mapping.item_axis =
            chosen(values, knob::item_axis, std::string(1, "xyz"[longest])).as_string()[0] - 'x';
        mapping.items = static_cast<unsigned>(values.at(knob::items).as_int());
        mapping.adjacent = values.at(knob::adjacent).truthy();
        const auto spacing = static_cast<unsigned>(chosen(values, knob::spacing, 0).as_int());
        if (spacing > 0 && !mapping.adjacent && mapping.block[mapping.item_axis] % spacing == 0)
            mapping.spacing = spacing;
        for (std::size_t axis = 0; axis < 3 && can_assume(kernel_); axis++)
            if (extents[axis] > 1)
                mapping.bounds[axis] = likely_bound(axis, extents[axis], written.block[axis]);
        return mapping;
    }

    // A scalar that falls in the last block. Of a square's two sides, the width usually comes first.
    // A wrong guess costs only speed.
    std::optional<KnownScalar> likely_bound(std::size_t axis, std::int64_t extent, unsigned width) const {
        std::optional<KnownScalar> bound;
        for (const KnownScalar& known : kernel_.scalars) {
            if (is_float(known.scalar) || known.scalar == Scalar::boolean) continue;
            const std::int64_t spare = extent - known.value.as_int();
            if (spare >= 0 && spare < width && (!bound || axis > 0)) bound = known;
        }
        return bound;
    }

    const KnownKernel& kernel_;
    std::string why_not_;
    BuiltInUses uses_;
};

}  // namespace

std::unique_ptr<Transform> make_thread_mapping(KnownKernel& kernel) {
    return std::make_unique<MapThreads>(kernel);
}

}  // namespace warptune
