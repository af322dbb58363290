#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "core/arguments.hpp"
#include "core/checks.hpp"
#include "core/json_text.hpp"
#include "db/detail_text.hpp"
#include "db/json.hpp"
#include "tools/warptune/summary.hpp"
#include "tools/warptune/text.hpp"
#include "tuner/device/messages.hpp"
#include "tuner/session/knobs.hpp"

namespace warptune {
namespace {

constexpr std::size_t most_listed_failures = 100;

nlohmann::json time_json(const Estimate& time_us, double moved_bytes) {
    return {{"time_us", time_us.value},
            {"time_interval_us", {time_us.low, time_us.high}},
            {"gb_per_s",
             moved_bytes > 0 ? nlohmann::json(moved_bytes / time_us.value / 1000) : nlohmann::json()}};
}

nlohmann::json joules_json(const std::optional<Energy>& energy, Estimate Energy::*which) {
    if (!energy) return {{"energy_j", nullptr}, {"energy_interval_j", nullptr}};
    const Estimate& joules = *energy.*which;
    return {{"energy_j", joules.value}, {"energy_interval_j", {joules.low, joules.high}}};
}

nlohmann::json energy_json(const std::optional<Energy>& energy) {
    nlohmann::json out = joules_json(energy, &Energy::joules);
    for (const char* key : {"energy_gain", "energy_gain_interval", "energy_meter"}) out[key] = nullptr;
    if (energy)
        out.update({{"energy_gain", energy->gain.value},
                    {"energy_gain_interval", {energy->gain.low, energy->gain.high}},
                    {"energy_meter", energy->meter}});
    return out;
}

nlohmann::json general_json(const Winner& winner) {
    const Route* general = general_route(winner.plan);
    if (!general) return nullptr;
    nlohmann::json out{{"config", general->config}, {"time_us", nullptr}, {"speedup", nullptr}};
    if (!general->time_us || !general->speedup) return out;
    out.update(time_json(*general->time_us, winner.moved_bytes));
    out.update({{"speedup", general->speedup->value},
                {"speedup_interval", {general->speedup->low, general->speedup->high}}});
    return out;
}

nlohmann::json variations_json(const Plan& plan) {
    nlohmann::json out = nlohmann::json::object();
    for (const auto& [name, variation] : plan.variations)
        out[name] = variation.record_bytes != 0 ? nlohmann::json{{"record_bytes", variation.record_bytes}}
                                                : nlohmann::json{{"tolerance", variation.tolerance}};
    return out;
}

nlohmann::json credits_json(const Winner& winner) {
    nlohmann::json out = nlohmann::json::array();
    for (const KnobCredit& credit : winner.plan.credits)
        out.push_back({{"knob", credit.knob}, {"slowdown", or_null(credit.slowdown)}, {"with", credit.with}});
    return out;
}

nlohmann::json knobs_json(const std::vector<KnobWorth>& knobs) {
    nlohmann::json out = nlohmann::json::object();
    for (const KnobWorth& knob : knobs)
        for (const ValueWorth& worth : knob.values)
            out[knob.name].push_back({{"value", worth.value},
                                      {"tried", worth.tried},
                                      {"best_us", or_null(worth.best_us)},
                                      {"best_relaid_us", or_null(worth.best_relaid_us)}});
    return out;
}

nlohmann::json shares_json(const std::map<std::string, GpuShare>& gpus) {
    nlohmann::json out = nlohmann::json::array();
    for (const auto& [name, share] : gpus)
        out.push_back(
            {{"name", name},
             {"measured", share.measured},
             {"original_us", share.measured > 0 ? nlohmann::json(share.original_us) : nlohmann::json()},
             {"lost", !share.why_lost.empty()}});
    return out;
}

void add_tally(const SearchResult& search, nlohmann::json& out) {
    std::map<std::string, int> counts;
    for (const Status status : all_statuses) counts[std::string(to_string(status))] = 0;
    nlohmann::json& failures = out["failures"] = nlohmann::json::array();
    for (const auto& [config, measurement, reused] : search.tried) {
        const std::string status(to_string(measurement.status));
        counts[status]++;
        if (measurement.status != Status::ok && failures.size() < most_listed_failures)
            failures.push_back(
                {{"config", measurement.config}, {"status", status}, {"detail", detail_text(measurement)}});
    }
    out["counts"] = counts;
    out["space"] = search.space.count;
    out["measured"] = search.tried.size() - search.reused;
    out["reused"] = search.reused;
    out["screened"] = search.screened;
    out["ended"] = std::array{"exhausted", "budget", "converged", "interrupted", "stored"}.at(
        static_cast<std::size_t>(search.ending));
    out["search_s"] = search.search_s;
    out["measuring_s"] = search.measuring_s;
}

}  // namespace

nlohmann::json winner_json(const Winner& winner) {
    nlohmann::json out = time_json(winner.time_us, winner.moved_bytes);
    out.update({{"config", winner.config},
                {"speedup", winner.speedup.value},
                {"speedup_interval", {winner.speedup.low, winner.speedup.high}},
                {"is_original", winner.is_original},
                {"needs", to_string(winner.plan.needs)},
                {"bit_identical", winner.bit_identical},
                {"reorders_sums", winner.plan.reorders_sums},
                {"narrows_doubles", winner.plan.narrows_doubles},
                {"rounding_tolerances", winner.plan.rounding_tolerances},
                {"credits", credits_json(winner)},
                {"races", winner.plan.races},
                {"fixed_scalars", fixed_scalars(winner.plan)},
                {"general", general_json(winner)},
                {"variations", variations_json(winner.plan)}});
    out.update(energy_json(winner.energy));
    if (winner.kind == WinnerKind::relaid) out["conversion_us"] = or_null(winner.conversion_us);
    return out;
}

nlohmann::json summary_json(const RunResult& result) {
    const RunInfo& run = result.run;
    nlohmann::json out{
        {"name", run.subject.name},
        {"device", json_device_name(run.device)},
        {"arch", fmt::format("sm_{}", run.device.arch)},
        {"replayed", run.device.replayed},
        {"toolchain", run.toolchain},
        {"sizes", run.subject.sizes},
        {"input", run.subject.input},
        {"cache", to_string(run.subject.cache)},
        {"strategy", run.strategy},
        {"elapsed_s", result.elapsed_s},
        {"copy_gb_per_s", result.best.copy_gb_per_s},
        {"moved_bytes", result.best.moved_bytes},
        {"device_bytes", result.baseline.device_bytes},
        {"original", time_json(result.best.original_time_us, result.best.moved_bytes)},
        {"best", winner_json(result.best)},
        {"best_relaid", nullptr},
        {"best_energy", result.best_energy ? winner_json(*result.best_energy) : nlohmann::json()},
        {"why_no_energy",
         result.why_no_energy.empty() ? nlohmann::json() : nlohmann::json(result.why_no_energy)},
        {"energy_s", result.energy_s},
        {"knobs", knobs_json(knob_worths(result.knobs, result.search.tried))},
        {"explanation", or_null(result.explanation)},
        {"gpus", shares_json(result.search.gpus)},
        {"notes", result.notes},
        {"warnings", result.warnings}};
    out["original"].update(joules_json(result.best.energy, &Energy::original_joules));
    if (result.best_relaid) {
        out["best_relaid"] = winner_json(*result.best_relaid);
        out["best_relaid"]["break_even_launches"] =
            or_null(break_even_launches(*result.best_relaid, result.best.time_us.value));
    }
    add_tally(result.search, out);
    return out;
}

void print_json(const nlohmann::json& value) {
    fmt::print("{}\n", json_text(value, 2));
}

}  // namespace warptune
