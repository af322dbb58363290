// What tuning a whole program came to.
#pragma once

#include <filesystem>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <vector>

#include "tuner/session/session.hpp"

namespace warptune::program {

// The time of all launches in one run of the program: the median of the runs.
struct Comparison {
    double original_us = 0;
    double tuned_us = 0;  // with the winners in place

    double speedup() const { return tuned_us > 0 ? original_us / tuned_us : 1; }
};

// A time that the program prints. Where its label comes often, their sum.
struct Timer {
    std::string label;
    std::size_t count = 1;
    Comparison times;
    Estimate speedup;
};

struct OwnTimers {
    std::vector<Timer> timers;
    std::size_t runs = 0;  // behind each time
};

// With fewer, an interval is only the range of a few runs.
inline constexpr std::size_t least_runs_for_interval = 5;

// The keys `timers` and `timer_runs`.
nlohmann::json timers_json(const OwnTimers& own);
// Null for nothing.
nlohmann::json times_json(const std::optional<Comparison>& times);

struct KernelResult {
    std::string name;    // that its results are stored under
    std::string kernel;  // as C++ names it
    std::filesystem::path source;
    double share = 0;  // of the program's GPU time, from 0 to 1
    std::uint64_t launches = 0;

    std::optional<std::string> skipped;  // why it has no runs
    std::vector<RunResult> runs;         // one for each group of shapes, heaviest first
    bool is_unchanged = false;           // all of them are from the database

    std::optional<std::string> withdrawn;  // why `run` leaves its winners out
    bool is_replaced = false;              // `run` gives some of its launches to a winner
    std::optional<Comparison> in_program;
    std::optional<std::string> energy_withdrawn;  // as `withdrawn`, for `run --objective energy`
};

struct ProgramResult {
    std::vector<std::string> command;
    Device device;
    std::vector<KernelResult> kernels;  // heaviest first
    std::optional<Comparison> total;    // with the pauses between launches; nothing if it was not timed
    std::optional<Comparison> host;     // in launches and waits, where that may differ from `total`
    std::size_t timed_runs = 0;         // behind each time
    bool was_cut_short = false;         // so all figures are of the program's first part
    std::filesystem::path folder;       // of the recorded launches; empty if none was needed
    std::uint64_t recorded_bytes = 0;
    OwnTimers own;
    Objective objective = Objective::time;
    std::optional<Comparison> energy_total;  // as `total`, with the winners for energy
    double elapsed_s = 0;
    std::vector<std::string> warnings;
};

// Whether any of its runs found something faster than the original.
bool has_winner(const KernelResult& kernel);
// Whether its threads race, so that `run` leaves it alone unless asked.
bool races(const KernelResult& kernel);

// A few words on why the original is slow: "uncoalesced (volume)". Empty if nothing is known.
std::string main_cause(const KernelResult& kernel);
// Why it runs as built. Empty if it does not, or if that was not found out.
std::string why_as_built(const KernelResult& kernel);

}  // namespace warptune::program
