#include "tuner/rewrite/axes.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <bit>

#include "core/arguments.hpp"

namespace warptune {
namespace {

constexpr std::int64_t largest_shared_table_bytes = 16 << 10;
constexpr std::size_t most_unrolled_loops = 8;
// Of one statement, by items and unrolling together. More takes long to compile, and overflows the
// instruction cache.
constexpr int most_copies = 128;

class AxesFinder {
public:
    explicit AxesFinder(const AxesRequest& request) : request_(request), survey_(request.survey) {}

    DerivedAxes find() {
        if (!allows("all derived axes", survey_.why_not_at_all)) return axes_;
        add_mapping();
        for (const PointerSurvey& pointer : survey_.pointers) add_pointer(pointer);
        add_promises();
        add_constants();
        add_loops();
        if (allows("launch bounds", survey_.why_no_bounds))
            add(knob::bounds, {"as_written", "block", "max_registers", "max_occupancy"});
        return axes_;
    }

private:
    bool allows(const std::string& what, const std::string& why_not) {
        if (!why_not.empty()) axes_.notes.push_back(fmt::format("left out {}: {}", what, why_not));
        return why_not.empty();
    }

    void add(const std::string& name, std::vector<Value> values) {
        if (values.size() > 1) axes_.params.push_back({name, std::move(values)});
    }
    bool has(const std::string& name) const {
        return std::ranges::find(axes_.params, name, &Knob::name) != axes_.params.end();
    }
    void require(const std::string& condition) { axes_.constraints.push_back(Expression::parse(condition)); }
    // The axis's threads in a physical block, as an expression.
    std::string width(std::size_t axis) const {
        return has(knob::block[axis]) ? knob::block[axis] : "(" + request_.launch.block[axis].text() + ")";
    }

    void add_mapping() {
        const std::string what = "block shape, axis order and items per thread";
        if (!allows(what, survey_.why_no_remap)) return;
        const Geometry first = evaluate(request_.launch, request_.first_values);
        std::string used;
        for (std::size_t axis = 0; axis < 3; axis++) {
            extents_[axis] = std::int64_t{first.grid[axis]} * first.block[axis];
            if (extents_[axis] > 1) used += "xyz"[axis];
        }
        if (!allows(what, used.empty() ? "it is launched with one thread"
                          : std::ranges::max(extents_) > most_threads_along_axis
                              ? "an axis has over 2^32 threads"
                              : ""))
            return;
        const bool is_users = !std::ranges::all_of(
            request_.launch.block, [](const Expression& one) { return one.constant().has_value(); });
        if (allows("block shape", is_users ? "[params] set it" : ""))
            for (const char axis : used)
                add_width(static_cast<std::size_t>(axis - 'x'), first.block, used.size() == 1);
        std::vector<Value> orders;
        std::string order = used;
        do orders.emplace_back(order);
        while (std::ranges::next_permutation(order).found);
        add(knob::order, orders);
        add_items(used);
        for (const Value& one : orders) limit_block(used, one.as_string(), first.block);
    }

    void add_width(std::size_t axis, const Extents& written, bool is_only_axis) {
        std::vector<Value> values{std::int64_t{written[axis]}};
        for (std::int64_t threads = is_only_axis ? 32 : 1;
             threads <= max_block_threads && threads / 2 < extents_[axis]; threads *= 2)
            if (threads != written[axis]) values.emplace_back(threads);
        add(knob::block[axis], values);
    }

    void add_items(const std::string& used) {
        add(knob::items, {1, 2, 4, 8});
        std::vector<Value> names;
        for (const char axis : used) names.emplace_back(std::string(1, axis));
        add(knob::item_axis, names);
        add(knob::adjacent, {false, true});
        if (has(knob::item_axis))
            require(fmt::format("{} > 1 or {} == '{}'", knob::items, knob::item_axis, used[0]));
        require(fmt::format("{} > 1 or not {}", knob::items, knob::adjacent));
    }

    std::string tile(std::size_t axis) const {
        if (!has(knob::item_axis)) return fmt::format("{} * {}", width(axis), knob::items);
        return fmt::format("{} * ({} if {} == '{}' else 1)", width(axis), knob::items, knob::item_axis,
                           "xyz"[axis]);
    }

    // Keeps to the device's limits, and to blocks whose warps are full and lie mostly along one axis.
    void limit_block(const std::string& used, const std::string& order, const Extents& written) {
        const std::string unless = has(knob::order) ? fmt::format("{} != '{}' or ", knob::order, order) : "";
        std::vector<std::string> as_written;
        for (std::size_t k = 0; k < used.size(); k++) {
            const auto axis = static_cast<std::size_t>(order[k] - 'x');
            const auto slot = static_cast<std::size_t>(used[k] - 'x');
            if (!has(knob::block[axis])) continue;
            as_written.push_back(fmt::format("{} == {}", knob::block[axis], written[axis]));
            require(fmt::format("{}{} <= {} and ceil_div(({}) * {}, {}) <= {}", unless, width(axis),
                                max_block[slot], request_.launch.grid[axis].text(), written[axis], tile(axis),
                                max_grid[slot]));
        }
        if (as_written.empty()) return;
        const auto fastest = static_cast<std::size_t>(order[0] - 'x');
        require(fmt::format("{}({}) or (32 <= {} * {} * {} <= {} and {} >= {})", unless,
                            fmt::join(as_written, " and "), width(0), width(1), width(2), max_block_threads,
                            width(fastest), std::min<std::int64_t>(8, extents_[fastest])));
    }

    void add_pointer(const PointerSurvey& pointer) {
        const Buffer& buffer = pointer.buffer;
        const auto of_it = [&](std::string_view what) {
            return fmt::format("{} for '{}'", what, buffer.name);
        };
        if (!allows(of_it("loads, __restrict__ and transposing"), pointer.why_not_read_only) ||
            !allows(of_it("loads and transposing"), request_.relaid_by_user.contains(buffer.name)
                                                        ? "it has a layout of its own"
                                                        : pointer.why_no_accessor))
            return;
        std::vector<Value> loads(request_.loads.begin(), request_.loads.end());
        // Textures and shared copies begin at the pointer, and the kernel may read before it.
        const bool is_whole = allows(of_it("textures"),
                                     buffer.lead_bytes == 0 ? "" : "it points into the middle of its memory");
        if (!is_whole) std::erase(loads, Value("texture"));
        const bool is_small = is_whole && length(buffer, request_.call.sizes) *
                                                  static_cast<std::int64_t>(buffer.element.size_bytes) <=
                                              largest_shared_table_bytes;
        if (is_small) loads.emplace_back("shared");
        add(knob::load(pointer), loads);
        if (!allows(of_it("transposing"), pointer.why_no_transpose)) return;
        add(knob::layout(pointer), {"as_written", "transposed"});
        const std::string transposed = fmt::format("{} == 'transposed'", knob::layout(pointer));
        axes_.is_relaid = Expression::parse("others or " + transposed).replace({{"others", axes_.is_relaid}});
        if (is_small) require(fmt::format("not ({} and {} == 'shared')", transposed, knob::load(pointer)));
    }

    // Neither promise does anything for a pointer that is read through a load strategy.
    void add_promises() {
        const auto add_promise = [&](const char* name, auto applies) {
            std::string matters = fmt::format("not {}", name);
            bool any = false;
            for (const PointerSurvey& pointer : survey_.pointers) {
                if (!applies(pointer)) continue;
                any = true;
                matters += has(knob::load(pointer)) ? fmt::format(" or {} == 'plain'", knob::load(pointer))
                                                    : " or True";
            }
            if (!any) return;
            add(name, {false, true});
            if (matters.find(" or True") == std::string::npos) require(matters);
        };
        add_promise(knob::restricted, [](const PointerSurvey& one) {
            return one.why_not_read_only.empty() && !one.has_restrict;
        });
        add_promise(knob::aligned, [](const PointerSurvey& one) { return one.can_align; });
    }

    void add_constants() {
        if (!allows("scalars as constants", survey_.why_no_constants)) return;
        std::vector<KnownScalar> steady = survey_.scalars;
        std::erase_if(steady, [&](const KnownScalar& known) {
            return !allows(fmt::format("'{}' as a constant", known.name),
                           known.varies ? "it changes from launch to launch" : "");
        });
        const auto floats = std::ranges::count_if(steady, is_float, &KnownScalar::scalar);
        std::vector<Value> values{"none"};
        if (floats < std::ssize(steady)) values.emplace_back("integers");
        if (floats > 0 &&
            allows("floats as constants", request_.bit_identical ? "they can change rounding" : ""))
            values.emplace_back("all");
        add(knob::constants, values);
    }

    void add_loops() {
        std::vector<const BodyLoop*> loops;
        for (const BodyLoop& loop : survey_.loops) loops.push_back(&loop);
        std::stable_partition(loops.begin(), loops.end(),
                              [](const BodyLoop* loop) { return loop->is_innermost; });
        std::set<const BodyLoop*> chosen;
        for (const BodyLoop* loop : loops) {
            const std::string what = "unrolling the loop at " + loop->keyword->place.text();
            const std::string too_many =
                fmt::format("only {} loops get a factor, innermost first", most_unrolled_loops);
            if (allows(what, loop->why_fixed) &&
                allows(what, chosen.size() < most_unrolled_loops ? "" : too_many))
                chosen.insert(loop);
        }
        for (const BodyLoop* loop : chosen)
            add(knob::unroll(*loop), loop->is_innermost ? std::vector<Value>{0, 1, 2, 4, 8, 16, 32, 64}
                                                        : std::vector<Value>{0, 1, 2, 4});
        for (const BodyLoop* loop : chosen) {
            std::string copies = has(knob::items) ? knob::items : "1";
            for (const BodyLoop* one = loop; one;
                 one = one->outer == no_token ? nullptr : &survey_.loops[one->outer])
                if (chosen.contains(one)) copies += fmt::format(" * max({}, 1)", knob::unroll(*one));
            require(fmt::format("{} <= {}", copies, most_copies));
        }
    }

    const AxesRequest& request_;
    const KernelSurvey& survey_;
    std::array<std::int64_t, 3> extents_{};
    DerivedAxes axes_;
};

}  // namespace

DerivedAxes derive_axes(const AxesRequest& request) {
    return AxesFinder(request).find();
}

}  // namespace warptune
