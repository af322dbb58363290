// After the finals: the energy of a launch of the original and the winner, and the winner for energy.
//
// A meter needs seconds. So unless energy is asked for, only a run that is long anyway measures it, within
// its budget. What is asked for comes on top of the budget.
#pragma once

#include "tuner/session/finals.hpp"
#include "tuner/session/session.hpp"

namespace warptune {

// Throws InputError, with the reason, if the GPU has no meter.
void require_meter(const MeterInfo& meter);

// What the search is to leave of the budget's time, as things stand.
double energy_reserve_s(Bench& bench, const Baseline& baseline, const SessionOptions& options);

// Gives the first winner its energy, or the result the reason why not. Adds the winner for energy, if that is
// the objective. False if the first winner went wrong meanwhile: it is overruled, and the finals must run
// again.
bool measure_energy(const Tools& tools, const Runnable& original, const Overrule& overrule,
                    const SessionOptions& options, std::vector<Winner>& winners, RunResult& result);

}  // namespace warptune
