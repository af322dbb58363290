#include "tuner/session/warnings.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/text.hpp"
#include "core/units.hpp"
#include "tuner/session/finals.hpp"

namespace warptune {
namespace {

// Fewer than the starting points and a first choice among them.
constexpr std::size_t few_tries = 25;

// Our times include the start of a launch, and the program's do not.
bool is_far(double time_us, double other_us) {
    return std::max(time_us, other_us) > 1.2 * std::min(time_us, other_us) + 6;
}

std::string program_cause(const InProgram& program, const Call& call, CacheMode cache, double original_us) {
    const auto has = [&](Buffer::Memory kind) {
        return std::ranges::count(buffers_and_regions(call), kind, &Buffer::memory) > 0;
    };
    if (has(Buffer::Memory::managed) && program.mean_us > original_us)
        return "Managed memory may have to migrate there, and here it is on the device already";
    if (program.memory != "device" && !has(Buffer::Memory::mapped) && !has(Buffer::Memory::managed))
        return fmt::format("The program keeps data in {} memory, and here all is in device memory",
                           program.memory);
    if (is_far(program.shortest_us, program.longest_us))
        return fmt::format("Its launches there take from {} to {}; --launch captures another",
                           time_text(program.shortest_us), time_text(program.longest_us));
    if (program.mean_us < original_us && cache == CacheMode::cold)
        return "Its data may be in the cache there; --cache warm times it so";
    return "Other kernels may run beside it there, or its data may lie differently";
}

}  // namespace

// A kernel is timed in the search and again in the finals, and the two should agree.
std::optional<std::string> drift_warning(const RunResult& result, const Space& space,
                                         const std::string& other_gpu) {
    std::vector<std::pair<double, double>> pairs{
        {result.baseline.time_us.value, result.best.original_time_us.value}};
    for (const Winner* winner : {&result.best, result.best_relaid ? &*result.best_relaid : nullptr}) {
        const std::optional<Config> config = winner ? space.find(winner->config) : std::nullopt;
        for (const Tried& tried : result.search.tried)
            if (tried.measurement.status == Status::ok && tried.config == config &&
                tried.measurement.other_gpu == other_gpu)
                pairs.emplace_back(tried.measurement.time_us.value, winner->time_us.value);
    }
    for (const auto& [earlier_us, later_us] : pairs)
        if (!times_agree(earlier_us, later_us))
            return fmt::format(
                "one kernel took {} earlier and {} in the finals, so other load or the clocks changed. "
                "The figures are the finals', but the search may have missed a faster variant; "
                "--fresh measures all again",
                time_text(earlier_us), time_text(later_us));
    if (const Estimate& time_us = result.best.original_time_us; !times_agree(time_us.low, time_us.high))
        return fmt::format(
            "the original's time in the finals is known only to lie from {} to {}, which can hide a gain; "
            "see that nothing else uses the GPU, and tune again",
            time_text(time_us.low), time_text(time_us.high));
    return std::nullopt;
}

void warn_of_gpus(const std::map<std::string, GpuShare>& gpus, const Baseline& baseline,
                  std::vector<std::string>& warnings) {
    const double original_us = baseline.time_us.value;
    for (const auto& [name, share] : gpus) {
        if (!share.why_lost.empty())
            warnings.push_back(
                fmt::format("{} was lost, and the others took over its work: {}", name, share.why_lost));
        else if (std::abs(share.original_us - original_us) > 0.1 * original_us + 2)
            warnings.push_back(
                fmt::format("the original took {} on {}, and {} in the finals; one of the two may be busy "
                            "or held to lower clocks",
                            time_text(share.original_us), name, time_text(original_us)));
    }
}

std::optional<std::string> program_warning(const Generator& generator, const RunInfo& run,
                                           double original_us) {
    const std::optional<InProgram>& program = generator.problem().in_program;
    if (!program || program->device != run.device.name || !is_far(program->mean_us, original_us))
        return std::nullopt;
    return fmt::format(
        "the original took {} in the program and {} here, so the program may not get this gain. {}",
        time_text(program->mean_us), time_text(original_us),
        program_cause(*program, generator.call(), run.subject.cache, original_us));
}

// A derived variant keeps the order of each thread's reads and writes, and so needs no such promise.
std::optional<std::string> texture_warning(const Problem& problem, const Call& call) {
    if ((!problem.original && problem.params.empty()) || !has_indirect_memory(call)) return std::nullopt;
    return "launchers cannot see the memory behind a texture or a pointer in a buffer, so they do not check "
           "it for "
           "overlap. The problem's own variants are verified only where it overlaps what it does in this "
           "call";
}

std::optional<std::string> overtime_warning(const Baseline& baseline, double elapsed_s,
                                            const Budget& budget) {
    if (!budget.seconds || elapsed_s < 1.1 * *budget.seconds + (baseline.is_slow() ? 0 : 1))
        return std::nullopt;
    const std::string why =
        baseline.is_slow()
            ? fmt::format(
                  "one launch takes {}, and it needs a dozen or more whole ones to make the reference, "
                  "and to verify and time a winner",
                  time_text(baseline.time_us.value))
            : fmt::format(
                  "however short that is, it loads the data ({} on the device), compiles and tries the "
                  "likeliest variants, and verifies the winner on other calls",
                  bytes_text(baseline.device_bytes));
    return fmt::format("the run took {:.1f} s, over its budget of {:.3g} s: {}", elapsed_s, *budget.seconds,
                       why);
}

std::optional<std::string> short_search_warning(const SearchResult& search, const Budget& budget) {
    const bool was_cut_short =
        search.ending == Ending::interrupted || (search.ending == Ending::budget && !budget.count);
    if (!was_cut_short || search.tried.size() + search.screened >= few_tries) return std::nullopt;
    return fmt::format(
        "the search had barely begun, with {} tried, so a much faster one may exist. "
        "Tune again with a larger --budget, which goes on from here",
        counted(search.tried.size() + search.screened, "variant"));
}

}  // namespace warptune
