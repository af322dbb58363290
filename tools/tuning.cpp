#include "tools/tuning.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <unistd.h>

#include <csignal>
#include <deque>
#include <nlohmann/json.hpp>

#include "db/jetson.hpp"
#include "search/input_error.hpp"
#include "search/strategy.hpp"
#include "tools/common_options.hpp"
#include "tools/progress.hpp"
#include "tools/summary.hpp"
#include "tools/text.hpp"
#include "tuner/device/compatibility.hpp"
#include "tuner/device/gpu_bench.hpp"
#include "tuner/device/recording.hpp"
#include "tuner/output/atomic_file.hpp"
#include "tuner/problem/text_file.hpp"
#include "tuner/problem/units.hpp"

namespace warptune {
namespace {

std::atomic<bool> interrupted = false;

// The first Ctrl-C ends the search, and a second the process. One that follows at once is the same
// request: `timeout` signals both its child and the child's group.
void on_signal(int signal) {
    static std::atomic<std::int64_t> first_ms = 0;
    timespec now{};
    clock_gettime(CLOCK_MONOTONIC, &now);
    const std::int64_t now_ms = now.tv_sec * 1000 + now.tv_nsec / 1'000'000;
    if (!interrupted.exchange(true)) first_ms = now_ms;
    if (now_ms > first_ms + 200) _exit(128 + signal);
}

void end_search_on_signals() {
    struct sigaction action {};
    action.sa_handler = on_signal;
    action.sa_flags = SA_RESTART;
    for (const int signal : {SIGINT, SIGTERM}) sigaction(signal, &action, nullptr);
}

Budget read_budget(const CommandLine& line) {
    const std::optional<std::string> given = line.text("budget");
    if (!given) return default_budget;
    if (given == "all") return {};
    if (const auto seconds = parse_seconds(*given)) return {.seconds = seconds};
    if (given->find_first_not_of("0123456789") == std::string::npos)
        return {.count = line.number("budget", 1, 1'000'000'000)};
    throw InputError(
        fmt::format("--budget takes a time (30s, 5m), a number of configurations, or all; not '{}'", *given));
}

SessionOptions read_session_options(const CommandLine& line) {
    SessionOptions options{.budget = read_budget(line),
                           .seed = line.number("seed", 0, INT64_MAX).value_or(0),
                           .fresh = line.has("fresh"),
                           .cache = cache_mode(line).value_or(CacheMode::cold),
                           .timeout_s = line.seconds("timeout"),
                           .interrupted = &interrupted};
    // A model has nothing to choose when all is to be tried.
    options.strategy = line.text("strategy")
                           .value_or(line.text("budget") == "all" ? "exhaustive" : strategy_names().front());
    make_strategy(options.strategy, Space({}), {});  // refuses a wrong name before any work is done
    if (const auto memory = line.text("max-memory")) {
        options.max_memory_bytes = parse_bytes(*memory);
        if (!options.max_memory_bytes)
            throw InputError(fmt::format("--max-memory takes an amount such as 2.5GiB, not '{}'", *memory));
    }
    return options;
}

std::unique_ptr<Bench> open_bench(const CommandLine& line, const Problem& problem) {
    if (const auto file = line.text("recording")) return open_recording(*file);
    if (!line.has("replay"))
        return open_gpu_bench(static_cast<int>(line.number("device", 0, 1023).value_or(0)));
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

}  // namespace

void tune_problems(const CommandLine& line, const std::vector<Problem>& problems) {
    SessionOptions options = read_session_options(line);
    const std::optional<std::string> record_to = line.text("record");
    if (record_to && (problems.size() > 1 || line.has("replay") || line.has("recording")))
        throw InputError("--record takes one size, on a real GPU");

    std::unique_ptr<Bench> bench = open_bench(line, problems.front());
    if (record_to) bench = record(std::move(bench));
    const std::unique_ptr<CompilePool> pool = open_pool(line);
    pool->warm_up();
    DiskCache cache(default_cache_folder(), default_cache_bytes);
    nlohmann::json results = nlohmann::json::array();
    // A mistake in the last size should not show only after the others have been tuned.
    const Target target = target_of(*bench, problems.front(), *pool);
    std::deque<Generator> generators;
    for (const Problem& problem : problems)
        generators.emplace_back(problem, target, *pool, generator_options(line));

    Store store(database_file(line));
    end_search_on_signals();
    for (const Generator& generator : generators) {
        const Problem& problem = generator.problem();
        const DeviceInfo& info = bench->info();
        Builder builder(*pool, cache, info.device.arch, problem.options);
        fmt::print(stderr, "Tuning {} on {}\n", problem.name, device_text(info.device));
        for (const std::string& note : generator.notes()) fmt::print(stderr, "note: {}\n", note);

        const Outcome outcome = [&] {
            ProgressDisplay display(info.device.replayed);
            options.on_progress = [&](const Progress& progress) { display.show(progress); };
            return tune({generator, *pool, builder, *bench}, store, options);
        }();
        if (line.has("json"))
            results.push_back(summary_json(outcome, generator));
        else
            fmt::print("{}{}", &generator == &generators.front() ? "" : "\n",
                       summary_text(outcome, generator));
        if (interrupted) break;
        options.since_start = {};
    }
    if (line.has("json")) print_json(problems.size() == 1 ? results.front() : results);
    if (record_to) write_file_atomically(*record_to, dynamic_cast<const Recorder&>(*bench).recording());
}

Options tuning_options() {
    return {
        {"budget", "B",
         "a time (30s), a number of configurations (500), or all; default: up to 30s, stopping once further "
         "gain is unlikely"},
        {"strategy", "S", fmt::format("{}; default: the first", fmt::join(strategy_names(), ", "))},
        {"seed", "N", "of the search; default: 0"},
        {"fresh", "", "measure again what the database has"},
        {"timeout", "TIME", "for one launch; default: 2s, or ten times the original's time"},
        {"cache", "MODE", "cold (the default) flushes L2 before each timed launch; warm does not"},
        {"device", "N", "as `warptune devices` numbers them; default: 0"},
        {"max-memory", "BYTES", "the most device memory that buffers may take, such as 2.5GiB"},
        {"replay", "", "need no GPU: replay the recording that comes with the template"},
        {"record", "FILE", "also write the GPU's answers to a file"},
        {"recording", "FILE", "need no GPU: replay that file"}};
}

}  // namespace warptune
