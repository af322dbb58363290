#include "tools/warptune/tuning_options.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/input_error.hpp"
#include "core/units.hpp"
#include "search/strategy.hpp"
#include "tools/warptune/common_options.hpp"
#include "tools/warptune/interrupt.hpp"
#include "tuner/cluster/launcher.hpp"

namespace warptune {
namespace {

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

}  // namespace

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
        {"device", "N",
         "as `warptune devices` numbers them, or all; default: 0, or under MPI one for each rank"},
        {"no-mpi", "", "under mpirun or srun, tune alone and not with the other ranks"},
        {"rank-timeout", "TIME", "end an MPI job if a rank is silent for this long; default: 60s"},
        {"max-memory", "BYTES", "the most device memory that buffers may take, such as 2.5GiB"},
        {"replay", "", "need no GPU: replay the recording that comes with the template"},
        {"record", "FILE", "also write the GPU's answers to a file"},
        {"recording", "FILE", "need no GPU: replay that file"}};
}

SessionOptions read_session_options(const CommandLine& line) {
    SessionOptions options{.budget = read_budget(line),
                           .seed = line.number("seed", 0, INT64_MAX).value_or(0),
                           .fresh = line.has("fresh"),
                           .cache = cache_mode(line).value_or(CacheMode::cold),
                           .timeout_s = line.seconds("timeout"),
                           .interrupted = &interrupted()};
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

bool one_of_several_ranks(const CommandLine& line) {
    return !line.has("no-mpi") && launched_ranks() > 1;
}

bool replays(const CommandLine& line) {
    return line.has("replay") || line.has("recording");
}

void refuse_conflicts(const CommandLine& line, std::size_t sizes) {
    const bool in_job = one_of_several_ranks(line);
    const bool all_gpus = line.text("device") == "all";
    if (line.has("record") && (sizes > 1 || replays(line) || in_job || all_gpus))
        throw InputError("--record takes one size, on one real GPU");
    if (in_job && replays(line))
        throw InputError(fmt::format("a replay takes one process, and this is one of {} ranks; {}",
                                     launched_ranks(), no_mpi_advice));
    if (in_job && all_gpus)
        throw InputError("--device all: each rank takes one GPU, so leave it out and start a rank for each");
}

}  // namespace warptune
