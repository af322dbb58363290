// Stores an array of structs as an array for each word of the struct, whole or tile by tile. That is legal
// where the PTX shows that every access, read or write, is led to the word's new place.
#include <fmt/format.h>

#include <algorithm>

#include "core/arguments.hpp"
#include "tuner/transforms/records/record_parts.hpp"
#include "tuner/transforms/transform.hpp"
#include "tuner/variant/assumptions.hpp"
#include "tuner/variant/layout_source.hpp"

namespace warptune {
namespace {

class SplitRecords final : public Transform {
public:
    explicit SplitRecords(KnownKernel& kernel) : kernel_(kernel), buffers_(find_record_uses(kernel)) {
        for (RecordUses& uses : buffers_)
            if (count_of(uses) < 2) uses.why_not = "it holds one record";
    }

    std::vector<TrialEdit> trials() override {
        return trials_elsewhere(buffers_, [](const MemoryUse& left) {
            return left.read || left.written ? "not all of its accesses can be redirected" : "";
        });
    }

    void offer(Offer& offer) const override {
        for (const RecordUses& uses : buffers_) {
            const std::string& name = uses.pointer->buffer.name;
            if (!offer.allows(
                    fmt::format("a struct of arrays for '{}'", name),
                    offer.users.relaid_buffers.contains(name) ? "it has a layout of its own" : uses.why_not))
                continue;
            offer.add_value(knob::layout(name), "as_written", arrays_role);
            if (count_of(uses) > tile_rows) offer.add_value(knob::layout(name), "as_written", tiles_role);
            const std::string is_split =
                fmt::format("{} in ['{}', '{}']", knob::layout(name), arrays_role, tiles_role);
            offer.is_relaid =
                Expression::parse("others or " + is_split).replace({{"others", offer.is_relaid}});
            if (offer.find(knob::load(name)))
                offer.require(fmt::format("not ({}) or {} == 'plain'", is_split, knob::load(name)));
            for (const char* role : {arrays_role, tiles_role})
                for (const int items : {1, 2})
                    offer.propose({Bottleneck::array_of_structs},
                                  {{knob::layout(name), role}, {knob::items, items}});
        }
    }

    void apply(const Scope& values, VariantDraft& draft) const override {
        for (const RecordUses& uses : buffers_)
            for (const char* role : {arrays_role, tiles_role})
                if (uses.why_not.empty() &&
                    chosen(values, knob::layout(uses.pointer->buffer.name), "") == Value(role))
                    split(uses, role, draft);
    }

private:
    std::int64_t count_of(const RecordUses& uses) const {
        return length(uses.pointer->buffer, kernel_.call.sizes);
    }

    void split(const RecordUses& uses, const std::string& role, VariantDraft& draft) const {
        const Call& call = kernel_.call;
        const Buffer& buffer = uses.pointer->buffer;
        const auto word_bytes = static_cast<std::int64_t>(unit_bytes(buffer.element));
        LayoutSpec spec{.name = uses.pointer->stem + "_" + role,
                        .buffer = buffer.name,
                        .index = Expression::parse(fmt::format("column * {} + row", count_of(uses)))};
        spec.unit_bytes = Expression(word_bytes);
        std::string type = fmt::format("warptune::Arrays<{}, {}>", word_bytes, count_of(uses));
        if (role == tiles_role) {
            const std::int64_t words = static_cast<std::int64_t>(buffer.element.size_bytes) / word_bytes;
            spec.index = Expression::parse(
                fmt::format("(row // {0} * {1} + column) * {0} + row % {0}", tile_rows, words));
            spec.columns = Expression(words);
            spec.length = Expression((count_of(uses) + tile_rows - 1) / tile_rows * tile_rows * words);
            type =
                fmt::format("warptune::Tiles<{}, {}, {}>", word_bytes, buffer.element.size_bytes, tile_rows);
        }
        draft.variant.layouts.push_back(layout_source(spec, call, {}, as_replacements(call.sizes)));
        assume_equal(draft.variant.route, length_of(buffer), Expression(count_of(uses)));
        lead_to(uses, uses.accesses, arrays_role, type, fmt::format("{}{{{}}}", type, uses.pointer->code),
                draft);
    }

    const KnownKernel& kernel_;
    std::vector<RecordUses> buffers_;
};

}  // namespace

std::unique_ptr<Transform> make_struct_of_arrays(KnownKernel& kernel) {
    return std::make_unique<SplitRecords>(kernel);
}

}  // namespace warptune
