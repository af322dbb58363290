#include "tuner/capture/record.hpp"

#include <fmt/format.h>

#include <set>
#include <utility>

#include "core/input_error.hpp"
#include "core/parallel.hpp"
#include "core/text.hpp"
#include "tuner/capture/recorded_data.hpp"
#include "tuner/capture/replayer.hpp"

namespace warptune::capture {
namespace {

// Each index gets what its work threw, or nothing.
std::vector<std::string> side_by_side(std::size_t count, std::size_t threads,
                                      const std::function<void(std::size_t)>& work) {
    std::vector<std::string> failures(count);
    for_each_in_parallel(count, threads, [&](std::size_t index) {
        try {
            work(index);
        } catch (const std::exception& error) {
            failures[index] = error.what();
        }
    });
    return failures;
}

class ProgramRecorder {
public:
    ProgramRecorder(const RecordOptions& options, CompilePool& pool)
        : options_(options), pool_(pool), folder_(options.folder), replayer_(folder_, pool) {}

    Recording run() {
        examined_.resize(options_.kernels.size());
        const std::vector<std::string> unexamined =
            side_by_side(examined_.size(), pool_.size(), [&](std::size_t index) { examine(index); });
        for (const ExaminedKernel& kernel : examined_)
            for (const std::string& text : kernel.notes) note(text);
        plan(unexamined);
        record_and_replay("");
        plan_early_launches();
        record_and_replay("the first launches of ");
        Recording recording{.ending = run_.ending};
        for (const Job& job : jobs_) {
            for (const std::string& text : job.notes) note(text);
            recording.launches.push_back(job.outcome);
        }
        recording.data_bytes = folder_.finish();
        return recording;
    }

private:
    struct Job {
        RecordedLaunch outcome;
        std::string stem;         // of its files
        std::size_t wanted = 0;   // among the request's kernels
        std::size_t typical = 0;  // these two among that one's launches
        std::optional<std::size_t> other;
        std::vector<std::string> notes;
        bool joins_written = false;
        bool is_due = false;           // in the program's next run
        bool is_early = false;         // it takes the kernel's first launches, and not its group's
        bool shows_nothing = false;    // its typical launch changes nothing, or writes only NaN
        bool has_tried_first = false;  // of all the kernel's launches
        std::string other_output;      // why its kernel's source is in doubt
    };

    const std::string& program_name() const { return options_.program.words.front(); }

    void note(const std::string& text) const {
        if (options_.on_note && !text.empty()) options_.on_note(text);
    }

    void examine(std::size_t index) {
        const KernelToRecord& given = options_.kernels[index];
        const KernelPlace place{given.source, given.linked_sources, given.compiler_options};
        ExaminedKernel kernel = examine_kernel(place, name_in_source(place, given.kernel, pool_), folder_,
                                               fmt::format("data/{}.cu", given.name), pool_);
        if (!has_declaration(given.kernel.symbol, kernel.wanted.declaration))
            throw InputError(fmt::format(
                "{} launches {}, but {} has {}; build the program from this source, with the same -D",
                program_name(), source_name(given.kernel.symbol), given.source.string(),
                kernel.wanted.declaration));
        kernel.wanted.symbol = given.kernel.symbol;
        kernel.wanted.code = given.kernel.code;
        // Only now are its parameters' sizes known, so this run must find which of them vary.
        if (!given.kernel.knows_parameters) kernel.wanted.watched_launches = given.kernel.time.launches;
        examined_[index] = std::move(kernel);
    }

    std::uint64_t room_bytes() const {
        return std::max<std::uint64_t>(options_.most_bytes.value_or(folder_.room_bytes()), 1);
    }

    // Second launches must not take the room of any kernel's first.
    bool has_room_for_others() const {
        std::uint64_t buffer_bytes = 0;
        for (const KernelToRecord& given : options_.kernels)
            for (const std::size_t group : given.groups)
                buffer_bytes += given.kernel.groups.at(group).buffer_bytes;
        return 4 * buffer_bytes <= request_.most_bytes;
    }

    std::string fresh_stem(const std::string& name) {
        for (int number = 1;; number++) {
            std::string stem = number == 1 ? name : fmt::format("{}.{}", name, number);
            if (stems_.contains(stem + ".other") || !stems_.insert(stem).second) continue;
            stems_.insert(stem + ".other");
            return stem;
        }
    }

    void plan(const std::vector<std::string>& unexamined) {
        request_ = {.purpose = Purpose::record,
                    .most_bytes = room_bytes(),
                    .stop_when_recorded = options_.stop_when_recorded,
                    .limit_s = options_.limit_s.value_or(0)};
        const bool takes_others = has_room_for_others();
        if (!takes_others)
            note("the disk has no room for a second launch of each kernel, to verify winners on");
        for (std::size_t index = 0; index < options_.kernels.size(); index++) {
            const KernelToRecord& given = options_.kernels[index];
            WantedKernel wanted = examined_[index].wanted;
            for (const std::size_t which : given.groups) {
                const LaunchGroup& group = given.kernel.groups.at(which);
                Job& job = jobs_.emplace_back(Job{{index, which, unexamined[index]}, fresh_stem(given.name)});
                if (job.outcome.refusal.empty() && !group.typical)
                    job.outcome.refusal =
                        "the GPU launches it by itself, from a kernel or a conditional graph";
                if (!job.outcome.refusal.empty()) continue;
                job.is_due = true;
                job.wanted = request_.kernels.size();
                job.typical = wanted.launches.size();
                wanted.launches.push_back(*group.typical);
                if (!group.other || !takes_others) continue;
                job.other = wanted.launches.size();
                wanted.launches.push_back(*group.other);
            }
            if (!wanted.launches.empty()) request_.kernels.push_back(std::move(wanted));
        }
    }

    // An iteration in place can end at data that it leaves alone, or that is all NaN. At its start it has
    // not.
    void plan_early_launches() {
        request_.kernels.clear();
        request_.most_bytes = room_bytes();
        std::set<std::size_t> settled;
        for (const Job& job : jobs_)
            if (job.outcome.refusal.empty() || job.has_tried_first || !job.other_output.empty())
                settled.insert(job.outcome.kernel);
        for (Job& job : jobs_) {
            if (!job.shows_nothing || !settled.insert(job.outcome.kernel).second) continue;
            job.is_due = job.is_early = true;
            job.wanted = request_.kernels.size();
            job.typical = 0;
            job.other = 1;
            request_.kernels.emplace_back(examined_[job.outcome.kernel].wanted).launches = {{.number = 1},
                                                                                            {.number = 2}};
        }
    }

    void refuse(Job& job, const std::string& why) {
        job.outcome = {job.outcome.kernel, job.outcome.group, why};
        job.notes.clear();
        for (const char* ending : {".toml", ".other.toml"}) folder_.drop_problem(job.stem + ending);
    }

    void record_and_replay(const char* which) {
        if (request_.kernels.empty()) return;
        note(fmt::format("running {} to record {}{}", program_name(), which,
                         counted(request_.kernels.size(), "kernel")));
        run_ = run_recorded(options_.program, request_, folder_.inbox());
        const std::vector<std::string> failures =
            side_by_side(jobs_.size(), pool_.size(), [&](std::size_t index) {
                if (std::exchange(jobs_[index].is_due, false)) replay(jobs_[index]);
            });
        for (std::size_t index = 0; index < jobs_.size(); index++)
            if (!failures[index].empty()) refuse(jobs_[index], failures[index]);
        // A winner would take the place of the launch that differs too, whichever it was tuned on.
        std::map<std::size_t, std::string> doubts;
        for (const Job& job : jobs_)
            if (!job.other_output.empty()) doubts.emplace(job.outcome.kernel, job.other_output);
        for (Job& job : jobs_)
            if (const auto doubt = doubts.find(job.outcome.kernel); doubt != doubts.end())
                refuse(job, doubt->second);
    }

    const TakenLaunch* taken(const Job& job, std::size_t launch) const {
        const auto found = std::ranges::find_if(run_.report.taken, [&](const TakenLaunch& one) {
            return one.kernel == job.wanted && one.launch == launch;
        });
        return found == run_.report.taken.end() ? nullptr : &*found;
    }

    Draft draft_of(const Job& job, const TakenLaunch& launch) const {
        const KernelToRecord& given = options_.kernels[job.outcome.kernel];
        const LaunchGroup& group = given.kernel.groups[job.outcome.group];
        Draft draft = begin_draft(examined_[job.outcome.kernel], launch, folder_);
        // `run` copies only the listed variables to a winner, and any file of the program could set these.
        for (const std::string& name : examined_[job.outcome.kernel].facts.initialised)
            if (launch.captured.variables.contains(name) && std::ranges::count(draft.variables, name) == 0)
                draft.variables.push_back(name);
        draft.name = given.name;
        draft.tolerance = options_.tolerance;
        draft.names_data_by_contents = true;
        draft.joins_written = job.joins_written;
        draft.changed_bytes = given.kernel.changed_bytes;
        if (!job.is_early) draft.time = group.time;
        draft.is_warm = group.is_warm;
        for (const SurveyedKernel& seen : run_.report.kernels) {
            if (seen.symbol != launch.symbol || seen.code != launch.code) continue;
            add_changes(draft.changed_bytes, seen.changed_bytes);
            if (!given.kernel.knows_parameters) draft.is_warm = runs_warm(seen, launch.captured.shape);
        }
        return draft;
    }

    Draft replay_first(Job& job, const TakenLaunch* launch) {
        if (!launch)
            throw InputError(fmt::format("{} did not make the chosen launch again in its second run{}",
                                         program_name(),
                                         run_.ending.empty() ? "" : ", which ended with " + run_.ending));
        Draft draft = draft_of(job, *launch);
        const std::string file = job.stem + ".toml";
        job.notes.push_back(replayer_.replay(draft, examined_[job.outcome.kernel], file));
        job.outcome.refusal.clear();
        job.outcome.problem_file = options_.folder / file;
        return draft;
    }

    bool shares_written_allocation(const Job& job) const {
        const TakenLaunch* launch = taken(job, job.typical);
        if (!launch || !launch->refusal.empty()) return false;
        const ExaminedKernel& kernel = examined_[job.outcome.kernel];
        const auto cut = [&](Reach reach) {
            return cut_pieces(launch->captured, kernel.wanted, kernel.facts.signature, reach);
        };
        return cut(Reach::joined_if_written) != cut(Reach::to_next_pointer);
    }

    // Joined, its output cannot start as poison, and so a launch that repeats the last may not replay.
    void replay(Job& job) try {
        job.joins_written = shares_written_allocation(job);
        try {
            replay_launches(job);
        } catch (const InputError&) {
            if (!std::exchange(job.joins_written, false)) throw;
            job.notes.clear();
            replay_launches(job);
        }
    } catch (const OtherOutput& error) {
        job.other_output = error.what();
    }

    void replay_launches(Job& job) {
        const TakenLaunch* typical = taken(job, job.typical);
        const TakenLaunch* other = job.other ? taken(job, *job.other) : nullptr;
        if (typical && other && other->refusal.empty() && other->captured == typical->captured)
            other = nullptr;
        const std::vector<ChosenLaunch>& chosen = request_.kernels[job.wanted].launches;
        Draft draft;
        try {
            job.has_tried_first = chosen[job.typical].number == 1;
            draft = replay_first(job, typical);
        } catch (const OtherOutput&) {
            throw;
        } catch (const InputError& error) {
            // Any other failure speaks against the kernel or its source, and another launch would only hide
            // it.
            const bool was_taken = typical && typical->refusal.empty();
            job.shows_nothing = was_taken && shows_nothing(typical->captured, folder_.inbox());
            if (was_taken && !job.shows_nothing) throw;
            if (!other || (!job.is_early && other->captured.shape != chosen[job.typical].shape)) throw;
            job.has_tried_first = job.has_tried_first || chosen[*job.other].number == 1;
            draft = replay_first(job, other);
            job.notes.push_back(fmt::format("{} is tuned on another launch than its typical one: {}",
                                            draft.kernel, error.what()));
            return;
        }
        if (job.is_early)
            job.notes.push_back(fmt::format(
                "{} is tuned on its first launch, since its typical one changes nothing or writes only NaN",
                draft.kernel));
        if (other) add_other(job, *other, draft);
    }

    void add_other(Job& job, const TakenLaunch& other, const Draft& first) {
        const std::string file = job.stem + ".other.toml";
        try {
            Draft draft = draft_of(job, other);
            draft.time = {};
            draft.row_lengths = first.row_lengths;
            replayer_.replay(draft, examined_[job.outcome.kernel], file);
            replayer_.add_other_launch(first, job.stem + ".toml", file);
        } catch (const OtherOutput&) {
            throw;
        } catch (const std::exception& error) {
            folder_.drop_problem(file);
            job.notes.push_back(
                fmt::format("winners of {} are verified on one launch only: {}", first.kernel, error.what()));
        }
    }

    const RecordOptions& options_;
    CompilePool& pool_;
    CaptureFolder folder_;
    Replayer replayer_;
    std::vector<ExaminedKernel> examined_;  // as the options' kernels
    std::set<std::string> stems_;
    Request request_;
    std::vector<Job> jobs_;
    ProgramRun run_;
};

}  // namespace

Recording record_launches(const RecordOptions& options, CompilePool& pool) {
    return ProgramRecorder(options, pool).run();
}

}  // namespace warptune::capture
