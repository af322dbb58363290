// Asks for another division of a multiprocessor's memory between shared memory and the L1 cache. The driver's
// own choice fits the most blocks, which may leave the cache too small. No result depends on it.
#include "tuner/transforms/transform.hpp"

namespace warptune {
namespace {

class ChooseCarveout final : public Transform {
public:
    // Before sm_70 the two are separate memories.
    explicit ChooseCarveout(const KnownKernel& kernel)
        : applies_(kernel.target.arch >= 70 && !kernel.facts.blocks.shared_bytes.empty()) {}

    void offer(Offer& offer) const override {
        if (applies_) offer.add(knob::carveout, {"default", "least", "quarter", "half", "most"});
    }

    void apply(const Scope& values, VariantDraft& draft) const override {
        static const std::map<std::string, int> percents{
            {"least", 0}, {"quarter", 25}, {"half", 50}, {"most", 100}};
        const auto found = percents.find(chosen(values, knob::carveout, "default").as_string());
        if (applies_ && found != percents.end()) draft.step().carveout_percent = found->second;
    }

private:
    bool applies_;
};

}  // namespace

std::unique_ptr<Transform> make_carveout(KnownKernel& kernel) {
    return std::make_unique<ChooseCarveout>(kernel);
}

}  // namespace warptune
