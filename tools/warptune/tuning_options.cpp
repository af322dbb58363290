#include "tools/warptune/tuning_options.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/input_error.hpp"
#include "core/units.hpp"
#include "search/strategy.hpp"
#include "tools/warptune/common_options.hpp"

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

GpuChoice read_gpu_choice(const CommandLine& line) {
    if (line.text("device") == "all") return {.all = true};
    const std::optional<std::uint64_t> ordinal = line.number("device", 0, 1023);
    return ordinal ? GpuChoice{.ordinal = static_cast<int>(*ordinal)} : GpuChoice{};
}

std::optional<std::uint64_t> read_max_memory(const CommandLine& line) {
    const std::optional<std::string> given = line.text("max-memory");
    if (!given) return std::nullopt;
    if (const auto bytes = parse_bytes(*given)) return bytes;
    throw InputError(fmt::format("--max-memory takes an amount such as 2.5GiB, not '{}'", *given));
}

}  // namespace

Options tuning_options() {
    return {{"budget", "B",
             "a time (30s), a number of configurations (500), or all; default: up to 30s, or 60s for all of "
             "a program, stopping once further "
             "gain is unlikely"},
            {"strategy", "S", fmt::format("{}; default: the first", fmt::join(strategy_names(), ", "))},
            {"drop-in", "", "try no variant that needs data stored differently"},
            {"seed", "N", "of the search; default: 0"},
            {"fresh", "", "measure again what the database has"},
            {"objective", "GOAL",
             "time (the default), or energy: also store the variant that takes the fewest joules"},
            {"energy", "", "measure joules a launch, which adds some seconds; default: only in a long run"},
            {"no-energy", "", "never measure them"},
            {"timeout", "TIME", "for one launch; default: 2s, or three times the original's time"},
            {"cache", "MODE",
             "cold flushes L2 before each timed launch, and warm does not; default: as in the program, else "
             "cold"},
            {"device", "N",
             "as `warptune devices` numbers them, or all; default: 0, or under MPI one for each rank"},
            {"no-mpi", "", "under mpirun or srun, tune alone and not with the other ranks"},
            {"rank-timeout", "TIME", "end an MPI job if a rank is silent for this long; default: 60s"},
            {"max-memory", "BYTES", "the most device memory that buffers may take, such as 2.5GiB"},
            {"replay", "", "need no GPU: replay the recording that comes with the template"},
            {"record", "FILE", "also write the GPU's answers to a file"},
            {"recording", "FILE", "need no GPU: replay that file"}};
}

Request read_request(const CommandLine& line) {
    Request request{.database = database_file(line),
                    .budget = read_budget(line),
                    .strategy = line.text("strategy"),
                    .drop_in_only = line.has("drop-in"),
                    .seed = line.number("seed", 0, INT64_MAX).value_or(0),
                    .fresh = line.has("fresh"),
                    .bit_identical = line.has("bit-identical"),
                    .float_math = line.has("float-math"),
                    .objective = read_objective(line),
                    .cache = cache_mode(line),
                    .timeout_s = line.seconds("timeout"),
                    .max_memory_bytes = read_max_memory(line),
                    .gpus = read_gpu_choice(line),
                    .record = line.text("record").has_value(),
                    .compiling = read_compile_limits(line)};
    if (line.has("energy") && line.has("no-energy"))
        throw InputError("give only one of --energy and --no-energy");
    if (line.has("energy") || line.has("no-energy")) request.measure_energy = line.has("energy");
    if (line.has("replay") || line.has("recording")) request.replay = Replay{line.text("recording")};
    return request;
}

}  // namespace warptune
