// Has each block copy the records that its threads are expected to use to shared memory, in coalesced pieces.
// Only fields that no thread writes are read from the copy, and only for the records that are in it.
#include <fmt/format.h>

#include <algorithm>

#include "core/arguments.hpp"
#include "tuner/rewrite/hazards.hpp"
#include "tuner/transforms/records/record_parts.hpp"
#include "tuner/transforms/transform.hpp"
#include "tuner/variant/assumptions.hpp"

namespace warptune {
namespace {

class StageRecords final : public Transform {
public:
    explicit StageRecords(KnownKernel& kernel) : kernel_(kernel), buffers_(find_record_uses(kernel)) {
        for (RecordUses& uses : buffers_)
            if (uses.why_not.empty()) uses.why_not = why_not(uses);
    }

    // The PTX must show no write but those that the tree found.
    std::vector<TrialEdit> trials() override {
        return trials_elsewhere(buffers_, [](const MemoryUse& left) {
            return left.written ? "it is not known which of its fields are written" : "";
        });
    }

    void offer(Offer& offer) const override {
        const Geometry launch = evaluate(offer.users.launch, offer.users.first_values);
        const bool is_flat =
            launch.block[1] * launch.block[2] == 1 && launch.grid[1] == 1 && launch.grid[2] == 1;
        const std::string threads =
            offer.find(knob::block[0]) ? knob::block[0] : "(" + offer.users.launch.block[0].text() + ")";
        const std::string rows = offer.find(knob::items) ? threads + " * " + knob::items : threads;
        std::string room = "0", is_staged = "False";
        for (const RecordUses& uses : buffers_) {
            const Buffer& buffer = uses.pointer->buffer;
            const std::string why_not =
                !is_flat                                           ? "its launch has more than one dimension"
                : offer.users.relaid_buffers.contains(buffer.name) ? "it has a layout of its own"
                : length(buffer, kernel_.call.sizes) < std::int64_t{launch.grid[0] - 1} * launch.block[0] / 2
                    ? "it has far fewer records than there are threads"
                : !offer.find(knob::block[0]) && !fits(buffer, launch.block[0])
                    ? "a block's records do not fit"
                    : uses.why_not;
            if (!offer.allows(fmt::format("staging for '{}'", buffer.name), why_not)) continue;
            const std::string name = knob::stage(buffer.name);
            offer.add(name, {false, true});
            std::string needs = fmt::format("{} % {} == 0", rows, piece_bytes);
            if (offer.find(knob::wide)) needs += fmt::format(" and not {}", knob::wide);
            if (offer.find(knob::load(buffer.name)))
                needs += fmt::format(" and {} == 'plain'", knob::load(buffer.name));
            const bool has_layouts = offer.find(knob::layout(buffer.name));
            if (has_layouts)
                needs += fmt::format(" and ({0} in ['as_written', '{1}'] or {0} == '{2}' and {3} % {4} == 0)",
                                     knob::layout(buffer.name),
                                     can_stage_arrays(buffer) ? arrays_role : "as_written", tiles_role, rows,
                                     tile_rows);
            offer.require(fmt::format("not {} or ({})", name, needs));
            room += fmt::format(" + ({} if {} else 0)", pitch_bytes(buffer), name);
            is_staged += " or " + name;
            propose(buffer, has_layouts, offer);
        }
        if (room == "0") return;
        offer.require(fmt::format("({}) * {} <= {}", room, rows, max_shared_bytes_without_opt_in));
        offer.add(knob::staging_loads, {"async", "plain", "lu"});
        offer.hold(fmt::format("not ({})", is_staged), knob::staging_loads);
        offer.is_staged = is_staged;
    }

    void apply(const Scope& values, VariantDraft& draft) const override {
        for (const RecordUses& uses : buffers_) {
            const Buffer& buffer = uses.pointer->buffer;
            const Value layout = chosen(values, knob::layout(buffer.name), "");
            const unsigned rows = draft.block[0] * draft.items;
            const bool suits_layout = !draft.is_relaid(buffer.name) ||
                                      (layout == Value(arrays_role) && can_stage_arrays(buffer)) ||
                                      (layout == Value(tiles_role) && rows % tile_rows == 0);
            if (uses.why_not.empty() && chosen(values, knob::stage(buffer.name), false).truthy() &&
                draft.block[1] * draft.block[2] == 1 && fits(buffer, rows) && suits_layout)
                stage(uses, layout, chosen(values, knob::staging_loads, "async").as_string(), draft);
        }
    }

private:
    static constexpr std::size_t piece_bytes = 16;

    // With few blocks at a time, a record is still cached when its field is written. In another layout the
    // written fields lie apart, and the others need not stay cached at all.
    static void propose(const Buffer& buffer, bool has_layouts, Offer& offer) {
        const auto staged = [&](int block, Scope values) {
            values.insert({{knob::stage(buffer.name), true}, {knob::block[0], block}});
            offer.propose({Bottleneck::array_of_structs}, std::move(values));
        };
        staged(64, {});
        if (has_layouts)
            for (const char* role : {tiles_role, arrays_role})
                staged(64, {{knob::layout(buffer.name), role}, {knob::staging_loads, "lu"}});
        staged(128, {});
        for (const char* share : {"half", "quarter"})
            staged(32, {{knob::staging_loads, "plain"}, {knob::carveout, share}});
    }

    // An odd number of pieces, where it is a whole number.
    static std::size_t pitch_bytes(const Buffer& buffer) {
        return buffer.element.size_bytes +
               (buffer.element.size_bytes % (2 * piece_bytes) == 0 ? piece_bytes : 0);
    }
    static bool fits(const Buffer& buffer, std::size_t rows) {
        return rows % piece_bytes == 0 && rows * pitch_bytes(buffer) <= max_shared_bytes_without_opt_in;
    }
    bool can_stage_arrays(const Buffer& buffer) const {
        return static_cast<std::size_t>(length(buffer, kernel_.call.sizes)) * unit_bytes(buffer.element) %
                   piece_bytes ==
               0;
    }

    // Those that can meet no write.
    static std::vector<syntax::Access> steady_reads(const RecordUses& uses) {
        std::vector<syntax::Access> reads = uses.accesses;
        std::erase_if(reads, [&](const syntax::Access& read) {
            return std::ranges::any_of(uses.accesses, [&](const syntax::Access& other) {
                return other.is_written &&
                       (other.field.empty() || read.field.empty() || other.field == read.field);
            });
        });
        return reads;
    }

    std::string why_not(const RecordUses& uses) const {
        // Another kernel, or the host, may still be writing the records when the block starts.
        if (std::string why = why_threads_may_signal(kernel_.facts); !why.empty()) return why;
        const Buffer& buffer = uses.pointer->buffer;
        if (buffer.element.align_bytes > piece_bytes || !fits(buffer, 32)) return "its records are too large";
        return steady_reads(uses).empty() ? "it reads no field that it does not also write" : "";
    }

    void stage(const RecordUses& uses, const Value& layout, const std::string& loads,
               VariantDraft& draft) const {
        const Buffer& buffer = uses.pointer->buffer;
        const unsigned rows = draft.block[0] * draft.items;
        const std::string copy = unused_name(kernel_.unit(), uses.pointer->stem + "_block");
        std::string type, arguments = uses.pointer->code;
        const bool is_split = draft.is_relaid(buffer.name);
        if (is_split && layout == Value(tiles_role)) {
            type =
                fmt::format("warptune::StagedTiles<{}, {}, {}, {}, {}>", buffer.element.spelling,
                            unit_bytes(buffer.element), length(buffer, kernel_.call.sizes), rows, tile_rows);
        } else if (is_split) {
            type = fmt::format("warptune::StagedArrays<{}, {}, {}, {}>", buffer.element.spelling,
                               unit_bytes(buffer.element), length(buffer, kernel_.call.sizes), rows);
        } else {
            type = fmt::format("warptune::StagedRecords<{}, {}, {}>", buffer.element.spelling,
                               pitch_bytes(buffer), rows);
            const std::string count = unused_name(kernel_.unit(), uses.pointer->stem + "_length");
            draft.add_parameter(
                "size_t " + count,
                {.kind = Binding::Kind::computed, .scalar = Scalar::u64, .value = length_of(buffer)});
            // A condition that names the length has the launcher insist on knowing it.
            assume(draft.variant.route,
                   Expression::parse("length > 0").replace({{"length", length_of(buffer)}}));
            arguments += ", " + count;
        }
        const std::string how = loads == "async"
                                    ? "warptune::Asynchronously"
                                    : fmt::format("warptune::ThroughRegisters<warptune::{}>", loads);
        draft.code.opening.push_back(fmt::format("const auto {} = {}::make<{}, {}, {}>({});", copy, type,
                                                 draft.block[0], &uses - buffers_.data(), how, arguments));
        lead_to(uses, steady_reads(uses), "staged", type, copy, draft);
        assume_aligned(draft.variant.route, buffer.name, piece_bytes);
        const Expression& dynamic = draft.step().launch.shared_bytes;
        const Expression tuned(dynamic.evaluate(kernel_.tuned_scope));
        assume(draft.variant.route,
               Expression::parse("dynamic <= tuned").replace({{"dynamic", dynamic}, {"tuned", tuned}}));
        draft.pin_block();
    }

    const KnownKernel& kernel_;
    std::vector<RecordUses> buffers_;
};

}  // namespace

std::unique_ptr<Transform> make_staging(KnownKernel& kernel) {
    return std::make_unique<StageRecords>(kernel);
}

}  // namespace warptune
