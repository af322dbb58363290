#include "tools/warptune/tuning.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <deque>
#include <nlohmann/json.hpp>

#include "core/atomic_file.hpp"
#include "core/input_error.hpp"
#include "core/text_file.hpp"
#include "db/jetson.hpp"
#include "tools/warptune/common_options.hpp"
#include "tools/warptune/gpu_choice.hpp"
#include "tools/warptune/interrupt.hpp"
#include "tools/warptune/progress.hpp"
#include "tools/warptune/summary.hpp"
#include "tools/warptune/text.hpp"
#include "tuner/cluster/ranks.hpp"
#include "tuner/device/compatibility.hpp"
#include "tuner/device/gpu_bench.hpp"
#include "tuner/device/recording.hpp"

namespace warptune {
namespace {

std::unique_ptr<Bench> open_bench(const CommandLine& line, const Problem& problem, int ordinal) {
    if (const auto file = line.text("recording")) return open_recording(*file);
    if (!line.has("replay"))
        return open_gpu_bench(ordinal, [] {
            std::fputs("Another warptune is using this GPU; taking turns with it.\n", stderr);
        });
    const std::filesystem::path shipped = problem.file.parent_path() / "recording.jsonl";
    if (!problem.file.string().starts_with(built_in_folder) || !text_file_exists(shipped))
        throw InputError(
            fmt::format("--replay: no recording of {} comes with warptune; make one with --record, and "
                        "replay it with --recording",
                        problem.name));
    return open_recording(shipped);
}

// What is wrong with a problem is worth hearing even on a machine with no GPU.
Target target_of(Bench& bench, const Problem& problem, Compiler& compiler) {
    try {
        const DeviceInfo& info = bench.info();
        require_compatible(compiler.info(), info);
        for (const std::string& note : device_notes(info, jetson_board()))
            fmt::print(stderr, "note: {}\n", note);
        return info.target;
    } catch (const InputError&) {
        throw;
    } catch (const std::runtime_error&) {
        const Generator examined(problem, target_for(default_arch(compiler.info())), compiler);
        throw;
    }
}

// One command's runs: each problem on each kind of GPU.
class Tuning {
public:
    Tuning(const CommandLine& line, const std::vector<Problem>& problems, SessionOptions options, Job* job)
        : line_(line), problems_(problems), options_(std::move(options)), job_(job) {}

    void run() {
        const auto kinds = replays(line_) ? std::vector<std::vector<int>>{{0}} : choose_gpus(line_, job_);
        for (const std::vector<int>& ordinals : kinds) {
            open_gpus(ordinals);
            if (!pool_) start_compilers();
            // An old GPU that only drives the display should not stand in the others' way.
            const bool last_hope = results_.empty() && &ordinals == &kinds.back();
            if (last_hope || can_compile_for_gpus()) tune_on_gpus();
            if (interrupted() && !results_.empty()) break;
        }
        if (job_ && job_->rank() != 0) return;
        if (line_.has("json")) print_json(problems_.size() * kinds.size() == 1 ? results_.front() : results_);
        if (const auto file = line_.text("record"))
            write_file_atomically(*file, dynamic_cast<const Recorder&>(*benches_.front()).recording());
    }

private:
    void open_gpus(const std::vector<int>& ordinals) {
        benches_.clear();
        gpus_.clear();
        for (const int ordinal : ordinals) {
            std::unique_ptr<Bench>& bench =
                benches_.emplace_back(open_bench(line_, problems_.front(), ordinal));
            if (line_.has("record")) bench = record(std::move(bench));
            gpus_.push_back({bench.get(), gpu_name(ordinal, job_), job_ || ordinals.size() > 1});
        }
    }

    void start_compilers() {
        pool_ = open_pool(line_);
        if (job_ && !line_.has("jobs")) {
            const RankLocation& location = job_->location();
            pool_->share(location.sharing_cores);
            if (job_->rank() == 0 && location.cores <= 2 && sysconf(_SC_NPROCESSORS_CONF) > 4)
                fmt::print(stderr,
                           "note: the launcher has bound this rank to one core, so compiling will be slow; "
                           "give it more with mpirun --bind-to none, or srun --cpus-per-task\n");
        }
        pool_->warm_up();
    }

    bool can_compile_for_gpus() {
        const DeviceInfo& info = gpus_.front().bench->info();
        try {
            require_compatible(pool_->info(), info);
            return true;
        } catch (const InputError& error) {
            fmt::print(stderr, "warning: {} is left out: {}\n", device_text(info.device), error.what());
            return false;
        }
    }

    void tune_on_gpus() {
        Bench& first = *gpus_.front().bench;
        // A mistake in the last size should not show only after the others have been tuned.
        const Target target = target_of(first, problems_.front(), *pool_);
        std::deque<Generator> generators;
        for (const Problem& problem : problems_)
            generators.emplace_back(problem, target, *pool_, generator_options(line_));
        if (job_)
            participants_ = admit_ranks(*job_, generators, first.info(), pool_->info().version, options_);
        if (job_ && job_->rank() != 0) return help_rank_0(generators);

        Store store(database_file(line_));
        end_search_on({SIGINT, SIGTERM});
        for (const Generator& generator : generators) {
            present(tune_one(generator, store), generator);
            if (interrupted()) break;
            options_.since_start = {};
        }
    }

    void help_rank_0(const std::deque<Generator>& generators) {
        // A launcher signals every rank, and it is for rank 0 to wind the search up.
        end_search_on({SIGINT, SIGTERM});
        if (participants_.ranks.empty()) {
            benches_.clear();
            return;
        }
        for (const Generator& generator : generators) {
            Builder builder(*pool_, cache_, generator.target().arch, generator.problem().options);
            serve_search(*job_, {generator, *pool_, builder, *gpus_.front().bench}, gpus_.front(), options_);
        }
        // Until the job ends, since the end of a context would disturb the finals on the same GPU.
        job_->receive(0);
    }

    Outcome tune_one(const Generator& generator, Store& store) {
        Bench& bench = *gpus_.front().bench;
        const Device& device = bench.info().device;
        Builder builder(*pool_, cache_, device.arch, generator.problem().options);
        GpuGroup group{.gpus = gpus_};
        std::vector<std::unique_ptr<Evaluator>> evaluators;
        for (const int rank : participants_.ranks)
            group.remote.push_back(evaluators.emplace_back(open_remote_evaluator(*job_, rank)).get());

        const std::size_t members = gpus_.size() + evaluators.size();
        fmt::print(stderr, "Tuning {} on {}{}\n", generator.problem().name, device_text(device),
                   members == 1 ? "" : fmt::format(", with {} {}", members, job_ ? "ranks" : "GPUs"));
        for (const std::string& note : generator.notes()) fmt::print(stderr, "note: {}\n", note);
        for (const std::string& warning : participants_.left_out)
            fmt::print(stderr, "warning: {}\n", warning);

        ProgressDisplay display(device.replayed);
        options_.on_progress = [&](const Progress& progress) { display.show(progress); };
        Outcome outcome = run_session({generator, *pool_, builder, bench}, std::move(group), store, options_);
        std::ranges::copy(participants_.left_out, std::back_inserter(outcome.warnings));
        std::erase_if(gpus_, [&](const SessionGpu& gpu) {
            const auto share = outcome.search.gpus.find(gpu.name);
            return share != outcome.search.gpus.end() && !share->second.why_lost.empty();
        });
        return outcome;
    }

    void present(const Outcome& outcome, const Generator& generator) {
        nlohmann::json& result = results_.emplace_back();
        if (line_.has("json")) {
            result = summary_json(outcome, generator);
            result["gpus"] = shares_json(outcome.search.gpus);
        } else {
            fmt::print("{}{}{}", results_.size() == 1 ? "" : "\n", summary_text(outcome, generator),
                       shares_text(outcome.search.gpus));
        }
    }

    const CommandLine& line_;
    const std::vector<Problem>& problems_;
    SessionOptions options_;
    Job* job_;  // null outside an MPI job
    std::vector<std::unique_ptr<Bench>> benches_;
    std::vector<SessionGpu> gpus_;  // those that have not been lost
    std::unique_ptr<CompilePool> pool_;
    DiskCache cache_{default_cache_folder(), default_cache_bytes};
    Participants participants_;
    nlohmann::json results_ = nlohmann::json::array();
};

}  // namespace

void tune_problems(const CommandLine& line, const std::vector<Problem>& problems) {
    const Stopwatch since_start;
    const auto work = [&](Job* job) {
        SessionOptions options = read_session_options(line);
        options.since_start = since_start;
        refuse_conflicts(line, problems.size());
        Tuning(line, problems, std::move(options), job).run();
    };
    const double rank_timeout_s = line.seconds("rank-timeout").value_or(60);
    if (!one_of_several_ranks(line)) return work(nullptr);
    // mpirun answers Ctrl-C by killing the job, but passes this one on.
    end_search_on({SIGUSR1});
    Job::run(rank_timeout_s, [&](Job& job) { work(&job); });
}

}  // namespace warptune
