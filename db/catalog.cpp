#include "db/catalog.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <span>

#include "core/checks.hpp"
#include "core/input_error.hpp"
#include "core/sizes.hpp"
#include "core/steps.hpp"
#include "db/database_file.hpp"
#include "db/known.hpp"
#include "db/rows.hpp"
#include "db/shortlist.hpp"
#include "db/source_text.hpp"
#include "db/succession.hpp"

namespace warptune {
namespace {

// The most texels that a linear texture can have on every device.
constexpr int portable_texture_shift = 27;

std::optional<Winner> winner_of_kind(const std::vector<Winner>& winners, WinnerKind kind) {
    for (const Winner& winner : winners) {
        if (kind != WinnerKind::relaid && !winner.plan.layouts.empty()) continue;
        if (winner.kind == kind) return winner;
        if (kind == WinnerKind::own_kernel &&
            (winner.plan.routes.empty() || winner.plan.needs == Needs::launch))
            return winner;
    }
    return std::nullopt;
}

// A size that no argument carries is built into the kernel, or into what its launcher assumes.
std::optional<std::string> fixed_size_that_differs(const Call& call, const Scope& sizes) {
    for (const auto& [name, tuned] : call.sizes)
        if (const auto asked = sizes.find(name); asked != sizes.end() && asked->second != tuned)
            if (!carrier(call, name)) return name;
    return std::nullopt;
}

// Whether the route stays within what every architecture allows.
bool is_portable(const Call& call, const Route& route, const Scope& scope) {
    return std::ranges::all_of(checks_of(call, route), [&](const Check& check) {
        if (check.kind == Check::Kind::texture) return check.texture.shift <= portable_texture_shift;
        return check.kind != Check::Kind::launch ||
               evaluate(route.steps[check.step].launch, scope).shared_bytes <=
                   max_shared_bytes_without_opt_in;
    });
}

// Sets the answer's route and geometry, or says why its winner cannot serve.
std::optional<std::string> choose_route(Answer& answer, const Device& device) {
    const Plan& plan = answer.winner.plan;
    if (plan.arch > device.arch) return fmt::format("it was built for sm_{}", plan.arch);
    if (const auto size = fixed_size_that_differs(plan.call, answer.sizes))
        return fmt::format("'{}' is not an argument of the kernel, so it cannot vary", *size);
    const Scope scope = launcher_scope(plan.call, answer.sizes);
    const bool same_arch = answer.run.device.arch == device.arch;
    for (const Route& route : plan.routes.empty() ? std::span(&plan.original, 1) : std::span(plan.routes)) {
        if (!serves(route, plan.call, scope) || (!same_arch && !is_portable(plan.call, route, scope)))
            continue;
        answer.route = route;
        answer.geometry = evaluate(first_launch(route).launch, scope);
        answer.needs = plan.routes.empty()       ? Needs::launch
                       : is_single_launch(route) ? plan.needs
                                                 : Needs::generated_kernel;
        return std::nullopt;
    }
    return "what it assumes does not hold here";
}

const Run& last_begun(const Run& run, const std::vector<Run>& runs) {
    const Run* last = &run;
    for (const Run& other : runs)
        if (other.device.replayed == run.device.replayed && other.started_at_ms > last->started_at_ms)
            last = &other;
    return *last;
}

// The name's spelling is part of a TextKey, so two of those can differ where the source does not.
std::string describe_other_source(const sql::Connection& connection, const Answer& answer, const Run& last) {
    const std::string when = utc_text(last.started_at_ms);
    if (last.has_winners && last.subject.text.keys.empty() && answer.run.subject.text.keys.empty()) {
        const std::string& mine = answer.winner.plan.call.kernel;
        const std::string theirs = read_winners(connection, last.id).at(0).plan.call.kernel;
        if (mine != theirs)
            return fmt::format(
                "an earlier warptune stored this for the kernel '{}' and the run of {} for '{}', so their "
                "sources cannot be compared; tune once more, on any device, to settle it",
                mine, when, theirs);
    }
    return "the source has changed since; the run of " + when + " had another";
}

// A winner keeps the knobs' names that it was tuned with.
void note_moved_loops(Answer& answer, const Run& last) {
    if (last.subject.source_hash != answer.run.subject.source_hash) return;
    for (const auto& knob : answer.winner.config) {
        const auto name = moved_knob(knob.first, answer.run.subject.text, last.subject.text);
        if (name && *name != knob.first)
            answer.notes.push_back(fmt::format("lines have moved since: {} is now {}", knob.first, *name));
    }
}

std::optional<std::string> why_stale(const sql::Connection& connection, const Answer& answer, const Run& last,
                                     const Question& question) {
    const Run& run = answer.run;
    std::vector<std::string> reasons;
    if (last.subject.source_hash != run.subject.source_hash)
        reasons.push_back(describe_other_source(connection, answer, last));
    if (question.toolchain && !run.device.replayed) {
        const Toolchain& then = run.toolchain;
        const Toolchain& now = *question.toolchain;
        const auto compare = [&](std::string_view what, const std::string& was, const std::string& is) {
            if (was != is) reasons.push_back(fmt::format("tuned with {} {}, and this is {}", what, was, is));
        };
        if (now.driver) compare("the driver for CUDA", version_text(then.driver), version_text(now.driver));
        if (now.nvrtc) compare("NVRTC", version_text(then.nvrtc), version_text(now.nvrtc));
        compare("power mode", "'" + then.power_mode + "'", "'" + now.power_mode + "'");
    }
    if (const auto& here = question.device;
        here && same_hardware(run.device, *here) && run.device.multiprocessors != here->multiprocessors)
        reasons.push_back(fmt::format("tuned with {} multiprocessors switched on, and this has {}",
                                      run.device.multiprocessors, here->multiprocessors));
    if (reasons.empty()) return std::nullopt;
    return fmt::format("{}", fmt::join(reasons, "; "));
}

void grade(Answer& answer, const Device& device) {
    const Run& run = answer.run;
    if (run.subject.sizes != answer.sizes) {
        answer.match = Match::nearest;
        answer.notes.push_back("tuned and timed at " + describe(run.subject.sizes));
    }
    if (run.device.replayed || !same_hardware(run.device, device)) {
        answer.match = Match::other_device;
        answer.notes.push_back(run.device.replayed
                                   ? "REPLAYED from a recording, and not measured on this machine"
                                   : "tuned and timed on " + describe(run.device));
    }
}

Answer original_answer(const sql::Connection& connection, const Shortlist& list) {
    // The latest run's original may have other sizes built in, or be for a newer architecture.
    const auto suits = [&](const Run& run) {
        return run.device.arch <= list.device.arch &&
               !built_for_other_sizes(read_winners(connection, run.id).at(0).plan.call, list.sizes);
    };
    const auto suited = std::find_if(list.runs.begin(), list.runs.end(), suits);
    const Run& run = suited == list.runs.end() ? list.latest : *suited;
    std::vector<Winner> winners = read_winners(connection, run.id);
    read_code(connection, run.id, winners.at(0));
    Plan plan = std::move(winners[0].plan);
    plan.routes.clear();
    plan.layouts.clear();
    plan.needs = Needs::launch;
    plan.reorders_sums = plan.narrows_doubles = false;
    plan.rounding_tolerances.clear();
    plan.credits.clear();
    return {
        .match = Match::original,
        .run = run,
        .winner = {.config = plan.original.config, .is_original = true, .bit_identical = true, .plan = plan},
        .sizes = list.sizes,
        .route = plan.original,
        .geometry = evaluate(plan.call.launch, list.sizes),
        .notes = list.notes};
}

void require_energy_winner(const sql::Connection& connection, const Shortlist& list, WinnerKind kind) {
    if (kind == WinnerKind::relaid)
        throw InputError("a winner for energy is never re-laid; ask for one or the other");
    const auto has_one = [&](const Run& run) {
        return !read_winners(connection, run.id, Objective::energy).empty();
    };
    if (std::ranges::none_of(list.runs, has_one))
        throw InputError(fmt::format("'{}' has no winner for energy; tune it with --objective energy",
                                     list.latest.subject.name));
}

Answer best_answer(const sql::Connection& connection, const Shortlist& list, WinnerKind kind,
                   Objective objective) {
    if (objective == Objective::energy) require_energy_winner(connection, list, kind);
    std::optional<std::string> first_refusal;
    for (const Run& run : list.runs) {
        std::optional<Winner> winner = winner_of_kind(read_winners(connection, run.id, objective), kind);
        if (!winner) {
            // The search that was made for just this case found nothing better than the original's launch.
            if (kind == WinnerKind::own_kernel && run.subject.sizes == list.sizes) break;
            continue;
        }
        Answer answer{.run = run, .winner = std::move(*winner), .sizes = list.sizes, .notes = list.notes};
        const std::optional<std::string> refusal = choose_route(answer, list.device);
        if (!refusal) {
            read_code(connection, run.id, answer.winner);
            grade(answer, list.device);
            return answer;
        }
        if (!first_refusal)
            first_refusal = fmt::format("the winner from {} at {} cannot be used: {}", describe(run.device),
                                        describe(run.subject.sizes), *refusal);
    }
    const Subject& subject = list.latest.subject;
    if (list.runs.empty())
        first_refusal = list.device.replayed
                            ? "there is no replayed result for this"
                            : "only replayed results are stored; ask for the device 'replay' to see them";
    else if (!first_refusal && kind == WinnerKind::relaid)
        throw InputError(
            fmt::format("'{}' has no re-laid winner for the input '{}': no other layout was faster",
                        subject.name, subject.input));
    Answer answer = original_answer(connection, list);
    answer.notes.push_back(first_refusal.value_or(objective == Objective::energy
                                                      ? "the winner for energy needs more than another launch"
                                                      : "no other launch of the same kernel was faster"));
    return answer;
}

}  // namespace

std::string_view to_string(Match match) {
    constexpr std::array<std::string_view, 4> names{"exact", "nearest", "other_device", "default"};
    return names.at(static_cast<std::size_t>(match));
}

Catalog::Catalog(std::filesystem::path file) : file_(std::move(file)) {
    read_database(file_, [](const sql::Connection&) {});
}

Answer Catalog::find(const Question& question) const {
    Answer answer;
    read_database(file_, [&](const sql::Connection& connection) {
        const std::vector<Run> runs = runs_named(connection, question.name);
        std::vector<Run> finished = runs;
        std::erase_if(finished, [](const Run& run) { return !run.has_winners; });
        if (finished.empty())
            throw InputError(
                fmt::format("{}: '{}' has {} measurements but no winner yet; run 'warptune tune' again, "
                            "and it will finish from where it stopped",
                            file_.string(), question.name, count_known(connection, runs[0], runs)));
        answer = best_answer(connection, shortlist(question, std::move(finished)), question.kind,
                             question.objective);
        const Run& last = last_begun(answer.run, runs);
        answer.stale = why_stale(connection, answer, last, question);
        note_moved_loops(answer, last);
    });
    return answer;
}

std::vector<CatalogEntry> Catalog::list(const std::optional<std::string>& name) const {
    std::vector<CatalogEntry> listings;
    read_database(file_, [&](const sql::Connection& connection) {
        listings.clear();
        for (const std::string& each : name ? std::vector{*name} : read_names(connection)) {
            const std::vector<Run> runs = runs_named(connection, each);
            for (const Run& run : runs) {
                const bool stands_for_its_subject =
                    run.has_winners || std::none_of(runs.begin(), runs.end(), [&](const Run& other) {
                        return (other.has_winners || &other < &run) && same_subject(other, run);
                    });
                if (!stands_for_its_subject) continue;
                listings.push_back({run, read_winners(connection, run.id), count_known(connection, run, runs),
                                    is_replaced(run, runs)});
                for (Winner& winner : read_winners(connection, run.id, Objective::energy))
                    listings.back().energy_winner = std::move(winner);
            }
        }
    });
    return listings;
}

std::vector<Measurement> Catalog::measurements(RunId run) const {
    std::vector<Measurement> known;
    read_database(file_, [&](const sql::Connection& connection) { known = read_known(connection, run); });
    return known;
}

bool Catalog::has_energy_winner(RunId run) const {
    bool found = false;
    read_database(file_, [&](const sql::Connection& connection) {
        found = !read_winners(connection, run, Objective::energy).empty();
    });
    return found;
}

std::optional<Explanation> Catalog::explanation(RunId run) const {
    std::optional<Explanation> found;
    read_database(file_,
                  [&](const sql::Connection& connection) { found = read_explanation(connection, run); });
    return found;
}

}  // namespace warptune
