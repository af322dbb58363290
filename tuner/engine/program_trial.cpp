#include "tuner/engine/program_trial.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/environment.hpp"
#include "core/input_error.hpp"
#include "tuner/capture/record.hpp"
#include "tuner/program/stored.hpp"
#include "tuner/program/trial.hpp"

namespace warptune {
namespace {

// The trial of one objective's winners.
class Hearing {
public:
    Hearing(const ProgramTrial& trial, Objective objective, program::ProgramResult& result)
        : trial_(trial), objective_(objective), result_(result), index_(trial.request.database, objective) {}

    program::Verdict hold() {
        program::Trial trial{.rounds = trial_.rounds, .has_time_for_round = trial_.has_time_for_round};
        for (std::size_t kernel = 0; kernel < result_.kernels.size(); kernel++)
            trial.kernels.push_back(enter(kernel));
        trial.run = [this](bool with_winners) { return time_program(with_winners); };
        // The host's real time says nothing beside a simulated GPU's.
        if (!is_for_energy() && !result_.was_cut_short && !trial_.was_stopping &&
            !is_simulated(result_.device)) {
            trial.run_by_hosts_clock = [this](bool with_winners) {
                return time_program(with_winners, {.by_hosts_clock = true});
            };
            trial.run_plainly = [this](bool with_winners) { return run_plainly(with_winners); };
        }
        trial.withdraw = [this](std::size_t kernel, const std::string& why) { return withdraw(kernel, why); };
        Observer& observer = trial_.observer;
        observer.on_capture_note(fmt::format("running {} to time it with and without the winners{}",
                                             result_.command.front(), is_for_energy() ? " for energy" : ""));
        try {
            return program::hold_trial(trial);
        } catch (const std::runtime_error&) {
            observer.on_warning(
                "`run` uses the stored winners, though they have not passed their trial in the program; tune "
                "again for that");
            throw;
        }
    }

private:
    bool is_for_energy() const { return objective_ == Objective::energy; }

    std::vector<ProgramWinner> winners_of(std::size_t kernel) const {
        return program::stored_winners(index_, trial_.survey.kernels[kernel], trial_.device.device);
    }

    std::optional<std::string>& why_withdrawn(std::size_t kernel) {
        program::KernelResult& result = result_.kernels[kernel];
        return is_for_energy() ? result.energy_withdrawn : result.withdrawn;
    }

    // How closely a winner belongs to this run of the program.
    enum class Tie { other_launch, same_launch, just_tuned };

    Tie tie_of(const ProgramWinner& stored, std::size_t kernel) const {
        for (const RunResult& run : result_.kernels[kernel].runs)
            if (run.run.subject.call_hash == stored.run.subject.call_hash)
                return run.search.ending == Ending::stored ? Tie::same_launch : Tie::just_tuned;
        return Tie::other_launch;
    }

    // All that `run` would use count, also those that another command stored.
    program::KernelOnTrial enter(std::size_t kernel) {
        const capture::SurveyedKernel& surveyed = trial_.survey.kernels[kernel];
        program::KernelOnTrial entry{surveyed.symbol, surveyed.code};
        for (const ProgramWinner& stored : winners_of(kernel)) {
            if (stored.winner.is_original || stored.winner.plan.races) continue;
            entry.has_winner = entry.has_winner || !stored.withdrawn;
            if (!stored.withdrawn && tie_of(stored, kernel) == Tie::just_tuned) entry.has_new_winner = true;
            if (!why_withdrawn(kernel) && tie_of(stored, kernel) != Tie::other_launch)
                why_withdrawn(kernel) = stored.withdrawn;
            if (is_for_energy() && !stored.withdrawn)
                entry.power_ratio = std::min(
                    entry.power_ratio, stored.winner.speedup.value / stored.winner.energy.value().gain.value);
        }
        if (entry.has_winner) why_withdrawn(kernel).reset();
        return entry;
    }

    bool withdraw(std::size_t kernel, const std::string& why) {
        std::vector<ProgramWinner> in_force = winners_of(kernel);
        std::erase_if(in_force, [](const ProgramWinner& one) {
            return one.winner.is_original || one.winner.plan.races || one.withdrawn;
        });
        Tie closest = Tie::other_launch;
        for (const ProgramWinner& stored : in_force) closest = std::max(closest, tie_of(stored, kernel));
        bool is_any_left = false;
        for (const ProgramWinner& stored : in_force)
            if (tie_of(stored, kernel) == closest)
                withdraw_winner(trial_.request.database, stored.run.id, why, objective_);
            else
                is_any_left = true;
        why_withdrawn(kernel) = why;
        return is_any_left;
    }

    bool is_to_stop() const { return !trial_.was_stopping && trial_.observer.stop_requested(); }

    bool was_interrupted(const auto& run) const {
        return run.was_interrupted || trial_.observer.program_was_interrupted() || is_to_stop();
    }

    std::optional<capture::ProgramTimes> time_program(bool with_winners,
                                                      capture::TimingOptions options = {}) const try {
        if (is_to_stop()) return std::nullopt;
        if (with_winners) options.database = trial_.request.database;
        if (result_.was_cut_short) {
            options.most_launches = trial_.survey.launches;
            options.limit_s = trial_.survey.rerun_limit_s();
        }
        capture::UsersProgram timed = trial_.program;
        if (with_winners && is_for_energy()) timed.variables[run_options_variable] = "quiet,energy";
        capture::ProgramTimes times = capture::time_program(timed, options);
        if (was_interrupted(times)) return std::nullopt;
        return times;
    } catch (const InputError& error) {
        if (trial_.observer.program_was_interrupted()) return std::nullopt;
        // It has just run without them, so the winners are to blame.
        if (!with_winners) throw;
        return capture::ProgramTimes{.ending = fmt::format("a failure ({})", error.what())};
    }

    std::optional<capture::PlainRun> run_plainly(bool with_winners) const {
        if (is_to_stop()) return std::nullopt;
        capture::PlainRun run = capture::run_plainly(
            trial_.program, with_winners ? std::optional(trial_.request.database) : std::nullopt);
        if (was_interrupted(run)) return std::nullopt;
        return run;
    }

    const ProgramTrial& trial_;
    Objective objective_;
    program::ProgramResult& result_;
    ProgramIndex index_;
};

void try_fastest_winners(const ProgramTrial& trial, program::ProgramResult& result) {
    const program::Verdict verdict = Hearing(trial, Objective::time, result).hold();
    for (std::size_t kernel = 0; kernel < result.kernels.size(); kernel++) {
        result.kernels[kernel].in_program = verdict.kernels[kernel].times;
        result.kernels[kernel].is_replaced = verdict.kernels[kernel].is_replaced;
    }
    result.total = verdict.total;
    result.host = verdict.host;
    result.own = verdict.own;
    result.timed_runs = verdict.rounds;
    result.warnings.insert(result.warnings.end(), verdict.warnings.begin(), verdict.warnings.end());
}

void try_energy_winners(const ProgramTrial& trial, program::ProgramResult& result) {
    const program::Verdict verdict = Hearing(trial, Objective::energy, result).hold();
    result.energy_total = verdict.total;
    for (const std::string& warning : verdict.warnings)
        if (std::ranges::count(result.warnings, warning) == 0)
            result.warnings.push_back("for energy, " + warning);
}

}  // namespace

void try_in_program(const ProgramTrial& trial, program::ProgramResult& result) {
    try_fastest_winners(trial, result);
    if (trial.request.objective == Objective::energy) try_energy_winners(trial, result);
}

}  // namespace warptune
