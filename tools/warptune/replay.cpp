// `warptune replay`
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <nlohmann/json.hpp>

#include "search/strategy.hpp"
#include "tools/warptune/commands.hpp"
#include "tools/warptune/common_options.hpp"
#include "tools/warptune/summary.hpp"
#include "tools/warptune/text.hpp"
#include "tuner/problem/recorded_file.hpp"

namespace warptune {
namespace {

void replay_space(const CommandLine& line) {
    const std::string strategy = line.text("strategy").value_or(strategy_names().front());
    const std::size_t budget =
        line.text("budget") == "all" ? SIZE_MAX : line.number("budget", 1, 1'000'000'000).value_or(100);
    const std::uint64_t seeds = line.number("seeds", 1, 100'000).value_or(20);
    const std::uint64_t first_seed = line.number("seed", 0, INT64_MAX).value_or(0);
    const std::size_t batch = line.number("batch", 1, 100'000).value_or(1);
    const RecordedSpace recorded = read_recorded_space(line.operand("SPACE"));

    std::vector<double> curve, finals;
    for (std::uint64_t seed = first_seed; seed < first_seed + seeds; seed++) {
        const std::vector<double> fractions = replay(recorded, strategy, budget, seed, batch);
        curve.resize(fractions.size());
        for (std::size_t k = 0; k < curve.size(); k++) curve[k] += fractions[k];
        finals.push_back(fractions.back());
    }
    for (double& sum : curve) sum /= static_cast<double>(seeds);

    if (line.has("json"))
        return print_json({{"replayed", true},
                           {"strategy", strategy},
                           {"space", std::llround(recorded.space().size().count)},
                           {"budget", curve.size()},
                           {"seeds", seeds},
                           {"mean_fraction_of_optimum", curve.back()},
                           {"fractions", finals},
                           {"curve", curve}});
    Table table{{"tries", "mean fraction of the optimum"}};
    for (std::size_t tries = 25; tries < curve.size(); tries *= 2)
        table.push_back({std::to_string(tries), fmt::format("{:.4f}", curve[tries - 1])});
    table.push_back({std::to_string(curve.size()), fmt::format("{:.4f}", curve.back())});
    fmt::print("{} replayed on {} recorded configurations, with {} seeds\n{}\n{}", strategy,
               count_text(recorded.space().size()), seeds, knobs_text(recorded.space().knobs()),
               table_text(table));
}

}  // namespace

Command replay_command() {
    return {"replay",
            "SPACE",
            "Score a search strategy on recorded times, from a CSV or T4 file",
            {{"budget", "N", "configurations to try, or all; default: 100"},
             {"seeds", "N", "runs to average; default: 20"},
             {"seed", "N", "of the first run; default: 0"},
             {"strategy", "S", fmt::format("{}; default: the first", fmt::join(strategy_names(), ", "))},
             {"batch", "N", "proposals made before their times are heard; default: 1"},
             json_option},
            replay_space};
}

}  // namespace warptune
