#include "tuner/session/screening.hpp"

#include <algorithm>

#include "tuner/session/other_calls.hpp"

namespace warptune {
namespace {

// Enough that a variant with several items a thread still fills the device.
constexpr double least_threads_per_multiprocessor = 4096;
// A larger part saves too little.
constexpr double largest_share = 0.3;
// A part of a faster variant is mostly overhead, and all of it costs little.
constexpr double least_guess_us = slow_kernel_us / 4;

std::optional<double> time_part(Bench& bench, const Call& call, const Runnable& variant) {
    const std::optional<Samples> samples = bench.time_smaller(call, {variant}, 1);
    return samples ? std::optional(samples->front().front()) : std::nullopt;
}

}  // namespace

Screening::Screening(const Generator& generator, Bench& bench, const Runnable& original, double original_us,
                     double part_us) {
    const Geometry geometry = evaluate(generator.call().launch, generator.call().sizes);
    const double threads = block_count(geometry) * static_cast<double>(volume(geometry.block));
    const double share = std::max(part_us / original_us, least_threads_per_multiprocessor *
                                                             bench.info().device.multiprocessors / threads);
    if (share > largest_share) return;
    for (Call& call : partial_calls(generator, share)) {
        const std::optional<double> time_us = time_part(bench, call, original);
        // The first blocks of some launches have next to nothing to do, and tell nothing of the rest.
        if (time_us && *time_us<2 * largest_share * original_us&& * time_us> share * original_us / 16)
            parts_.push_back({std::move(call), original_us / *time_us});
    }
}

std::optional<double> Screening::guess_us(Bench& bench, const Runnable& variant) const {
    if (!variant.layouts.empty()) return std::nullopt;
    const auto part =
        std::ranges::find_if(parts_, [&](const Part& one) { return serves(variant.route, one.call); });
    if (part == parts_.end()) return std::nullopt;
    const std::optional<double> time_us = time_part(bench, part->call, variant);
    if (!time_us || part->scale * *time_us < least_guess_us) return std::nullopt;
    return part->scale * *time_us;
}

}  // namespace warptune
