#include "tuner/engine/tune.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <deque>

#include "core/input_error.hpp"
#include "core/jetson.hpp"
#include "tuner/cluster/ranks.hpp"
#include "tuner/device/compatibility.hpp"
#include "tuner/device/recording.hpp"
#include "tuner/engine/capture.hpp"
#include "tuner/engine/compilers.hpp"
#include "tuner/engine/gpus.hpp"
#include "tuner/engine/program.hpp"
#include "tuner/engine/session_options.hpp"
#include "tuner/engine/validate.hpp"
#include "tuner/session/energy.hpp"

namespace warptune {
namespace {

// One call's runs: each problem on each kind of GPU.
class Tuning {
public:
    Tuning(const Request& request, const std::vector<Problem>& problems, Observer& observer, Job* job)
        : request_(request),
          problems_(problems),
          observer_(observer),
          job_(job),
          options_(session_options(request)) {
        if (job) options_.since_start = job->since_start();
        options_.stop_requested = [this] { return stop_requested(); };
        options_.on_progress = [this](const Progress& progress) { observer_.on_progress(progress); };
    }

    Outcome run() {
        const std::vector<std::vector<int>> kinds = choose_gpus(request_, job_);
        outcome_.planned_runs = problems_.size() * kinds.size();
        for (const std::vector<int>& ordinals : kinds) {
            open_gpus(ordinals);
            if (!pool_) start_compilers();
            // An old GPU that only drives the display should not stand in the others' way.
            const bool last_hope = outcome_.runs.empty() && &ordinals == &kinds.back();
            if (last_hope || can_compile_for_gpus()) tune_on_gpus();
            if (!outcome_.runs.empty() && stop_requested()) break;
        }
        if (request_.record)
            outcome_.recording = dynamic_cast<const Recorder&>(*benches_.front()).recording();
        return std::move(outcome_);
    }

private:
    bool stop_requested() {
        stopping_ = stopping_ || observer_.stop_requested();
        return stopping_;
    }

    void open_gpus(const std::vector<int>& ordinals) {
        benches_.clear();
        gpus_.clear();
        for (const int ordinal : ordinals) {
            benches_.push_back(open_bench(request_, problems_.front(), ordinal, observer_));
            gpus_.push_back({benches_.back().get(), gpu_name(ordinal, job_), job_ || ordinals.size() > 1});
        }
    }

    void start_compilers() {
        pool_ = open_pool(request_.compiling);
        if (job_ && !request_.compiling.jobs) {
            const RankLocation& location = job_->location();
            pool_->share(location.sharing_cores);
            if (job_->rank() == 0 && location.cores <= 2 && sysconf(_SC_NPROCESSORS_CONF) > 4)
                observer_.on_note(
                    "the launcher has bound this rank to one core, so compiling will be slow; give it more "
                    "with mpirun --bind-to none, or srun --cpus-per-task");
        }
        pool_->warm_up();
    }

    bool can_compile_for_gpus() {
        const DeviceInfo& info = gpus_.front().bench->info();
        try {
            require_compatible(pool_->info(), info);
            return true;
        } catch (const InputError& error) {
            observer_.on_warning(
                fmt::format("{} (sm_{}) is left out: {}", info.device.name, info.device.arch, error.what()));
            return false;
        }
    }

    // What is wrong with a problem is worth hearing even on a machine with no GPU.
    const DeviceInfo& usable_device() {
        try {
            const DeviceInfo& info = gpus_.front().bench->info();
            require_compatible(pool_->info(), info);
            return info;
        } catch (const InputError&) {
            throw;
        } catch (const std::runtime_error&) {
            const Generator examined(problems_.front(), target_for(default_arch(pool_->info())), *pool_);
            throw;
        }
    }

    void tune_on_gpus() {
        const DeviceInfo& info = usable_device();
        for (const std::string& note : device_notes(info, jetson_board())) observer_.on_note(note);
        if (request_.objective == Objective::energy) require_meter(gpus_.front().bench->meter_info());
        // A mistake in the last size should not show only after the others have been tuned.
        std::deque<Generator> generators;
        for (const Problem& problem : problems_)
            generators.emplace_back(
                problem, info.target, *pool_,
                GeneratorOptions{.bit_identical = request_.bit_identical, .float_math = request_.float_math});
        if (job_) participants_ = admit_ranks(*job_, generators, info, pool_->info().version, options_);
        if (job_ && job_->rank() != 0) return help_rank_0(generators);

        Store store(request_.database);
        observer_.on_ready();
        for (const Generator& generator : generators) {
            observer_.on_run_end(outcome_.runs.emplace_back(tune_one(generator, store)));
            if (stop_requested()) break;
            options_.since_start = {};
        }
    }

    // It is for rank 0 to stop a search.
    void help_rank_0(const std::deque<Generator>& generators) {
        observer_.on_ready();
        if (participants_.ranks.empty()) {
            benches_.clear();
            return;
        }
        for (const Generator& generator : generators) {
            Builder builder(*pool_, cache_, generator.target().arch, generator.problem().options);
            serve_search(*job_, {generator, *pool_, builder, *gpus_.front().bench}, gpus_.front(), options_);
        }
        // Until the job ends, since the end of a context would disturb the finals on the same GPU.
        job_->await_end();
    }

    RunResult tune_one(const Generator& generator, Store& store) {
        Bench& bench = *gpus_.front().bench;
        const Device& device = bench.info().device;
        Builder builder(*pool_, cache_, device.arch, generator.problem().options);
        GpuGroup group{.gpus = gpus_};
        std::vector<std::unique_ptr<Evaluator>> evaluators;
        for (const int rank : participants_.ranks)
            group.remote.push_back(evaluators.emplace_back(open_remote_evaluator(*job_, rank)).get());

        observer_.on_run_start({.problem = generator.problem().name,
                                .device = device,
                                .gpus = gpus_.size() + evaluators.size(),
                                .across_ranks = job_ != nullptr});
        for (const std::string& note : generator.notes()) observer_.on_note(note);
        for (const std::string& warning : participants_.left_out) observer_.on_warning(warning);

        RunResult result =
            run_session({generator, *pool_, builder, bench}, std::move(group), store, options_);
        std::ranges::copy(participants_.left_out, std::back_inserter(result.warnings));
        std::erase_if(gpus_, [&](const SessionGpu& gpu) {
            const auto share = result.search.gpus.find(gpu.name);
            return share != result.search.gpus.end() && !share->second.why_lost.empty();
        });
        return result;
    }

    const Request& request_;
    const std::vector<Problem>& problems_;
    Observer& observer_;
    Job* job_;  // null outside an MPI job
    SessionOptions options_;
    bool stopping_ = false;
    std::vector<std::unique_ptr<Bench>> benches_;
    std::vector<SessionGpu> gpus_;  // those that have not been lost
    std::unique_ptr<CompilePool> pool_;
    DiskCache cache_{default_cache_folder(), default_cache_bytes};
    Participants participants_;
    Outcome outcome_;
};

Outcome tune_subject(const Request& request, Observer& observer, Job* job) {
    validate(request, job ? job->size() : 1);
    if (const auto* problems = std::get_if<std::vector<Problem>>(&request.subject))
        return Tuning(request, *problems, observer, job).run();
    if (const auto* program = std::get_if<ProgramRequest>(&request.subject))
        return {.program = tune_program(request, *program, observer)};

    capture::Capture captured =
        capture_program(std::get<CaptureRequest>(request.subject), request.compiling, observer);
    observer.on_captured(captured);
    const std::vector<Problem> problems{load_problem(captured.problem_file.string())};
    Outcome outcome = Tuning(request, problems, observer, job).run();
    outcome.captured = std::move(captured);
    return outcome;
}

}  // namespace

Outcome tune(const Request& request, Observer& observer) {
    return tune_subject(request, observer, nullptr);
}

Outcome tune(const Request& request, Observer& observer, Job& job) {
    return tune_subject(request, observer, &job);
}

}  // namespace warptune
