// Asks for another division of a multiprocessor's memory between shared memory and the L1 cache. The driver's
// own choice fits the most blocks, which may leave the cache too small. No result depends on it.
#include <fmt/format.h>

#include "tuner/transforms/transform.hpp"

namespace warptune {
namespace {

class ChooseCarveout final : public Transform {
public:
    // Before sm_70 the two are separate memories.
    explicit ChooseCarveout(const KnownKernel& kernel)
        : is_possible_(kernel.target.arch >= 70), has_shared_(!kernel.facts.blocks.shared_bytes.empty()) {}

    void offer(Offer& offer) const override {
        if (!is_possible_ || (!has_shared_ && offer.is_staged.empty())) return;
        offer.add(knob::carveout, {"default", "least", "quarter", "half", "most"});
        if (!has_shared_) offer.hold(fmt::format("not ({})", offer.is_staged), knob::carveout);
    }

    void apply(const Scope& values, VariantDraft& draft) const override {
        static const std::map<std::string, int> percents{
            {"least", 0}, {"quarter", 25}, {"half", 50}, {"most", 100}};
        const auto found = percents.find(chosen(values, knob::carveout, "default").as_string());
        if (is_possible_ && found != percents.end()) draft.step().carveout_percent = found->second;
    }

private:
    bool is_possible_;
    bool has_shared_;
};

}  // namespace

std::unique_ptr<Transform> make_carveout(KnownKernel& kernel) {
    return std::make_unique<ChooseCarveout>(kernel);
}

}  // namespace warptune
