// `warptune query`
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <nlohmann/json.hpp>

#include "core/caveats.hpp"
#include "core/units.hpp"
#include "db/json.hpp"
#include "db/names.hpp"
#include "tools/warptune/commands.hpp"
#include "tools/warptune/common_options.hpp"
#include "tools/warptune/energy_text.hpp"
#include "tools/warptune/lookup_options.hpp"
#include "tools/warptune/summary.hpp"
#include "tools/warptune/text.hpp"
#include "tuner/device/messages.hpp"

namespace warptune {
namespace {

// The stored times are the winner's, and say nothing of another route.
bool is_timed(const Answer& answer) {
    return answer.match != Match::original && answer.route.config == answer.winner.config;
}

nlohmann::json buffers_json(const Call& call) {
    nlohmann::json out = nlohmann::json::object();
    for (const Buffer& buffer : call.buffers)
        out[buffer.name] = {{"element", buffer.element},
                            {"element_bytes", buffer.element.size_bytes},
                            {"offset_bytes", buffer.lead_bytes},
                            {"read_only", buffer.read_only}};
    return out;
}

nlohmann::json answer_json(const Answer& answer) {
    const Run& run = answer.run;
    nlohmann::json out{{"name", run.subject.name},
                       {"match", to_string(answer.match)},
                       {"config", answer.route.config},
                       {"grid", answer.geometry.grid},
                       {"block", answer.geometry.block},
                       {"shared_bytes", answer.geometry.shared_bytes},
                       {"needs", to_string(answer.needs)},
                       {"stale", or_null(answer.stale)},
                       {"sizes", answer.sizes},
                       {"objective", enum_name(answer.winner.objective)},
                       {"relaid", answer.winner.kind == WinnerKind::relaid},
                       {"device", json_device_name(run.device)},
                       {"arch", fmt::format("sm_{}", run.device.arch)},
                       {"replayed", run.device.replayed},
                       {"tuned_sizes", run.subject.sizes},
                       {"input", run.subject.input},
                       {"cache", to_string(run.subject.cache)},
                       {"parameters", answer.winner.plan.call.parameters},
                       {"buffers", buffers_json(answer.winner.plan.call)},
                       {"notes", answer.notes},
                       {"time_us", nullptr},
                       {"speedup", nullptr},
                       {"energy_j", nullptr},
                       {"races", answer.winner.plan.races},
                       {"warnings", answer.winner.plan.warnings}};
    if (is_timed(answer))
        out.update(winner_json(answer.winner));
    else if (answer.route.time_us && answer.route.speedup)
        out.update({{"time_us", answer.route.time_us->value}, {"speedup", answer.route.speedup->value}});
    return out;
}

std::string answer_text(const Answer& answer) {
    const Run& run = answer.run;
    const std::string config = wrapped(assignments(answer.route.config), 12);
    Table table{{"match", std::string(to_string(answer.match))},
                {"config", answer.route.label != "original" ? config
                           : config.empty()                 ? "the original"
                                                            : "the original: " + config},
                {"grid", fmt::to_string(fmt::join(answer.geometry.grid, " x "))},
                {"block", fmt::to_string(fmt::join(answer.geometry.block, " x "))},
                {"needs", std::string(to_string(answer.needs))},
                {"tuned on", fmt::format("{}; {} input, {} cache", device_text(run.device), run.subject.input,
                                         to_string(run.subject.cache))}};
    if (answer.geometry.shared_bytes > 0)
        table.insert(table.begin() + 4, {"shared", fmt::format("{} bytes", answer.geometry.shared_bytes)});
    if (!run.subject.sizes.empty()) table.push_back({"tuned at", assignments_text(run.subject.sizes)});
    if (is_timed(answer))
        table.push_back(
            {run.device.replayed ? "replayed" : "time",
             fmt::format(
                 "{} there{}", time_text(answer.winner.time_us.value),
                 answer.winner.is_original ? "" : ", a speed-up of " + speedup_text(answer.winner.speedup))});
    if (const std::optional<Energy>& energy = answer.winner.energy; energy && is_timed(answer))
        table.push_back(
            {"energy",
             fmt::format("{} a launch, and the original {}{}", joules_text(energy->joules),
                         energy_text(energy->original_joules.value),
                         answer.winner.objective == Objective::energy ? "; chosen for energy" : "")});
    if (const std::string scalars = other_scalars_text(answer.winner.plan); !scalars.empty())
        table.push_back({"winner", scalars});
    for (const std::string& warning : answer.winner.plan.warnings) table.push_back({"warning", warning});
    if (answer.stale) table.push_back({"stale", *answer.stale});
    return run.subject.name + "\n" + table_text(table);
}

void query_winner(const CommandLine& line) {
    const Answer answer = look_up(line);
    if (line.has("json"))
        print_json(answer_json(answer));
    else
        fmt::print("{}", answer_text(answer));
}

}  // namespace

Command query_command() {
    return {"query", "NAME", "Show the stored winner for a device and sizes",
            lookup_options() + staleness_options + Options{json_option}, query_winner};
}

}  // namespace warptune
