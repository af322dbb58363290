#include "tuner/variant/rewriter.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "tuner/variant/assumptions.hpp"
#include "tuner/variant/layout_source.hpp"
#include "tuner/variant/loads.hpp"

namespace warptune {
namespace {

// The rest of access.cuh's are for data that changes, or are what `ldg` does already.
std::vector<std::string> read_only_loads(int arch, int cuda_version) {
    std::vector<std::string> loads = load_strategies(arch, cuda_version);
    std::erase_if(loads,
                  [](const std::string& load) { return load == "ca" || load == "lu" || load == "cv"; });
    return loads;
}

unsigned most_resident_blocks(int arch, unsigned block_threads) {
    const unsigned threads = arch == 75 ? 1024 : (arch > 80 && arch < 90) || arch >= 110 ? 1536 : 2048;
    return std::clamp(threads / block_threads, 1U, 16U);
}

Expression number(std::int64_t value) {
    return Expression(Value(value));
}

// Builds the recipe and the route side by side, so that each change comes with what it assumes.
class Application {
public:
    Application(const Variant& base, const Scope& values, const KernelSurvey& survey, const Call& call,
                const Target& target)
        : variant_(base),
          route_(variant_.route),
          step_(first_launch(route_)),
          needs_distinct_buffers_(base.needs != Needs::launch),
          values_(values),
          survey_(survey),
          call_(call),
          target_(target) {}

    std::optional<Variant> run(const Geometry& geometry) {
        map_threads(geometry);
        for (const PointerSurvey& pointer : survey_.pointers) change_pointer(pointer);
        fix_scalars();
        bound_launch();
        for (const BodyLoop& loop : survey_.loops)
            if (const auto factor = chosen(knob::unroll(loop), 0).as_int();
                factor != 0 && loop.why_fixed.empty())
                recipe_.unroll[loop.name] = static_cast<int>(factor);
        if (!recipe_.changes()) return std::nullopt;
        if (needs_distinct_buffers_) assume_known_memory();

        const Rewritten rewritten = rewrite_kernel(variant_.source, recipe_);
        variant_.source = rewritten.source;
        variant_.needs = Needs::generated_kernel;
        variant_.base_conduct = survey_.conduct;
        for (const std::size_t axis : rewritten.grid_axes)
            step_.bindings.push_back(
                {.kind = Binding::Kind::computed, .scalar = Scalar::u32, .value = step_.launch.grid[axis]});
        if (recipe_.mapping.moves_any() || recipe_.fixes_block || !recipe_.launch_bounds.empty())
            fix_launch();
        return std::move(variant_);
    }

private:
    Value chosen(const std::string& name, const Value& otherwise) const {
        const auto found = values_.find(name);
        return found == values_.end() ? otherwise : found->second;
    }

    void map_threads(const Geometry& geometry) {
        ThreadMapping& mapping = recipe_.mapping;
        mapping.written = mapping.block = geometry.block;
        if (!survey_.why_no_remap.empty() || !values_.contains(knob::items)) return;
        std::array<std::int64_t, 3> extents{};
        for (std::size_t axis = 0; axis < 3; axis++)
            extents[axis] = std::int64_t{geometry.grid[axis]} * geometry.block[axis];
        if (std::ranges::max(extents) > most_threads_along_axis) return;
        for (std::size_t axis = 0; axis < 3; axis++)
            mapping.block[axis] =
                static_cast<unsigned>(chosen(knob::block[axis], std::int64_t{geometry.block[axis]}).as_int());
        const std::string order = chosen(knob::order, "").as_string();
        std::string slots = order;
        std::ranges::sort(slots);
        for (std::size_t k = 0; k < order.size(); k++) mapping.slot[order[k] - 'x'] = slots[k] - 'x';

        const auto longest = std::ranges::max_element(extents) - extents.begin();
        mapping.item_axis = chosen(knob::item_axis, std::string(1, "xyz"[longest])).as_string()[0] - 'x';
        mapping.items = static_cast<unsigned>(values_.at(knob::items).as_int());
        mapping.adjacent = values_.at(knob::adjacent).truthy();
        for (std::size_t axis = 0; axis < 3 && survey_.can_assume; axis++)
            if (extents[axis] > 1) mapping.bounds[axis] = likely_bound(axis, extents[axis]);
    }

    // A scalar that falls in the last block. Of a square's two sides, the width usually comes first.
    // A wrong guess costs only speed.
    std::optional<KnownScalar> likely_bound(std::size_t axis, std::int64_t extent) const {
        std::optional<KnownScalar> bound;
        for (const KnownScalar& known : survey_.scalars) {
            if (is_float(known.scalar) || known.scalar == Scalar::boolean) continue;
            const std::int64_t spare = extent - known.value.as_int();
            if (spare >= 0 && spare < recipe_.mapping.written[axis] && (!bound || axis > 0)) bound = known;
        }
        return bound;
    }

    void change_pointer(const PointerSurvey& surveyed) {
        const Buffer& buffer = surveyed.buffer;
        PointerRecipe pointer{.element = buffer.element.spelling, .length = length(buffer, call_.sizes)};
        if (surveyed.why_no_accessor.empty())
            pointer.load = chosen(knob::load(surveyed), "plain").as_string();
        if (surveyed.why_no_transpose.empty() && chosen(knob::layout(surveyed), "") == Value("transposed"))
            transpose(buffer, pointer);
        const bool is_plain = pointer.load == "plain";
        pointer.restricted = is_plain && surveyed.why_not_read_only.empty() && !surveyed.has_restrict &&
                             chosen(knob::restricted, false).truthy();
        pointer.aligned = is_plain && surveyed.can_align && chosen(knob::aligned, false).truthy();
        if (pointer.aligned) assume_aligned(route_, buffer.name, assumed_align_bytes);
        if (pointer.load == "texture") read_as_texture(surveyed, pointer);
        if (pointer.load == "shared" || pointer.columns != 0)
            assume_equal(route_, length_of(buffer), number(pointer.length));
        if (pointer.restricted || pointer.is_accessor()) needs_distinct_buffers_ = true;
        if (pointer.changes()) recipe_.pointers[surveyed.parameter] = pointer;
    }

    // A launcher checks for overlap only among the call's buffers, and only as far back as their offsets go.
    void assume_known_memory() {
        assume_distinct_buffers(route_, call_);
        for (const Setting& setting : call_.settings)
            if (setting.scalar == Scalar::pointer)
                assume_equal(route_, Expression::parse(setting.name), number(0));
        if (std::ranges::any_of(call_.buffers, &Buffer::lead_bytes))
            assume_the_problems_call(route_, call_, as_replacements(call_.sizes));
    }

    static Expression length_of(const Buffer& buffer) { return Expression::parse(buffer.name + ".length"); }

    void transpose(const Buffer& buffer, PointerRecipe& pointer) {
        pointer.columns = buffer.shape.back().evaluate_int(call_.sizes);
        const LayoutSpec spec{
            .name = buffer.name + "_transposed",
            .buffer = buffer.name,
            .index = Expression::parse(fmt::format("column * {} + row", pointer.length / pointer.columns))};
        variant_.layouts.push_back(layout_source(spec, call_, {}, as_replacements(call_.sizes)));
    }

    void read_as_texture(const PointerSurvey& surveyed, PointerRecipe& pointer) {
        const Buffer& buffer = surveyed.buffer;
        const TextureBinding texture =
            bind_texture(buffer.name, buffer.element.size_bytes, pointer.length, target_);
        pointer.load = texture_strategy(texture);
        step_.bindings[surveyed.parameter].kind = Binding::Kind::texture;
        step_.bindings[surveyed.parameter].texture = texture;
        assume_aligned(route_, buffer.name, target_.texture_align_bytes);
        assume_texture_covers(route_, texture, length_of(buffer), buffer.element.size_bytes);
        if (variant_.over_limit.empty()) variant_.over_limit = exceeded_texture_limit(texture);
    }

    void fix_scalars() {
        const std::string which = chosen(knob::constants, "none").as_string();
        if (which == "none" || !survey_.why_no_constants.empty()) return;
        for (const KnownScalar& known : survey_.scalars) {
            if (known.varies || (is_float(known.scalar) && which != "all")) continue;
            recipe_.constants.push_back(known);
            assume_equal(route_, Expression::parse(known.name), Expression(known.value));
            variant_.fixes_scalars = true;
        }
        recipe_.fixes_block = survey_.can_fix_block;
    }

    void bound_launch() {
        const std::string bounds = chosen(knob::bounds, "as_written").as_string();
        if (bounds == "as_written" || !survey_.why_no_bounds.empty()) return;
        const Extents& block = recipe_.mapping.block;
        const unsigned threads = block[0] * block[1] * block[2];
        recipe_.launch_bounds = std::to_string(threads);
        if (bounds != "block")
            recipe_.launch_bounds += fmt::format(
                ", {}", bounds == "max_registers" ? 1 : most_resident_blocks(target_.arch, threads));
    }

    // Launchers refuse a grid that passes the device's limits by themselves.
    void fix_launch() {
        const ThreadMapping& mapping = recipe_.mapping;
        const Launch written = step_.launch;
        for (std::size_t axis = 0; axis < 3; axis++) {
            assume_equal(route_, written.block[axis], number(mapping.written[axis]));
            step_.launch.block[mapping.slot[axis]] = number(mapping.block[axis]);
            if (!mapping.moves(axis)) continue;
            const unsigned common = std::gcd(mapping.written[axis], mapping.tile(axis));
            const Expression::Replacements parts{
                {"grid", written.grid[axis]},
                {"width", number(mapping.written[axis] / common)},
                {"tile", number(mapping.tile(axis) / common)},
                {"most", number(most_threads_along_axis / mapping.written[axis])}};
            assume(route_, Expression::parse("grid <= most").replace(parts));
            step_.launch.grid[mapping.slot[axis]] =
                Expression::parse(mapping.may_overhang(axis) ? "ceil_div(grid * width, tile)"
                                                             : "grid * width")
                    .replace(parts);
        }
    }

    Variant variant_;
    Route& route_;
    Step& step_;
    bool needs_distinct_buffers_;  // as any code but the original's does, among the user's variants
    const Scope& values_;
    const KernelSurvey& survey_;
    const Call& call_;
    const Target& target_;
    Recipe recipe_;
};

}  // namespace

Rewriter::Rewriter(const Problem& problem, const Original& original, const Target& target, Compiler& compiler,
                   const Variant& first, bool bit_identical)
    : problem_(problem), original_(original), target_(target), compiler_(compiler) {
    const Call& call = original.bound.call;
    AxesRequest request{.survey = survey_of(first),
                        .call = call,
                        .launch = replaced(problem.tuned.launch, as_replacements(call.sizes)),
                        .first_values = problem.first_values(),
                        .loads = read_only_loads(target.arch, compiler.info().version),
                        .bit_identical = bit_identical};
    for (const LayoutSpec& layout : problem.layouts) request.relaid_by_user.insert(layout.buffer);
    axes_ = derive_axes(request);
}

const KernelSurvey& Rewriter::survey_of(const Variant& base) const {
    const std::string code = base.source.unit.fingerprint();
    // A scalar that the original forwards, the same code may get computed from params.
    std::string key = code;
    for (const Binding& binding : first_launch(base.route).bindings)
        key += binding.kind == Binding::Kind::forward ? 'f' : '-';
    std::unique_lock lock(mutex_);
    Surveyed& entry = surveys_[key];
    lock.unlock();
    std::call_once(entry.once, [&] {
        entry.survey = survey_kernel(
            compiler_, {.source = base.source,
                        .bindings = first_launch(base.route).bindings,
                        .call = original_.bound.call,
                        .facts = code == original_.source.unit.fingerprint() ? &original_.facts : nullptr,
                        .options = problem_.options,
                        .arch = target_.arch});
    });
    return entry.survey;
}

bool Rewriter::asks_for_change(const Scope& values) const {
    return std::ranges::any_of(
        axes_.params, [&](const Knob& param) { return values.at(param.name) != param.values.front(); });
}

std::optional<Variant> Rewriter::apply(const Variant& base, const Scope& values) const {
    const KernelSurvey& survey = survey_of(base);
    if (!survey.why_not_at_all.empty()) return std::nullopt;
    return Application(base, values, survey, original_.bound.call, target_)
        .run(evaluate(first_launch(base.route).launch, original_.tuned_scope));
}

}  // namespace warptune
