#include "tuner/session/race.hpp"

#include <algorithm>

#include "tuner/transforms/knob_names.hpp"

namespace warptune {
namespace {

constexpr std::size_t most_suspects = 8;

// The mismatches' configurations, with all but the placing of threads as written.
std::vector<Config> suspects(const Space& space, const std::vector<Tried>& tried) {
    std::vector<Config> configs;
    for (const Tried& one : tried) {
        if (one.measurement.status != Status::mismatch || configs.size() == most_suspects) continue;
        Config config = one.config;
        for (std::size_t k = 0; k < config.size(); k++)
            if (!knob::moves_threads(space.knobs()[k].name)) config[k] = 0;
        if (config != Config(config.size()) && space.contains(config) &&
            std::ranges::count(configs, config) == 0)
            configs.push_back(std::move(config));
    }
    return configs;
}

}  // namespace

std::string find_racing_buffer(const Tools& tools, const BenchSetup& setup, const Baseline& baseline,
                               const std::vector<Tried>& tried) {
    // Variants of another kernel say nothing of the original.
    if (!baseline.racing_buffer.empty() || tools.generator.problem().original ||
        tools.bench.info().device.replayed)
        return baseline.racing_buffer;
    for (const Candidate& candidate :
         make_candidates(tools.generator, tools.builder, suspects(tools.generator.space(), tried))) {
        if (candidate.status != Status::ok || !candidate.runnable.rounds_as_base) continue;
        const Measurement verdict = tools.bench.measure(candidate.runnable, 0);
        const auto output = setup.order.outputs.find(verdict.buffer);
        if (output != setup.order.outputs.end() && !output->second.follows_atomics) return verdict.buffer;
    }
    return "";
}

}  // namespace warptune
