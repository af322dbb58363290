#include "tuner/engine/program.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "core/input_error.hpp"
#include "core/jetson.hpp"
#include "core/text.hpp"
#include "core/units.hpp"
#include "tuner/capture/record.hpp"
#include "tuner/device/compatibility.hpp"
#include "tuner/device/gpu_bench.hpp"
#include "tuner/engine/capture.hpp"
#include "tuner/engine/compilers.hpp"
#include "tuner/engine/program_searches.hpp"
#include "tuner/engine/program_trial.hpp"
#include "tuner/program/choice.hpp"
#include "tuner/program/names.hpp"
#include "tuner/program/sources.hpp"
#include "tuner/program/stored.hpp"
#include "tuner/session/energy.hpp"

namespace warptune {
namespace {

constexpr double most_trial_rounds = 5;
constexpr double trial_share_of_budget = 0.15;
// Running and recording the program may not take the searches' time below this.
constexpr double least_search_share_of_budget = 0.5;

class ProgramTuning {
public:
    ProgramTuning(const Request& request, const ProgramRequest& wanted, Observer& observer)
        : request_(request),
          wanted_(wanted),
          observer_(observer),
          name_(program::name_of_program(wanted.program)),
          folder_(wanted.folder.value_or(name_ + ".kernels.capture")),
          pool_(open_pool(request.compiling)),
          program_(users_program(wanted.program, *pool_, observer)) {}

    program::ProgramResult run() {
        survey();
        // It is made or brought up to date here, since all that follows reads it.
        static_cast<void>(Store(request_.database));
        read_winners();
        pool_->warm_up();
        choose();
        find_sources();
        name_kernels();
        std::vector<LaunchToTune> launches = record();
        if (!launches.empty()) tune(launches);
        pool_.reset();
        read_winners();
        for (Kernel& kernel : kernels_) conclude(kernel);
        try_in_program(
            {request_, program_, survey_, device_, observer_, trial_rounds(), is_stopping_, spare_time()},
            result_);
        warn_of_guessed_options();

        result_.elapsed_s = watch_.elapsed_s();
        warn_of_overrun();
        return std::move(result_);
    }

private:
    struct Kernel {
        const capture::SurveyedKernel& surveyed;
        program::KernelResult result;
        std::vector<std::size_t> groups_to_tune;
        program::FoundSource source;
        std::map<std::size_t, RunResult> runs;  // by group
        std::string failure;                    // the first, of any group
    };

    void read_winners() {
        for (const Objective objective : {Objective::time, Objective::energy})
            indexes_.insert_or_assign(objective, ProgramIndex(request_.database, objective));
    }

    std::vector<ProgramWinner> winners_of(const Kernel& kernel, Objective objective = Objective::time) const {
        return program::stored_winners(indexes_.at(objective), kernel.surveyed, device_.device);
    }

    static void fail(Kernel& kernel, const std::string& why) {
        if (kernel.failure.empty()) kernel.failure = why;
    }

    void survey() {
        observer_.on_capture_note(fmt::format("running {} to time its kernels", wanted_.program.front()));
        survey_ = capture::survey_program(program_, wanted_.stop_after_s);
        const std::string with_ending = survey_.ending.empty() ? "" : ", and ended with " + survey_.ending;
        if (survey_.kernels.empty())
            throw InputError(fmt::format("{} launched no kernel{}", wanted_.program.front(), with_ending));
        result_.command = wanted_.program;
        result_.was_cut_short =
            survey_.was_stopped || survey_.was_interrupted || observer_.program_was_interrupted();
        if (survey_.was_stopped)
            observer_.on_capture_note(
                fmt::format("stopped it {:g} s after its first launch, so only that part is tuned; "
                            "--stop-after changes that",
                            wanted_.stop_after_s.value_or(0)));
        else if (!result_.was_cut_short && !survey_.ending.empty())
            result_.warnings.push_back(
                fmt::format("as it was built, the program ends with {}", survey_.ending));
        if (!survey_.untimed.empty())
            result_.warnings.push_back("some launches have no time: " + survey_.untimed);

        const DeviceList list = list_devices();
        if (survey_.device < 0 || survey_.device >= std::ssize(list.devices))
            throw std::runtime_error(fmt::format("the program used GPU {}, which warptune cannot find{}{}",
                                                 survey_.device, list.why_none.empty() ? "" : ": ",
                                                 list.why_none));
        device_ = list.devices[survey_.device];
        program_.gpu_uuid = device_.uuid;
        result_.device = device_.device;
        result_.objective = request_.objective;
        require_compatible(pool_->info(), device_);
        if (request_.objective == Objective::energy) require_meter(find_meter(device_));
        for (const std::string& note : device_notes(device_, jetson_board())) observer_.on_note(note);
    }

    std::optional<double> asked_tolerance() const { return request_.bit_identical ? 0 : wanted_.tolerance; }

    // Whether it was held to less than this request asks for.
    bool is_too_loose(const Winner& winner) const {
        if (winner.is_original) return false;
        if (winner.plan.narrows_doubles && !request_.float_math) return true;
        const std::optional<double> held_to = winner.plan.call.tolerance, asked = asked_tolerance();
        if (!asked) return held_to.value_or(0) > 0;
        // Asking for equal bits also rules out variants that round otherwise where no output shows it.
        return held_to ? *held_to > *asked : *asked == 0 || program::widest_tolerance(winner.plan) > *asked;
    }

    bool still_serves(const ProgramWinner& stored) const {
        const CacheMode cache = stored.run.subject.cache;
        return !request_.fresh && request_.cache.value_or(cache) == cache && !is_too_loose(stored.winner) &&
               (stored.winner.energy || !request_.measure_energy.value_or(false));
    }

    void choose() {
        const Catalog catalog(request_.database);
        const std::size_t covering = program::kernels_covering(survey_, wanted_.coverage);
        for (const capture::SurveyedKernel& surveyed : survey_.kernels) {
            Kernel& kernel = kernels_.emplace_back(
                Kernel{.surveyed = surveyed,
                       .result = {.kernel = surveyed.name,
                                  .share = static_cast<double>(surveyed.time.total_ns) /
                                           std::max(static_cast<double>(survey_.total_ns), 1.0),
                                  .launches = surveyed.time.launches}});
            const std::vector<ProgramWinner> winners = winners_of(kernel);
            const std::vector<ProgramWinner> wanted = winners_of(kernel, request_.objective);
            const std::vector<std::size_t> groups = program::groups_that_matter(surveyed);
            for (const std::size_t group : groups) {
                const ProgramWinner* stored = program::winner_at(winners, surveyed.groups[group]);
                const ProgramWinner* asked = program::winner_at(wanted, surveyed.groups[group]);
                if (stored && asked && still_serves(*stored) && still_serves(*asked)) {
                    RunResult& run = kernel.runs[group] = program::stored_result(catalog, *stored);
                    if (request_.objective == Objective::energy) run.best_energy = asked->winner;
                } else if (kernels_.size() <= covering) {
                    kernel.groups_to_tune.push_back(group);
                }
            }
            kernel.result.is_unchanged = !kernel.runs.empty();
            if (!winners.empty()) kernel.result.name = winners.front().run.subject.name;
            if (kernels_.size() > covering && kernel.runs.empty())
                fail(kernel, fmt::format("others make up {:g}% of the GPU time (--coverage)",
                                         100 * wanted_.coverage));
            if (groups.empty()) fail(kernel, "none of its launches can be recorded");
        }
    }

    std::vector<Kernel*> kernels_to_tune() {
        std::vector<Kernel*> chosen;
        for (Kernel& kernel : kernels_)
            if (!kernel.groups_to_tune.empty()) chosen.push_back(&kernel);
        return chosen;
    }

    void find_sources() {
        const std::vector<Kernel*> chosen = kernels_to_tune();
        std::vector<capture::SurveyedKernel> sought;
        sought.reserve(chosen.size());
        for (const Kernel* kernel : chosen) sought.push_back(kernel->surveyed);
        program::FoundSources found =
            program::find_sources(sought, survey_, wanted_.sources, device_.device.arch, *pool_,
                                  folder_.parent_path() / (name_ + ".sources.capture"));
        for (const std::string& note : found.notes) observer_.on_note(note);
        for (std::size_t index = 0; index < chosen.size(); index++) {
            Kernel& kernel = *chosen[index];
            kernel.source = std::move(found.kernels[index]);
            kernel.result.source = kernel.source.file;
            if (!kernel.source.file.empty()) continue;
            fail(kernel, kernel.source.why_not);
            kernel.groups_to_tune.clear();
        }
    }

    // A kernel that has results keeps their name. Any other avoids those, and the names of other programs.
    void name_kernels() {
        const std::filesystem::path folder =
            std::filesystem::weakly_canonical(std::filesystem::absolute(folder_));
        std::set<std::string> taken;
        for (const CatalogEntry& entry : Catalog(request_.database).list())
            if (std::filesystem::path(entry.run.subject.path).parent_path() != folder)
                taken.insert(entry.run.subject.name);
        std::vector<program::KernelToName> all;
        for (const Kernel& kernel : kernels_) {
            taken.insert(kernel.result.name);
            all.push_back({kernel.surveyed.name, kernel.surveyed.declaration, kernel.surveyed.code,
                           kernel.source.file});
        }
        const std::vector<std::string> names =
            program::name_kernels(all, name_, [&](const std::string& name) { return taken.contains(name); });
        std::set<std::string> used;
        for (std::size_t index = 0; index < kernels_.size(); index++) {
            std::string& name = kernels_[index].result.name;
            if (name.empty() || used.contains(name)) name = names[index];
            used.insert(name);
        }
    }

    std::vector<LaunchToTune> record() {
        const std::vector<Kernel*> chosen = kernels_to_tune();
        if (chosen.empty()) return {};
        capture::RecordOptions options{
            .program = program_,
            .folder = folder_,
            .tolerance = wanted_.tolerance,
            .stop_when_recorded = result_.was_cut_short,
            .on_note = [&](const std::string& note) { observer_.on_capture_note(note); }};
        if (result_.was_cut_short) options.limit_s = survey_.rerun_limit_s();
        for (const Kernel* kernel : chosen)
            options.kernels.push_back({.kernel = kernel->surveyed,
                                       .groups = kernel->groups_to_tune,
                                       .name = kernel->result.name,
                                       .source = kernel->source.file,
                                       .compiler_options = kernel->source.compiler_options});
        const capture::Recording recording = capture::record_launches(options, *pool_);

        std::vector<LaunchToTune> launches;
        for (const capture::RecordedLaunch& recorded : recording.launches) {
            Kernel& kernel = *chosen[recorded.kernel];
            const std::size_t group = recorded.group;
            try {
                launches.push_back(
                    {.problem = load_recorded(recorded, kernel), .group = kernel.surveyed.groups[group]});
                tuned_for_.emplace_back(&kernel, group);
            } catch (const InputError& error) {
                fail(kernel, error.what());
            }
        }
        if (launches.empty()) return {};
        result_.folder = folder_;
        result_.recorded_bytes = recording.data_bytes;
        observer_.on_capture_note(
            fmt::format("kept the launches in {}, which takes {} and can be deleted afterwards",
                        folder_.string(), bytes_text(recording.data_bytes)));
        return launches;
    }

    Problem load_recorded(const capture::RecordedLaunch& recorded, const Kernel& kernel) const {
        if (!recorded.refusal.empty())
            throw InputError(recorded.refusal +
                             (kernel.source.options_are_guessed && !kernel.source.is_proved
                                  ? " (no compile_commands.json gave its options; -D, -I and --nvcc can)"
                                  : ""));
        Problem problem = load_problem(recorded.problem_file.string());
        if (kernel.source.is_proved) return problem;
        const std::string why = program::why_outdated(problem, kernel.surveyed.binary, folder_);
        if (!why.empty()) throw InputError(why);
        return problem;
    }

    double budget_s() const { return request_.budget.seconds.value_or(*default_program_budget.seconds); }

    std::size_t trial_rounds() const {
        if (is_stopping_) return 1;
        const double allowed_s = trial_share_of_budget * budget_s();
        return static_cast<std::size_t>(
            std::clamp(allowed_s / std::max(2 * survey_.wall_s, 1e-3), 1.0, most_trial_rounds));
    }

    // For the whole trial: its share of the budget by each of its three clocks, or else one round by each.
    std::function<bool()> spare_time() const {
        const double share_s = 3 * trial_share_of_budget * budget_s();
        double end_s = watch_.elapsed_s() + std::max(share_s, 7 * survey_.wall_s);
        if (request_.budget.seconds) end_s = std::min(end_s, 1.05 * *request_.budget.seconds);
        return [this, end_s] { return watch_.elapsed_s() + 2 * survey_.wall_s < end_s; };
    }

    void tune(std::vector<LaunchToTune>& launches) {
        Budget budget = request_.budget;
        if (budget.seconds) {
            // Each round may take two runs by either clock.
            const double trial_s = 4 * survey_.wall_s * static_cast<double>(trial_rounds());
            budget.seconds = std::max(*budget.seconds - watch_.elapsed_s() - trial_s,
                                      least_search_share_of_budget * *budget.seconds);
        }
        const Stopwatch searching;
        is_stopping_ = tune_launches(
            {request_, budget, survey_.total_ns, survey_.device, device_, *pool_, observer_}, launches);
        searching_s_ = searching.elapsed_s();
        for (std::size_t index = 0; index < launches.size(); index++) {
            const auto [kernel, group] = tuned_for_[index];
            if (std::optional<RunResult>& run = launches[index].result) {
                slowest_launch_us_ = std::max(slowest_launch_us_, run->baseline.time_us.value);
                energy_s_ += run->energy_s;
                kernel->runs.emplace(group, std::move(*run));
                kernel->result.is_unchanged = false;
            } else {
                fail(*kernel, launches[index].failure);
            }
        }
    }

    // Unless a tolerance is asked for, those of other launches stay.
    void withdraw_loose_winners(const Kernel& kernel, Objective objective) {
        const std::vector<ProgramWinner> winners = winners_of(kernel, objective);
        for (const ProgramWinner& stored : winners) {
            const auto is_its_launch = [&](const auto& run) {
                return program::winner_at(winners, kernel.surveyed.groups[run.first]) == &stored;
            };
            if (!stored.withdrawn && is_too_loose(stored.winner) &&
                (asked_tolerance() || std::ranges::any_of(kernel.runs, is_its_launch)))
                withdraw_winner(request_.database, stored.run.id, "it was verified with a wider tolerance",
                                objective);
        }
    }

    void conclude(Kernel& kernel) {
        for (auto& [group, run] : kernel.runs) kernel.result.runs.push_back(std::move(run));
        if (kernel.runs.empty())
            kernel.result.skipped = kernel.failure;
        else if (!kernel.failure.empty())
            result_.warnings.push_back(
                fmt::format("{} was not tuned at all its shapes: {}", kernel.result.name, kernel.failure));
        for (const Objective objective : {Objective::time, Objective::energy})
            withdraw_loose_winners(kernel, objective);
        result_.kernels.push_back(std::move(kernel.result));
    }

    void warn_of_overrun() {
        const std::optional<double>& budget_s = request_.budget.seconds;
        if (!budget_s || result_.elapsed_s - energy_s_ <= 1.1 * *budget_s + 1) return;
        std::string text = fmt::format(
            "this took {:.0f} s, with a budget of {:g} s: the searches took {:.0f} s, and running and "
            "recording the program the rest. It runs four times or more, for {} each",
            result_.elapsed_s, *budget_s, searching_s_, time_text(1e6 * survey_.wall_s));
        if (slowest_launch_us_ > slow_kernel_us)
            text += fmt::format(
                ". One launch takes {}, and each replay needs several, and each search a dozen or more",
                time_text(slowest_launch_us_));
        result_.warnings.push_back(text);
    }

    // Another macro can change code that no recorded launch reaches.
    void warn_of_guessed_options() {
        std::vector<std::string> names;
        for (std::size_t index = 0; index < kernels_.size(); index++) {
            const program::FoundSource& source = kernels_[index].source;
            if (result_.kernels[index].is_replaced && source.options_are_guessed && !source.is_proved)
                names.push_back(result_.kernels[index].name);
        }
        if (names.empty() || !wanted_.sources.compiler_options.empty()) return;
        result_.warnings.push_back(fmt::format(
            "no compile_commands.json gave the options of {}, so only the recorded launches show "
            "that they are the program's. If its build defines macros, give them with -D and --fresh",
            fmt::join(names, ", ")));
    }

    const Request& request_;
    const ProgramRequest& wanted_;
    Observer& observer_;
    Stopwatch watch_;
    std::string name_;
    std::filesystem::path folder_;
    std::unique_ptr<CompilePool> pool_;
    capture::UsersProgram program_;
    capture::Survey survey_;
    DeviceInfo device_;
    std::map<Objective, ProgramIndex> indexes_;
    std::vector<Kernel> kernels_;                             // as the survey lists them
    std::vector<std::pair<Kernel*, std::size_t>> tuned_for_;  // each recorded launch's kernel and group
    bool is_stopping_ = false;
    double searching_s_ = 0;
    double energy_s_ = 0;           // which comes on top of the budget
    double slowest_launch_us_ = 0;  // of those that were tuned
    program::ProgramResult result_;
};

}  // namespace

program::ProgramResult tune_program(const Request& request, const ProgramRequest& wanted,
                                    Observer& observer) {
    return ProgramTuning(request, wanted, observer).run();
}

}  // namespace warptune
