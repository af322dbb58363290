#include "tools/warptune/energy_text.hpp"

#include <fmt/format.h>

#include "core/units.hpp"
#include "tools/warptune/text.hpp"

namespace warptune {
namespace {

std::string energy_gain_text(const Winner& winner) {
    return winner.is_original ? "none" : speedup_text(winner.energy.value().gain);
}

std::string no_energy_text(const RunResult& result) {
    if (result.why_no_energy.empty()) return "";
    return fmt::format("\n{}\n",
                       paragraph(fmt::format("Energy was not measured, since {}.", result.why_no_energy), 0));
}

std::string energy_heading(const Energy& energy) {
    return fmt::format("\nEnergy a launch, idle draw included, from {}:\n", energy.meter);
}

}  // namespace

std::string joules_text(const Estimate& joules) {
    const EnergyUnit unit = energy_unit(joules.value);
    return fmt::format("{} ({:.{}f} to {:.{}f})", energy_text(joules.value), joules.low / unit.joules,
                       unit.decimals, joules.high / unit.joules, unit.decimals);
}

std::string energy_summary(const RunResult& result) {
    const std::optional<Energy>& energy = result.best.energy;
    if (!energy) return no_energy_text(result);
    Table table{{"", "energy (95%)", "gain (95%)", "time"},
                {"original", joules_text(energy->original_joules), "",
                 time_text(result.best.original_time_us.value)}};
    const auto add = [&](const char* label, const Winner& winner) {
        table.push_back({label, joules_text(winner.energy.value().joules), energy_gain_text(winner),
                         time_text(winner.time_us.value)});
    };
    add("winner", result.best);
    if (result.best_energy) add("for energy", *result.best_energy);
    return energy_heading(*energy) + table_text(table);
}

std::string energy_summary(const program::ProgramResult& result) {
    std::string heading, remarks, why_none;
    Table table{{"kernel", "original", "fastest"}};
    if (result.objective == Objective::energy) table.front().emplace_back("for energy");
    for (const program::KernelResult& kernel : result.kernels) {
        if (kernel.runs.empty()) continue;
        const RunResult& run = kernel.runs.front();
        if (!run.best.energy) {
            if (why_none.empty()) why_none = no_energy_text(run);
            if (!run.why_no_energy.empty()) table.push_back({kernel.name, "not measured"});
            continue;
        }
        heading = energy_heading(*run.best.energy);
        table.push_back({kernel.name, joules_text(run.best.energy->original_joules),
                         joules_text(run.best.energy->joules)});
        if (run.best_energy) table.back().push_back(joules_text(run.best_energy->energy.value().joules));
        if (kernel.energy_withdrawn)
            remarks += fmt::format("  {}: its winner for energy is withdrawn: {}\n", kernel.name,
                                   *kernel.energy_withdrawn);
    }
    if (heading.empty()) return why_none;
    if (const auto& total = result.energy_total)
        remarks += fmt::format(
            "  Under `run --objective energy` the program's GPU time is {}, against {} as built.\n",
            time_text(total->tuned_us), time_text(total->original_us));
    return heading + table_text(table) + remarks + why_none;
}

}  // namespace warptune
