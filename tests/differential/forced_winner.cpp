#include "tests/differential/forced_winner.hpp"

#include <fmt/format.h>

#include "db/store.hpp"
#include "tuner/generator/plan_builder.hpp"

namespace warptune::differential {
namespace {

std::vector<Variant> routes_of(const Generator& generator, const Config& config) {
    std::vector<Variant> variants{generator.variant(config)};
    if (!variants.front().fixes_scalars) return variants;
    Scope general = generator.space().values(config);
    general.at(knob::constants) = "none";
    variants.push_back(generator.variant(generator.space().find(general).value()));
    return variants;
}

void store_winner(Harness& harness, const Generator& generator, const Winner& winner,
                  const std::filesystem::path& database) {
    const DeviceInfo& info = harness.gpu().info();
    const Problem& problem = generator.problem();
    Store store(database);
    const RunId run = store.begin_run({.device = info.device,
                                       .toolchain = {.driver = info.driver,
                                                     .nvrtc = harness.compiler().info().version,
                                                     .power_mode = info.power_mode},
                                       .subject = {.name = problem.name,
                                                   .sizes = generator.call().sizes,
                                                   .input = problem.input,
                                                   .source_hash = generator.source_hash(),
                                                   .call_hash = generator.call_hash(),
                                                   .path = problem.file},
                                       .strategy = "forced"});
    store.finish_run(run, {winner}, 0);
}

}  // namespace

ForcedWinner force_winner(Harness& harness, const Generator& generator, const Config& config,
                          const std::filesystem::path& folder) {
    std::vector<Variant> routes = routes_of(generator, config);
    routes.front().route.config = generator.space().values(config);
    return force_winner(harness, generator, routes, folder);
}

ForcedWinner force_winner(Harness& harness, const Generator& generator, const std::vector<Variant>& routes,
                          const std::filesystem::path& folder) {
    BuiltPlan built = build_plan(generator, harness.compiler(), routes);
    for (const Candidate& route : built.routes)
        if (route.status != Status::ok)
            return {.why_not = fmt::format("{}: {}", to_string(route.status), route.detail)};

    const WinnerKind kind = built.plan.layouts.empty() ? WinnerKind::drop_in : WinnerKind::relaid;
    ForcedWinner forced{.database = folder / "warptune.db"};
    store_winner(harness, generator,
                 {.kind = kind, .config = routes.front().route.config, .plan = std::move(built.plan)},
                 forced.database);
    forced.answer =
        Catalog(forced.database)
            .find({.name = generator.problem().name, .device = harness.gpu().info().device, .kind = kind});
    if (forced.answer.match != Match::exact)
        throw std::runtime_error("the winner does not serve its own call: " + forced.answer.notes.back());
    return forced;
}

}  // namespace warptune::differential
