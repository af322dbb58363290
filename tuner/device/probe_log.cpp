#include "tuner/device/probe_log.hpp"

#include <algorithm>
#include <span>
#include <stdexcept>

namespace warptune {
namespace {

constexpr std::size_t word_bytes = sizeof(std::uint64_t);
constexpr std::size_t most_log_bytes = 8 << 20;
constexpr std::uint64_t most_sampled_warps = 256;
// Long loops cost warps down to this many, and after that records.
constexpr std::uint64_t fewest_sampled_warps = 16;
constexpr std::size_t least_region_words = 4 * most_record_words;

// Divides the log between the sampled warps.
class Sampling {
public:
    Sampling(std::uint64_t warps, std::size_t log_words) : warps_(warps), log_words_(log_words) {
        while (slots() > 1 && (slots() > most_sampled_warps || region_words() < least_region_words)) shift_++;
    }

    std::uint64_t slots() const { return ((warps_ - 1) >> shift_) + 1; }
    std::size_t region_words() const { return log_words_ / (slots() * warp_lanes); }
    std::size_t usable_words() const { return region_words() - most_record_words; }
    double kept_share() const { return kept_share_; }

    ProbePlan plan(CUdeviceptr log_address) const {
        return {.log_address = log_address,
                .region_bytes = static_cast<std::uint32_t>(region_words() * word_bytes),
                .usable_bytes = static_cast<std::uint32_t>(usable_words() * word_bytes),
                .shift = shift_,
                .threshold = static_cast<std::uint32_t>(kept_share_ * UINT32_MAX)};
    }

    // Cutting a log short would leave out the ends of loops, so records are dropped at random instead.
    void make_room_for(std::size_t longest_words) {
        const double needed_words = static_cast<double>(longest_words) / kept_share_;
        const auto room = [&] { return static_cast<double>(usable_words()) / needed_words; };
        while (room() < 1 && slots() >= 2 * fewest_sampled_warps) shift_++;
        kept_share_ = room() >= 1 ? 1 : room() / 2;
    }

private:
    std::uint64_t warps_;
    std::size_t log_words_;
    std::uint32_t shift_ = 0;
    double kept_share_ = 1;
};

}  // namespace

void collect_log(const Harness& harness, CUdeviceptr plan_address, const std::function<void()>& launch,
                 Probed& result) {
    const std::size_t log_bytes =
        std::min(most_log_bytes, Harness::staging_bytes(harness.gpu().info().device));
    std::vector<std::uint64_t> words(log_bytes / word_bytes);
    Sampling sampling(result.residency.blocks * result.residency.block_warps, words.size());
    for (std::size_t attempt = 0; attempt < most_probe_launches; attempt++) {
        const ProbePlan plan = sampling.plan(harness.staging());
        cuda().upload(plan_address, static_cast<const void*>(&plan), sizeof plan);
        cuda().queue_set(plan.log_address, static_cast<unsigned char>(0), log_bytes, harness.gpu().stream());
        launch();
        cuda().download(static_cast<void*>(words.data()), plan.log_address, words.size() * word_bytes);

        result.kept_share = sampling.kept_share();
        result.log.clear();
        std::size_t longest_words = 0;
        for (std::size_t lane = 0; lane < sampling.slots() * warp_lanes; lane++) {
            const std::size_t first = lane * sampling.region_words();
            // A lane that no thread had is still zero.
            const std::size_t used =
                words[first] == 0 ? 0 : (words[first] - plan.log_address) / word_bytes - first;
            longest_words = std::max(longest_words, used);
            if (longest_words > sampling.usable_words()) continue;
            const auto region = std::span(words).subspan(first, used);
            result.log.push_back(used);
            result.log.insert(result.log.end(), region.begin(), region.end());
        }
        if (longest_words <= sampling.usable_words()) return;
        sampling.make_room_for(longest_words);
    }
    throw std::runtime_error("no sample of its accesses fitted the log");
}

}  // namespace warptune
