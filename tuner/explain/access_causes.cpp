// Causes in how threads meet global memory: far apart, again and again, or all at one place.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "core/units.hpp"
#include "tuner/explain/causes.hpp"
#include "tuner/explain/transposing.hpp"
#include "tuner/transforms/knob_names.hpp"

namespace warptune {
namespace {

// From this many accesses on, a thread is taken to be in a loop.
constexpr double loop_accesses = 4;
constexpr double rereading_ratio = 8;

const Buffer* buffer_of(const Evidence& evidence, const Pattern& pattern) {
    const std::vector<Buffer>& buffers = evidence.generator.call().buffers;
    const auto found = std::ranges::find(buffers, pattern.traffic.buffer, &Buffer::name);
    return found == buffers.end() ? nullptr : &*found;
}

std::int64_t distance_bytes(const Pattern& pattern) {
    return std::abs(pattern.traffic.stride_bytes.value_or(0));
}

// Bytes that the warp never uses cross the memory bus, and L1 serves one line a cycle.
double uncoalesced_us(const Evidence& evidence, const Pattern& pattern) {
    const double extra_lines = std::max(0.0, pattern.lines - std::ceil(pattern.least_sectors / 4));
    return evidence.copy_us(pattern.warp_sector_bytes - pattern.warp_bytes) +
           evidence.cycles_us(pattern.traffic.requests * extra_lines);
}

bool reads_records(const Evidence& evidence, const Pattern& pattern) {
    const Buffer* buffer = buffer_of(evidence, pattern);
    return buffer && !buffer->element.is_plain() && pattern.is_regular && !pattern.is_side_by_side &&
           distance_bytes(pattern) == static_cast<std::int64_t>(buffer->element.size_bytes);
}

bool walks_a_row(const Pattern& pattern) {
    const std::int64_t step_bytes = pattern.step_bytes.value_or(0);
    return pattern.thread_accesses >= loop_accesses && step_bytes > 0 && step_bytes <= 2 * sector_bytes &&
           4 * step_bytes <= distance_bytes(pattern) &&
           // Otherwise the threads' walks overlap, and are not rows.
           static_cast<double>(step_bytes) * pattern.thread_accesses / pattern.visits <=
               2 * static_cast<double>(distance_bytes(pattern));
}

std::string apart_text(const Pattern& pattern) {
    const std::string distance = bytes_text(distance_bytes(pattern));
    if (pattern.is_regular && distance_bytes(pattern) > 0) return distance + " apart";
    return distance_bytes(pattern) > sector_bytes ? fmt::format("scattered, typically {} apart", distance)
                                                  : "scattered";
}

std::string sectors_text(const Pattern& pattern) {
    return fmt::format("A warp's {} touches {} sectors where {} would do, and uses {:.0f}% of their bytes",
                       pattern.traffic.is_store ? "store" : "load",
                       amount_text(pattern.traffic.sectors_per_request), amount_text(pattern.least_sectors),
                       100 * pattern.traffic.used_share);
}

// What came of storing the buffer differently, or why that was not tried.
std::string relaying_text(const Evidence& evidence, const std::string& buffer) {
    if (evidence.relaid && std::ranges::count(evidence.relaid->plan.layouts, buffer, &Layout::buffer) > 0)
        return fmt::format(" With `{}` re-laid, the tuner reached {:.2f}x.", buffer,
                           evidence.relaid->speedup.value);
    return left_out(evidence, fmt::format("transposing for '{}'", buffer));
}

Diagnosis records_finding(const Evidence& evidence, const Pattern& pattern) {
    const std::string& name = pattern.traffic.buffer;
    const std::vector<Knob>& knobs = evidence.generator.space().knobs();
    const bool can_split =
        std::ranges::count(evidence.generator.problem().layouts, name, &LayoutSpec::buffer) > 0 ||
        std::ranges::count(knobs, knob::layout(name), &Knob::name) > 0;
    std::string outcome = can_split ? relaying_text(evidence, name) : left_out(evidence, "struct of arrays");
    if (!can_split && outcome.empty()) outcome = " The tuner cannot split the struct for you.";
    if (const auto staged = evidence.best.config.find("stage." + name);
        staged != evidence.best.config.end() && staged->second.truthy())
        outcome += fmt::format(
            " The drop-in winner passes whole records through shared memory, and is {:.2f}x as fast.",
            evidence.best.speedup.value);
    return {
        "array_of_structs", name,
        fmt::format("`{}`: neighbouring threads are {}; a struct of arrays would help{}. {}.{}", name,
                    apart_text(pattern), see_template(evidence, "records"), sectors_text(pattern), outcome)};
}

// What the winner gained with another axis of the block along its warps. Empty if it keeps the axis.
std::string turning_text(const Evidence& evidence, const Pattern& pattern) {
    const auto order = evidence.best.config.find(knob::order);
    if (order == evidence.best.config.end() || !pattern.is_regular || pattern.is_side_by_side) return "";
    const std::string& axes = order->second.as_string();
    if (axes.front() == std::ranges::min(axes)) return "";
    return fmt::format(
        "The block's axes may be the wrong way round: the winner has neighbouring threads differ in "
        "threadIdx.{}, and is {:.2f}x as fast",
        axes.front(), evidence.best.speedup.value);
}

std::string remedy_text(const Evidence& evidence, const Pattern& pattern) {
    if (pattern.is_side_by_side)
        return "They are side by side, but in short runs that fill only part of a sector at each end; "
               "a wider block or several items a thread would lengthen those";
    const Buffer* buffer = buffer_of(evidence, pattern);
    const auto transposing =
        buffer && !pattern.traffic.is_store ? best_transposing(evidence.trace, *buffer) : std::nullopt;
    if (!transposing)
        return pattern.is_regular
                   ? "Let threadIdx.x run along its last dimension, or pass it through shared memory"
                   : "Ordering the work or the data so that neighbours stay close would help";
    const std::string layout = fmt::format(
        "Each thread reads from its own row of {} elements. Stored transposed (entry 0 of every row, then "
        "entry 1, and so on),",
        transposing->row_length);
    if (transposing->gains)
        return fmt::format("{} a load would touch {} sectors{}", layout,
                           amount_text(transposing->sectors_per_request), see_template(evidence, "gather"));
    return fmt::format("{} a load would still touch {}, since neighbours pick different entries", layout,
                       amount_text(transposing->sectors_per_request));
}

Diagnosis spread_finding(const Evidence& evidence, const Pattern& pattern) {
    const std::string& name = pattern.traffic.buffer;
    std::string remedy = turning_text(evidence, pattern) + ".";
    if (remedy == ".")
        remedy = remedy_text(evidence, pattern) + "." +
                 (pattern.is_side_by_side ? "" : relaying_text(evidence, name));
    return {"uncoalesced", name,
            fmt::format("`{}`: neighbouring threads are {}. {}. {}", name, apart_text(pattern),
                        sectors_text(pattern), remedy)};
}

Cause rewriting_cause(const Evidence& evidence, const Pattern& pattern) {
    return {
        {"repeated_stores", pattern.traffic.buffer,
         fmt::format("`{}` is stored on every step, {} times at each address: keep the value in a register, "
                     "and store it once.",
                     pattern.traffic.buffer, amount_text(pattern.visits))},
        evidence.copy_us(pattern.sectors() * sector_bytes * (1 - 1 / pattern.visits)),
        pattern.heat};
}

// One loop makes all of these accesses, and one change to it mends them all.
Cause rows_cause(const Evidence& evidence, const std::vector<const Pattern*>& walks,
                 const std::vector<Cause>& rewritten) {
    Cause cause{{"row_per_thread", walks.front()->traffic.buffer}};
    std::vector<std::string> places;
    for (const Pattern* walk : walks) {
        places.push_back(fmt::format("{}{} in `{}` ({} sectors a {}, {:.0f}% used)", apart_text(*walk),
                                     apart_text(*walk).find(',') == std::string::npos ? "" : ",",
                                     walk->traffic.buffer, amount_text(walk->traffic.sectors_per_request),
                                     walk->traffic.is_store ? "store" : "load",
                                     100 * walk->traffic.used_share));
        cause.cost_us += uncoalesced_us(evidence, *walk);
        cause.heat.insert(walk->heat.begin(), walk->heat.end());
    }
    std::string& text = cause.diagnosis.text = fmt::format(
        "Each thread walks a row of its own, so neighbouring threads are {}. Several lanes a row would {} "
        "side by side{}.{}",
        fmt::join(places, " and "), walks.front()->traffic.is_store ? "write" : "read",
        see_template(evidence, "indexed"), outcome_text(evidence, "spread.", "spreading"));
    for (const Cause& stores : rewritten) {
        text += ' ' + stores.diagnosis.text;
        cause.cost_us += stores.cost_us;
    }
    return cause;
}

// L2 does the atomics on one line one after another.
Cause contention_cause(const Evidence& evidence, const Pattern& pattern) {
    constexpr double cycles_an_atomic = 2;
    // The assembler combines a warp's integer atomics on one address. Otherwise each lane takes a turn.
    const bool are_combined = pattern.addresses < 1.5 && !evidence.generator.examined().facts.float_atomics;
    const double turns = are_combined ? pattern.addresses : (pattern.addresses + pattern.lanes) / 2;
    const double busy_lines = std::min<double>(pattern.sampled_lines, evidence.device.multiprocessors);
    return {
        {"atomics", pattern.traffic.buffer,
         fmt::format("`{}`: atomics update each of its bytes {} times on average, and wait for each other. "
                     "Combine values within a warp or in shared memory first.{}",
                     pattern.traffic.buffer, amount_text(pattern.asked_bytes / pattern.needed_bytes),
                     outcome_text(evidence, "atomics.", "atomics"))},
        cycles_an_atomic * pattern.traffic.requests * turns / busy_lines / evidence.trace.residency.clock_mhz,
        pattern.heat};
}

Cause rereading_cause(const Evidence& evidence, const Pattern& pattern) {
    return {{"repeated_loads", pattern.traffic.buffer,
             fmt::format(
                 "`{}`: each byte is loaded {} times, which keeps the caches busy. Several items a thread, "
                 "or a tile in shared memory, would share those loads.",
                 pattern.traffic.buffer, amount_text(pattern.asked_bytes / pattern.needed_bytes))},
            evidence.cycles_us(pattern.traffic.requests),
            pattern.heat};
}

}  // namespace

std::vector<Cause> access_causes(const Evidence& evidence) {
    std::vector<Cause> causes, rewritten;
    std::vector<const Pattern*> walks;
    for (const Pattern& pattern : evidence.patterns) {
        const bool is_atomic = pattern.atomic_share > 0.5;
        const bool repeats =
            pattern.buffer_bytes > 0 && pattern.asked_bytes >= rereading_ratio * pattern.needed_bytes;
        if (is_atomic && repeats) {
            causes.push_back(contention_cause(evidence, pattern));
            continue;
        }
        if (pattern.traffic.is_store && !is_atomic && pattern.visits >= loop_accesses)
            rewritten.push_back(rewriting_cause(evidence, pattern));
        if (!pattern.traffic.is_store && repeats) causes.push_back(rereading_cause(evidence, pattern));
        if (!pattern.is_uncoalesced()) continue;
        if (reads_records(evidence, pattern))
            causes.push_back(
                {records_finding(evidence, pattern), uncoalesced_us(evidence, pattern), pattern.heat});
        else if (walks_a_row(pattern) && turning_text(evidence, pattern).empty())
            walks.push_back(&pattern);
        else
            causes.push_back(
                {spread_finding(evidence, pattern), uncoalesced_us(evidence, pattern), pattern.heat});
    }
    if (walks.empty())
        causes.insert(causes.end(), rewritten.begin(), rewritten.end());
    else
        causes.push_back(rows_cause(evidence, walks, rewritten));
    return causes;
}

}  // namespace warptune
