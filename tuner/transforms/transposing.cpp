// Stores a read-only array with its last dimension slowest, as a whole or within squares of pixels. That is
// legal where every read of it goes through an accessor, which finds the element's new place.
#include <fmt/format.h>

#include <algorithm>

#include "core/arguments.hpp"
#include "tuner/transforms/transform.hpp"
#include "tuner/variant/assumptions.hpp"
#include "tuner/variant/layout_source.hpp"

namespace warptune {
namespace {

// A square spans fewer columns than a line of as many pixels, where neighbours pick much the same.
constexpr std::int64_t square_side = 4;

class Transpose final : public Transform {
public:
    explicit Transpose(KnownKernel& kernel) : kernel_(kernel) {}

    // Once the reads that the tree found go to a texture, the PTX must show no other.
    std::vector<TrialEdit> trials() override {
        std::vector<TrialEdit> all;
        for (const KnownPointer& pointer : kernel_.pointers) {
            if (pointer.reach != KnownPointer::Reach::elements || !why_shape_stays(pointer).empty()) continue;
            const auto inspect = [&](const PtxFacts& facts) {
                const MemoryUse use = pointer_use(facts, pointer.parameter, pointer.buffer.offset_bytes);
                if (!use.read && !use.written) fully_followed_.insert(&pointer);
            };
            all.push_back({[&](VariantDraft& draft) { read_as_texture(pointer, draft); },
                           [] { return false; }, inspect});
        }
        return all;
    }

    void offer(Offer& offer) const override {
        for (const KnownPointer& pointer : kernel_.pointers) {
            const std::string& name = pointer.buffer.name;
            const Knob* load = offer.find(knob::load(name));
            if (!load || pointer.reach < KnownPointer::Reach::elements) continue;
            const bool may_be_shared = load->values.back() == Value("shared");
            if (!offer.allows(fmt::format("transposing for '{}'", name), why_not(pointer))) continue;
            offer.add(knob::layout(name), {"as_written", "transposed"});
            std::string transposed = fmt::format("{} == 'transposed'", knob::layout(name));
            if (image_width(pointer.buffer)) {
                offer_squares(offer, knob::layout(name));
                transposed = fmt::format("{} in ['transposed', 'squares']", knob::layout(name));
            }
            offer.is_relaid =
                Expression::parse("others or " + transposed).replace({{"others", offer.is_relaid}});
            if (may_be_shared)
                offer.require(fmt::format("not ({} and {} == 'shared')", transposed, knob::load(name)));
        }
    }

    void apply(const Scope& values, VariantDraft& draft) const override {
        for (const KnownPointer& pointer : kernel_.pointers) {
            const Value layout = chosen(values, knob::layout(pointer.buffer.name), "");
            const auto width = layout == Value("squares") ? image_width(pointer.buffer) : std::nullopt;
            if ((layout == Value("transposed") || width) && why_not(pointer).empty())
                transpose(pointer, width, draft);
        }
    }

private:
    // A warp's threads then cover two whole squares.
    static void offer_squares(Offer& offer, const std::string& layout) {
        offer.add_value(layout, "as_written", "squares");
        for (const std::int64_t items : {4, 1})
            offer.propose({Bottleneck::uncoalesced}, {{layout, "squares"},
                                                      {knob::block[0], 2 * square_side},
                                                      {knob::block[1], 4 * square_side},
                                                      {knob::items, items}});
    }

    // Where the launch has a thread for each row, those are taken for an image's pixels. A wrong guess costs
    // only speed.
    std::optional<std::int64_t> image_width(const Buffer& buffer) const {
        const Call& call = kernel_.call;
        const Geometry launch = evaluate(call.launch, call.sizes);
        const std::int64_t rows = length(buffer, call.sizes) / buffer.shape.back().evaluate_int(call.sizes);
        const std::int64_t width = std::int64_t{launch.grid[0]} * launch.block[0], height = rows / width;
        const bool fits =
            rows % width == 0 && (height + launch.block[1] - 1) / launch.block[1] == launch.grid[1];
        if (!fits || width % square_side != 0 || height % square_side != 0) return std::nullopt;
        return width;
    }

    std::string why_shape_stays(const KnownPointer& pointer) const {
        const Buffer& buffer = pointer.buffer;
        const Scope& sizes = kernel_.call.sizes;
        const std::int64_t columns = buffer.shape.empty() ? 1 : buffer.shape.back().evaluate_int(sizes);
        if (columns == 1 || columns == length(buffer, sizes)) return "its shape has one dimension";
        if (buffer.lead_bytes != 0) return "it points into the middle of its memory";
        if (buffer.holds_pointers || is_reached_indirectly(kernel_.call, buffer))
            return "it holds pointers, or a pointer or texture leads into it";
        if (16 % buffer.element.size_bytes != 0) return "its elements are not of 1, 2, 4, 8 or 16 bytes";
        return kernel_.facts.unknown.read ? "the kernel reads through pointers that could lead into it" : "";
    }

    std::string why_not(const KnownPointer& pointer) const {
        std::string why = why_shape_stays(pointer);
        const bool is_reached =
            pointer.reach == KnownPointer::Reach::parameter ||
            (pointer.reach == KnownPointer::Reach::elements && fully_followed_.contains(&pointer));
        if (!why.empty()) return why;
        if (!is_reached) return "not all of its reads can be redirected";
        return pointer.is_exposed ? "the kernel may use its address, which a copy does not have" : "";
    }

    // In squares, if the image's width is given.
    void transpose(const KnownPointer& pointer, std::optional<std::int64_t> width,
                   VariantDraft& draft) const {
        const Call& call = kernel_.call;
        const Buffer& buffer = pointer.buffer;
        const std::int64_t count = length(buffer, call.sizes);
        const std::int64_t columns = buffer.shape.back().evaluate_int(call.sizes);
        const std::string index =
            width ? fmt::format(
                        "((row // {0} // {1} * {2} + row % {0} // {1}) * {3} + column) * {1} * {1}"
                        " + row // {0} % {1} * {1} + row % {1}",
                        *width, square_side, *width / square_side, columns)
                  : fmt::format("column * {} + row", count / columns);
        LayoutSpec spec{.name = pointer.stem + (width ? "_squares" : "_transposed"),
                        .buffer = buffer.name,
                        .index = Expression::parse(index)};
        draft.variant.layouts.push_back(layout_source(spec, call, {}, as_replacements(call.sizes)));
        assume_equal(draft.variant.route, length_of(buffer), Expression(count));

        Accessor& accessor = draft.accessor_of(pointer);
        const std::string shape = fmt::format("{}, {}, {}, {}", accessor.type,
                                              count >> 32 ? "size_t" : "unsigned", count / columns, columns);
        accessor.type = width ? fmt::format("warptune::InSquares<{}, {}, {}>", shape, *width, square_side)
                              : fmt::format("warptune::Transposed<{}>", shape);
        accessor.strategy.clear();
        accessor.braces++;
    }

    const KnownKernel& kernel_;
    std::set<const KnownPointer*> fully_followed_;
};

}  // namespace

std::unique_ptr<Transform> make_transposing(KnownKernel& kernel) {
    return std::make_unique<Transpose>(kernel);
}

}  // namespace warptune
