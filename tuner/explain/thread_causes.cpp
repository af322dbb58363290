// Causes in what each thread computes, and in how many threads the device has to run.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <cmath>

#include "core/units.hpp"
#include "tuner/explain/causes.hpp"
#include "tuner/transforms/knob_names.hpp"

namespace warptune {
namespace {

constexpr double instructions_per_cycle = 4;   // of warps, on one multiprocessor
constexpr double division_instructions = 24;   // there is no instruction for it; this is the 32-bit routine
constexpr double least_division_share = 0.25;  // against the other instructions
constexpr double memory_latency_cycles = 600;
constexpr double enough_resident_share = 0.5;
constexpr double long_loop_accesses = 16;
constexpr int most_small_block_warps = 4;
constexpr int least_block_limit = 16;  // of a multiprocessor's resident blocks, on any device

Heat heat_of(const Evidence& evidence, double Effort::*work) {
    Heat heat;
    for (const auto& [mark, effort] : evidence.trace.marked)
        if (effort.*work > 0) heat[mark] = effort.*work;
    return heat;
}

double issue_us(const Evidence& evidence, double instructions_per_warp) {
    return evidence.cycles_us(instructions_per_warp * evidence.trace.launched_warps() /
                              instructions_per_cycle);
}

std::string bytes_of_text(double bytes) {
    return bytes_text(static_cast<std::uint64_t>(std::llround(bytes)));
}

double global_bytes_per_thread(const Evidence& evidence) {
    double bytes = 0;
    for (const Pattern& pattern : evidence.patterns) bytes += pattern.asked_bytes;
    const Trace& trace = evidence.trace;
    return bytes / (trace.launched_warps() * trace.threads / trace.warps);
}

// Spills are not in the PTX, so they are priced at their least: each byte stored and loaded once.
Cause local_cause(const Evidence& evidence) {
    const Trace& trace = evidence.trace;
    const int size_bytes = trace.residency.local_bytes;
    if (size_bytes == 0) return {};
    const auto price = [&](double bytes) {
        return evidence.copy_us(bytes * warp_lanes * trace.launched_warps());
    };
    if (!trace.has_local_arrays)
        return {
            {"local_memory", "",
             fmt::format("keeps {} of spilled registers or stack in local memory", bytes_text(size_bytes))},
            price(2 * size_bytes)};
    // Later accesses to the same bytes mostly stay in L1.
    const double bytes = trace.of_warp.local_bytes;
    return {
        {"local_memory", "",
         fmt::format("moves {} to and from a local array of {}, which lives in device memory, against {} of "
                     "global loads and stores",
                     bytes_of_text(trace.of_thread.local_bytes), bytes_text(size_bytes),
                     bytes_of_text(global_bytes_per_thread(evidence)))},
        price(std::min(bytes / 2, 1.0 * size_bytes)) +
            evidence.cycles_us(bytes / 4 * trace.launched_warps())};
}

Cause division_cause(const Evidence& evidence) {
    const Effort& effort = evidence.trace.of_thread;
    if (effort.divisions * division_instructions < least_division_share * effort.instructions) return {};
    return {{"division", "",
             fmt::format("does {} {}divisions or remainders by a value known only at run time",
                         amount_text(effort.divisions),
                         2 * effort.wide_divisions > effort.divisions ? "64-bit " : "integer ")},
            issue_us(evidence, evidence.trace.of_warp.divisions * division_instructions)};
}

std::string constants_text(const Evidence& evidence) {
    const Winner& best = evidence.best;
    const auto constants = best.config.find(knob::constants);
    if (best.is_original || constants == best.config.end() || constants->second == Value("none"))
        return outcome_text(evidence, "divide.", "scalars as constants");
    return fmt::format(" The winner makes scalar arguments constants, and is {:.2f}x as fast.",
                       best.speedup.value);
}

// One cause, since values known at compile time are the remedy for both.
Cause overhead_cause(const Evidence& evidence) {
    std::vector<Cause> parts{local_cause(evidence), division_cause(evidence)};
    std::ranges::sort(parts, std::greater(), &Cause::cost_us);
    std::erase_if(parts, [](const Cause& part) { return part.cost_us == 0; });
    if (parts.empty()) return {};

    Cause cause{{parts.front().diagnosis.kind}};
    cause.heat =
        heat_of(evidence, cause.diagnosis.kind == "division" ? &Effort::divisions : &Effort::local_bytes);
    std::vector<std::string> deeds, remedies;
    for (const Cause& part : parts) {
        cause.cost_us += part.cost_us;
        deeds.push_back(part.diagnosis.text);
        remedies.emplace_back(part.diagnosis.kind == "division" ? "a constant divisor needs no division"
                              : evidence.trace.has_local_arrays
                                  ? "an array that is indexed only by constants can stay in registers"
                                  : "looser launch bounds or less unrolling may avoid spills");
    }
    const bool coalesced = std::ranges::none_of(evidence.patterns, &Pattern::is_uncoalesced);
    std::string remedy = fmt::format("{}", fmt::join(remedies, ", and "));
    remedy.front() = static_cast<char>(std::toupper(remedy.front()));
    cause.diagnosis.text =
        fmt::format("{} thread {}. {}.{}", coalesced ? "The global accesses are coalesced, but each" : "Each",
                    fmt::join(deeds, "; it also "), remedy, constants_text(evidence));
    return cause;
}

Cause arithmetic_cause(const Evidence& evidence) {
    const double cost_us = issue_us(evidence, evidence.trace.of_warp.instructions);
    // Every kernel has instructions; they are a cause only where they alone could fill much of its time.
    if (cost_us < 0.5 * evidence.time_us()) return {};
    return {
        {"instructions", "",
         fmt::format(
             "Each thread runs {} PTX instructions for {} of global loads and stores, so much of the time "
             "goes on computing, and other ways to read memory can gain little.",
             amount_text(evidence.trace.of_thread.instructions),
             bytes_of_text(global_bytes_per_thread(evidence)))},
        cost_us / 2};
}

// Of one multiprocessor, for one warp. Only the cards for data centres have many units for doubles.
double cycles_a_double(int arch) {
    if (arch == 90 || arch == 100) return 0.5;
    return arch == 60 || arch == 70 || arch == 80 ? 1 : 12;
}

Cause doubles_cause(const Evidence& evidence) {
    const auto holds_doubles = [](const Buffer& buffer) {
        return std::ranges::count(buffer.element.fields, Scalar::f64, &Field::scalar) > 0;
    };
    const Trace& trace = evidence.trace;
    if (trace.of_warp.doubles == 0 || std::ranges::any_of(evidence.generator.call().buffers, holds_doubles))
        return {};
    return {{"double_arithmetic", "",
             fmt::format(
                 "No buffer holds doubles, but each thread does about {} operations in double. A constant "
                 "such as 0.5, or `pow(x, 2.0)`, makes its whole expression double; 0.5f and `powf` keep it "
                 "float.{}",
                 amount_text(trace.of_thread.doubles), outcome_text(evidence, "math.", "float arithmetic"))},
            evidence.cycles_us(trace.of_warp.doubles * trace.launched_warps() *
                               cycles_a_double(evidence.device.arch)),
            heat_of(evidence, &Effort::doubles)};
}

// A device starts about one block a cycle, and holds only so many however small they are.
Cause small_blocks_cause(const Evidence& evidence) {
    const Residency& residency = evidence.trace.residency;
    const auto [x, y, z] = evaluate(evidence.generator.call().launch, evidence.generator.call().sizes).block;
    const unsigned threads = x * y * z;
    const double starting_us = static_cast<double>(residency.blocks) / residency.clock_mhz;
    const bool is_small = residency.block_warps <= most_small_block_warps;
    const bool is_limited = residency.resident_blocks >= least_block_limit && evidence.waves() >= 1;
    const double idle_lanes = 1 - static_cast<double>(threads) / warp_lanes / residency.block_warps;
    const double idle_share = 1 - (1 - idle_lanes) * (is_limited ? evidence.occupancy() : 1);

    Cause cause{{"small_blocks"}};
    std::string harm;
    if (starting_us >= (is_small ? 0.3 : 0.5) * evidence.time_us()) {
        cause.cost_us = starting_us;
        harm = "each does so little that much of the time goes on starting them";
    } else if (is_small && idle_share >= 1 - enough_resident_share) {
        cause.cost_us = idle_share * evidence.time_us() / 2;
        harm = fmt::format("those that a multiprocessor holds leave {:.0f}% of its lanes idle",
                           100 * idle_share);
    } else {
        return {};
    }
    std::string outcome;
    for (const char* prefix : {"blocks.count", "block.x", "items.count"})
        if (outcome.empty() || outcome.starts_with(" The tuner"))
            outcome = outcome_text(evidence, prefix, "merging blocks");
    cause.diagnosis.text =
        fmt::format("The launch has {} blocks of {} threads, and {}. Give each block more of the work.{}",
                    residency.blocks, threads, harm, outcome);
    return cause;
}

const Pattern* longest_walk(const Evidence& evidence) {
    const auto longest = std::ranges::max_element(evidence.patterns, {}, &Pattern::thread_accesses);
    return longest == evidence.patterns.end() || longest->thread_accesses < long_loop_accesses ? nullptr
                                                                                               : &*longest;
}

std::string more_threads_text(const Evidence& evidence) {
    const Pattern* longest = longest_walk(evidence);
    if (!longest) return "Give each launch more work, or spread it over more threads.";
    const auto& [grid, block, shared_bytes] =
        evaluate(evidence.generator.call().launch, evidence.generator.call().sizes);
    const bool has_grid_loop = std::ranges::any_of(
        evidence.generator.space().knobs(), [](const Knob& one) { return one.name.starts_with("grid."); });
    int axes = 0;
    for (std::size_t axis = 0; axis < 3; axis++) axes += grid[axis] > 1 || block[axis] > 1;
    return fmt::format(
        "Each makes {} {} `{}` one after another. If those steps are independent, let threads cover them "
        "too{}{}.{}",
        amount_text(longest->thread_accesses), longest->traffic.is_store ? "stores to" : "loads from",
        longest->traffic.buffer, axes == 2 ? ", as a third axis of the grid" : "",
        see_template(evidence, "pitched"),
        has_grid_loop ? outcome_text(evidence, "grid.", "grid")
                      : outcome_text(evidence, "spread.", "spreading"));
}

// With few warps resident, nothing runs while they wait for memory.
Cause idleness_cause(const Evidence& evidence) {
    const Residency& residency = evidence.trace.residency;
    const double resident_share = evidence.occupancy() * std::min(1.0, evidence.waves());
    if (resident_share >= enough_resident_share) return {};
    const double waiting_us = std::ceil(evidence.waves()) * evidence.trace.of_warp.waits *
                              memory_latency_cycles / residency.clock_mhz;
    const double unused_share = 1 - static_cast<double>(residency.blocks) / evidence.device.multiprocessors;
    const double cost_us = std::max(std::min(waiting_us, evidence.time_us()) * (1 - resident_share),
                                    evidence.time_us() * unused_share);
    const Pattern* longest = longest_walk(evidence);
    if (evidence.waves() < 1)
        return {
            {"small_grid", "",
             fmt::format(
                 "Too few threads: the launch has {:.0f} warps, {}% of the {} that the device can hold, so "
                 "little runs while they wait for memory. {}",
                 evidence.trace.launched_warps(), amount_text(100 * resident_share),
                 residency.most_warps * evidence.device.multiprocessors, more_threads_text(evidence))},
            cost_us,
            longest ? longest->heat : Heat()};
    return {
        {"low_occupancy", "",
         fmt::format(
             "Occupancy is {:.0f}%: a multiprocessor holds {} blocks of {} warps, with {} registers a thread "
             "and {} of shared memory a block, so little runs while they wait for memory.{}",
             100 * evidence.occupancy(), residency.resident_blocks, residency.block_warps,
             residency.registers, bytes_text(residency.shared_bytes), left_out(evidence, "block shape"))},
        cost_us};
}

}  // namespace

std::vector<Cause> thread_causes(const Evidence& evidence) {
    return {overhead_cause(evidence), arithmetic_cause(evidence), doubles_cause(evidence),
            small_blocks_cause(evidence), idleness_cause(evidence)};
}

}  // namespace warptune
