// Tells the compiler the block's size, and how many blocks should fit. The launcher checks the block.
#include <fmt/format.h>

#include "tuner/transforms/transform.hpp"

namespace warptune {
namespace {

class BoundLaunch final : public Transform {
public:
    explicit BoundLaunch(KnownKernel& kernel)
        : why_not_(contains_token(kernel.unit().kernel_parts().specifiers, "__maxnreg__"_id)
                       ? "it has __maxnreg__"
                       : "") {}

    void offer(Offer& offer) const override {
        if (offer.allows("launch bounds", why_not_))
            offer.add(knob::bounds, {"as_written", "block", "max_registers", "max_occupancy"});
    }

    void apply(const Scope& values, VariantDraft& draft) const override {
        const std::string bounds = chosen(values, knob::bounds, "as_written").as_string();
        if (bounds == "as_written" || !why_not_.empty()) return;
        const auto threads = static_cast<unsigned>(volume(draft.block));
        const unsigned blocks =
            bounds == "max_registers" ? 1 : most_resident_blocks(draft.kernel.target.arch, threads);
        draft.code.launch_bounds =
            bounds == "block" ? std::to_string(threads) : fmt::format("{}, {}", threads, blocks);
        draft.pin_block();
    }

private:
    std::string why_not_;
};

}  // namespace

std::unique_ptr<Transform> make_launch_bounds(KnownKernel& kernel) {
    return std::make_unique<BoundLaunch>(kernel);
}

}  // namespace warptune
