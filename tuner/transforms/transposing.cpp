// Stores a read-only array with its last dimension slowest. That is legal where every read of it goes through
// an accessor, which finds the element's new place.
#include <fmt/format.h>

#include <algorithm>

#include "core/arguments.hpp"
#include "tuner/transforms/transform.hpp"
#include "tuner/variant/assumptions.hpp"
#include "tuner/variant/layout_source.hpp"

namespace warptune {
namespace {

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
            const std::string transposed = fmt::format("{} == 'transposed'", knob::layout(name));
            offer.is_relaid =
                Expression::parse("others or " + transposed).replace({{"others", offer.is_relaid}});
            if (may_be_shared)
                offer.require(fmt::format("not ({} and {} == 'shared')", transposed, knob::load(name)));
        }
    }

    void apply(const Scope& values, VariantDraft& draft) const override {
        for (const KnownPointer& pointer : kernel_.pointers)
            if (chosen(values, knob::layout(pointer.buffer.name), "") == Value("transposed") &&
                why_not(pointer).empty())
                transpose(pointer, draft);
    }

private:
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

    void transpose(const KnownPointer& pointer, VariantDraft& draft) const {
        const Call& call = kernel_.call;
        const Buffer& buffer = pointer.buffer;
        const std::int64_t count = length(buffer, call.sizes);
        const std::int64_t columns = buffer.shape.back().evaluate_int(call.sizes);
        LayoutSpec spec{.name = pointer.stem + "_transposed",
                        .buffer = buffer.name,
                        .index = Expression::parse(fmt::format("column * {} + row", count / columns))};
        draft.variant.layouts.push_back(layout_source(spec, call, {}, as_replacements(call.sizes)));
        assume_equal(draft.variant.route, length_of(buffer), Expression(count));

        Accessor& accessor = draft.accessor_of(pointer);
        accessor.type = fmt::format("warptune::Transposed<{}, {}, {}, {}>", accessor.type,
                                    count >> 32 ? "size_t" : "unsigned", count / columns, columns);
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
