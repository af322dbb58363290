#include "tuner/program/stored.hpp"

#include <algorithm>

#include "tuner/compare/source.hpp"

namespace warptune::program {

std::vector<ProgramWinner> stored_winners(const ProgramIndex& index, const capture::SurveyedKernel& kernel,
                                          const Device& device) {
    std::vector<ProgramWinner> winners = index.winners(kernel.symbol, kernel.code, false);
    std::erase_if(winners, [&](const ProgramWinner& one) {
        return one.run.device.replayed || !same_hardware(one.run.device, device);
    });
    return winners;
}

const ProgramWinner* winner_at(const std::vector<ProgramWinner>& winners, const capture::LaunchGroup& group) {
    const auto found = std::ranges::find_if(winners, [&](const ProgramWinner& one) {
        const Call& call = one.winner.plan.call;
        const Geometry tuned = evaluate(call.launch, call.sizes);
        return group.typical && tuned.grid == group.typical->shape.grid &&
               tuned.block == group.typical->shape.block &&
               tuned.shared_bytes == group.typical->shape.shared_bytes;
    });
    return found == winners.end() ? nullptr : &*found;
}

double widest_tolerance(const Plan& plan) {
    double widest = 0;
    for (const Buffer* buffer : buffers_and_regions(plan.call))
        for (const auto& field :
             compared_fields(plan.call, *buffer, plan.variations, plan.rounding_tolerances))
            if (!buffer->read_only) widest = std::max(widest, field.tolerance);
    return widest;
}

RunResult stored_result(const Catalog& catalog, const ProgramWinner& stored) {
    const Run& run = stored.run;
    RunResult result{.run = {.device = run.device, .toolchain = run.toolchain, .subject = run.subject},
                     .best = stored.winner,
                     .explanation = catalog.explanation(run.id),
                     .warnings = stored.winner.plan.warnings};
    for (Measurement& measurement : catalog.measurements(run.id))
        result.search.tried.push_back({.measurement = std::move(measurement), .reused = true});
    result.search.reused = result.search.tried.size();
    result.search.ending = Ending::stored;
    return result;
}

}  // namespace warptune::program
