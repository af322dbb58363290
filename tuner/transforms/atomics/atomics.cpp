// Makes fewer atomics reach global memory. Lanes of a warp that have one address can always make one between
// them. A block can update a copy, and merge it at its end, where nothing else in the kernel uses the buffer.
#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "core/arguments.hpp"
#include "tuner/rewrite/hazards.hpp"
#include "tuner/transforms/atomics/buffer_uses.hpp"
#include "tuner/transforms/transform.hpp"
#include "tuner/variant/assumptions.hpp"

namespace warptune {
namespace {

constexpr std::size_t most_atomic_knobs = 6;
constexpr std::size_t most_copied_bytes = 32 << 10;
// Of a buffer that is far longer than a copy, a kernel may still use only the start.
constexpr std::size_t copied_of_long_buffer = 1024;

// The atomics on one buffer, or those of one line whose memory is not known.
struct AtomicGroup {
    std::string knob;
    std::string what;
    std::vector<AtomicCall> calls;
    const KnownPointer* pointer = nullptr;
    std::string why_no_warp;
    std::string why_no_copy;

    bool has_floats() const { return std::ranges::any_of(calls, &AtomicCall::is_float); }
};

bool mentions_atomics(const Unit& unit) {
    return std::ranges::any_of(unit.declarations(), [](const Declaration& declaration) {
        return !declaration.is_library && std::ranges::any_of(declaration.expanded, [](const Token* token) {
            return token->text().starts_with("atomic");
        });
    });
}

class CombineAtomics final : public Transform {
public:
    explicit CombineAtomics(KnownKernel& kernel) : kernel_(kernel) {
        if (!mentions_atomics(kernel.unit()) || !kernel.read_graph()) return;
        const KernelTree tree(kernel);
        std::vector<TreeSite> left = tree.editable([&](TreeSite site) { return can_redirect(tree, site); });
        const auto take = [&](TreeSite site) {
            return std::erase_if(left, [&](TreeSite one) {
                return one.activation == site.activation && one.node == site.node;
            });
        };
        for (const KnownPointer& pointer : kernel.pointers) {
            const std::optional<std::vector<BufferUse>> uses = buffer_uses(tree, pointer);
            if (!uses) continue;
            AtomicGroup group{.knob = knob::atomics(pointer.buffer.name),
                              .what = fmt::format("atomics on '{}'", pointer.buffer.name),
                              .pointer = &pointer};
            for (const BufferUse& use : *uses)
                if (use.atomic && take(use.site) > 0) group.calls.push_back(*use.atomic);
            if (group.calls.empty()) continue;
            group.why_no_copy = why_no_copy(group, *uses);
            groups_.push_back(std::move(group));
        }
        for (const TreeSite site : left) add_by_line(tree, site);
        for (; groups_.size() > most_atomic_knobs; groups_.pop_back())
            past_limit_.insert(past_limit_.begin(), groups_.back().what);
        for (AtomicGroup& group : groups_) group.why_no_warp = why_no_warp(group);
    }

    std::vector<TrialEdit> trials() override {
        std::vector<TrialEdit> all;
        for (AtomicGroup& group : groups_)
            all.push_back({[&](VariantDraft& draft) {
                               if (group.why_no_copy.empty())
                                   use_copy(group, 1, 1, draft);
                               else if (group.why_no_warp.empty())
                                   use_warp(group, draft);
                           },
                           [&] {
                               const bool had_copy = group.why_no_copy.empty();
                               (had_copy ? group.why_no_copy : group.why_no_warp) =
                                   "they do not compile in another form";
                               return had_copy;
                           }});
        return all;
    }

    void offer(Offer& offer) const override {
        Scope in_warp, in_block, by_lane;
        for (const AtomicGroup& group : groups_) {
            if (group.has_floats() && !offer.allows_reordering("combining the " + group.what)) continue;
            std::vector<Value> values{"plain"};
            if (offer.allows("combining the " + group.what + " in a warp", group.why_no_warp))
                values.push_back(in_warp[group.knob] = "warp");
            if (offer.allows("a block's own copy for the " + group.what, group.why_no_copy)) {
                values.emplace_back("shared");
                if (copies_of(group) > 1) values.emplace_back("shared_by_lane");
                if (copied_length(group) == tuned_length(group) || copies_of(group) > 1) {
                    in_block[group.knob] = "shared";
                    by_lane[group.knob] = values.back();
                }
            }
            offer.add(group.knob, values);
        }
        for (const std::string& what : past_limit_)
            offer.allows("combining the " + what,
                         fmt::format("only {} buffers or lines get a knob", most_atomic_knobs));
        if (!in_block.empty()) propose_copies(in_block, by_lane, offer);
        if (!in_warp.empty()) offer.propose({Bottleneck::atomics}, in_warp);
    }

    void apply(const Scope& values, VariantDraft& draft) const override {
        std::size_t copied_bytes = 0;
        for (const AtomicGroup& group : groups_) {
            const std::string how = chosen(values, group.knob, "plain").as_string();
            if (how == "plain" || !(how == "warp" ? group.why_no_warp : group.why_no_copy).empty()) continue;
            if (group.has_floats()) draft.reorder_sums();
            if (how == "warp") {
                use_warp(group, draft);
                continue;
            }
            const std::size_t copies = how == "shared" ? 1 : copies_of(group);
            use_copy(group, copied_length(group), copies, draft);
            copied_bytes += copied_length(group) * copies * group.calls[0].type->size_bytes;
        }
        if (copied_bytes == 0) return;
        draft.code.opening.emplace_back("__syncthreads();");
        draft.code.closing.insert(draft.code.closing.begin(), "__syncthreads();");
        // The kernel uses none of what its caller may ask for, and there might not be room for both.
        draft.step().launch.shared_bytes = Expression(0);
    }

private:
    // The arguments must convert as they did.
    static bool can_redirect(const KernelTree& tree, TreeSite site) {
        const syntax::Node& call = *site.node;
        if (!atomic_call(tree, site) || !call.is_written || call.name_at == syntax::none) return false;
        const syntax::Type::Kind given = tree.type_of(stripped(call.children[0])).kind;
        return id_at(tree.graph().tokens(site.activation), call.name_at + 1) == "("_id &&
               (given == syntax::Type::Kind::pointer || given == syntax::Type::Kind::array);
    }

    void add_by_line(const KernelTree& tree, TreeSite site) {
        const auto& place = tree.place(site);
        const std::string name = knob::atomics(fmt::format("line{}", place.line));
        auto group = std::ranges::find(groups_, name, &AtomicGroup::knob);
        if (group == groups_.end())
            group =
                groups_.insert(group, {.knob = name,
                                       .what = "atomics at " + place.text(),
                                       .why_no_copy = "they are not known to be all that uses one buffer"});
        group->calls.push_back(atomic_call(tree, site).value());
    }

    std::string why_no_warp(const AtomicGroup& group) const {
        const auto sees_rounding = [](const AtomicCall& call) {
            return call.is_float() && call.is_result_used;
        };
        if (std::ranges::any_of(group.calls, sees_rounding))
            return "the kernel uses a float that one returns";
        // A barrier orders a lane's atomic as well when a neighbour makes it. Other signals may not.
        return why_threads_may_signal(kernel_.facts);
    }

    // The merge is behind a barrier, which a thread that has left one of the kernel's own would be taken for.
    std::string why_no_copy(const AtomicGroup& group, const std::vector<BufferUse>& uses) const {
        const Buffer& buffer = group.pointer->buffer;
        const Call& call = kernel_.call;
        if (uses.size() != group.calls.size() || !only_accumulate(uses))
            return "the kernel uses what they return, or uses the buffer in another way too";
        if (!buffer.same_as.empty() || std::ranges::count(call.buffers, buffer.name, &Buffer::same_as) > 0)
            return "it shares its memory with another buffer";
        if (kernel_.facts.unknown.read || kernel_.facts.unknown.written || has_indirect_memory(call))
            return "the kernel might reach the buffer by another way than its arguments";
        return why_threads_are_tied(kernel_.unit(), kernel_.facts, true);
    }

    std::size_t tuned_length(const AtomicGroup& group) const {
        const Buffer& buffer = group.pointer->buffer;
        const std::size_t size_bytes =
            static_cast<std::size_t>(length(buffer, kernel_.call.sizes)) * buffer.element.size_bytes;
        return std::max<std::size_t>((size_bytes - buffer.lead_bytes) / group.calls[0].type->size_bytes, 1);
    }

    // In elements. The buffers that can have a copy share the room evenly.
    std::size_t room_for(const AtomicGroup& group) const {
        const auto sharing = std::ranges::count_if(groups_, &std::string::empty, &AtomicGroup::why_no_copy);
        return most_copied_bytes / static_cast<std::size_t>(sharing) / group.calls[0].type->size_bytes;
    }

    std::size_t copied_length(const AtomicGroup& group) const {
        const std::size_t whole = tuned_length(group), room = room_for(group);
        return std::min({whole, room, whole > 8 * room ? copied_of_long_buffer : whole});
    }

    // With one for each lane, a warp's atomics never wait for each other.
    std::size_t copies_of(const AtomicGroup& group) const {
        if (copied_length(group) < tuned_length(group)) return 1;
        return std::bit_floor(std::min<std::size_t>(room_for(group) / copied_length(group), 32));
    }

    // A copy pays when a block makes many updates, so each point has few blocks.
    static void propose_copies(const Scope& in_block, const Scope& by_lane, Offer& offer) {
        const auto propose = [&](Scope values, Scope more) {
            values.merge(more);
            offer.propose({Bottleneck::atomics}, std::move(values));
        };
        const Scope batched{
            {knob::grid, "one_pass"}, {knob::block[0], 1024}, {knob::items, 8}, {knob::restricted, true}};
        const Scope resident{{knob::grid, "1_wave"}, {knob::block[0], 1024}};
        propose(in_block, batched);
        propose(in_block, {});
        if (offer.find(knob::grid)) propose(in_block, resident);
        propose(by_lane, offer.find(knob::grid) ? resident : batched);
        // For a histogram of bytes.
        propose(in_block, {{knob::grid, "one_pass"},
                           {knob::block[0], 1024},
                           {knob::items, 16},
                           {knob::adjacent, true},
                           {knob::wide, true}});
    }

    // Up to and with the opening parenthesis.
    static CodeEdit redirected(const AtomicCall& call, const std::string& text) {
        return {call.site.activation, call.site.node->begin, call.site.node->name_at + 2, text, "", true};
    }

    static void use_warp(const AtomicGroup& group, VariantDraft& draft) {
        for (const AtomicCall& call : group.calls)
            draft.code.edits.push_back(redirected(
                call, fmt::format("warptune::atomic_in_warp<warptune::Atomic{}, {}{}>(", call.operation,
                                  call.type->spelling, call.is_result_used ? ", true" : "")));
    }

    void use_copy(const AtomicGroup& group, std::size_t count, std::size_t copies,
                  VariantDraft& draft) const {
        const KnownPointer& pointer = *group.pointer;
        const AtomicCall& first = group.calls[0];
        const std::string& type = first.type->spelling;
        const std::string copy = unused_name(kernel_.unit(), pointer.stem + "_copy");
        const std::string buffer = pointer.buffer.element.spelling == type && !pointer.is_field
                                       ? pointer.code
                                       : fmt::format("({}*){}", type, pointer.code);
        draft.code.opening.push_back(
            fmt::format("const auto {} = warptune::start_copy<warptune::Atomic{}, {}, {}, {}>({});", copy,
                        first.family(), count, copies, &group - groups_.data(), buffer));
        draft.code.handed.push_back(
            {copy, fmt::format("const warptune::BlockCopy<{}, {}, {}>", type, count, copies), copy});
        for (const AtomicCall& call : group.calls) {
            draft.code.edits.push_back(redirected(
                call,
                fmt::format("warptune::atomic_in_block<warptune::Atomic{}>({}, ", call.operation, copy)));
            draft.code.edits.back().needs = {copy};
        }
        draft.code.closing.push_back(
            fmt::format("warptune::merge_copy<warptune::Atomic{}>({});", first.family(), copy));
        draft.needs_distinct_buffers = true;
        if (pointer.buffer.element.align_bytes < first.type->size_bytes)
            assume_aligned(draft.variant.route, pointer.buffer.name, first.type->size_bytes);
    }

    const KnownKernel& kernel_;
    std::vector<AtomicGroup> groups_;
    std::vector<std::string> past_limit_;
};

}  // namespace

std::unique_ptr<Transform> make_atomics(KnownKernel& kernel) {
    return std::make_unique<CombineAtomics>(kernel);
}

}  // namespace warptune
