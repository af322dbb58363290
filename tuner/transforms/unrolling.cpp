// Puts an unroll pragma before a loop, in place of any that it has. That never changes what the loop does.
#include <fmt/format.h>

#include <algorithm>

#include "tuner/rewrite/loops.hpp"
#include "tuner/transforms/transform.hpp"

namespace warptune {
namespace {

constexpr std::size_t most_unrolled_loops = 8;
// Of one statement, by items and unrolling together. More takes long to compile, and overflows the
// instruction cache.
constexpr int most_copies = 128;

class Unroll final : public Transform {
public:
    explicit Unroll(KnownKernel& kernel)
        : loops_(find_loops(kernel.unit(), may_hide_loops(kernel.unit()) ? kernel.read_graph() : nullptr)) {}

    std::vector<TrialEdit> trials() override {
        std::vector<TrialEdit> all;
        for (Loop& loop : loops_)
            if (loop.needs_tree && loop.why_fixed.empty())
                all.push_back({[&](VariantDraft& draft) { unroll(loop, 1, draft); },
                               [&] {
                                   loop.why_fixed =
                                       "it does not compile with a pragma, or in a copy of its function";
                                   return false;
                               }});
        return all;
    }

    void offer(Offer& offer) const override {
        std::vector<const Loop*> loops;
        loops.reserve(loops_.size());
        for (const Loop& loop : loops_) loops.push_back(&loop);
        std::ranges::stable_sort(
            loops, {}, [](const Loop* loop) { return std::pair(loop->needs_tree, !loop->is_innermost); });
        const std::string too_many =
            fmt::format("only {} loops get a factor, innermost first", most_unrolled_loops);
        std::set<const Loop*> taken;
        for (const Loop* loop : loops) {
            const std::string what = "unrolling the loop at " + loop->keyword->place.text();
            if (offer.allows(what, loop->why_fixed) &&
                offer.allows(what, taken.size() < most_unrolled_loops ? "" : too_many))
                taken.insert(loop);
        }
        for (const Loop* loop : taken)
            offer.add(knob::unroll(loop->name), loop->is_innermost
                                                    ? std::vector<Value>{0, 1, 2, 4, 8, 16, 32, 64}
                                                    : std::vector<Value>{0, 1, 2, 4});
        for (const Loop* loop : taken) {
            std::string copies = offer.find(knob::items) ? knob::items : "1";
            for (const Loop* one = loop; one; one = one->outer == no_token ? nullptr : &loops_[one->outer])
                if (taken.contains(one)) copies += fmt::format(" * max({}, 1)", knob::unroll(one->name));
            offer.require(fmt::format("{} <= {}", copies, most_copies));
        }
    }

    void apply(const Scope& values, VariantDraft& draft) const override {
        for (const Loop& loop : loops_)
            if (const auto factor = chosen(values, knob::unroll(loop.name), 0).as_int();
                factor != 0 && loop.why_fixed.empty())
                unroll(loop, factor, draft);
    }

private:
    static void unroll(const Loop& loop, std::int64_t factor, VariantDraft& draft) {
        for (CodeEdit edit : loop.places) {
            edit.before = fmt::format("#pragma unroll {}", factor);
            draft.code.edits.push_back(std::move(edit));
        }
    }

    std::vector<Loop> loops_;
};

}  // namespace

std::unique_ptr<Transform> make_unrolling(KnownKernel& kernel) {
    return std::make_unique<Unroll>(kernel);
}

}  // namespace warptune
