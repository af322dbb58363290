// What the database already has on a program's kernels.
#pragma once

#include "db/catalog.hpp"
#include "db/program_winners.hpp"
#include "tuner/capture/survey.hpp"
#include "tuner/session/session.hpp"

namespace warptune::program {

// The winners of this very code on that kind of device, newest first.
std::vector<ProgramWinner> stored_winners(const ProgramIndex& index, const capture::SurveyedKernel& kernel,
                                          const Device& device);

// The newest of them that was tuned at the shape of one of the group's launches. Null if there is none.
const ProgramWinner* winner_at(const std::vector<ProgramWinner>& winners, const capture::LaunchGroup& group);

// Of all the floats that its winner may have been compared on.
double widest_tolerance(const Plan& plan);

// As far as the database has it. All its measurements count as reused.
RunResult stored_result(const Catalog& catalog, const ProgramWinner& stored);

}  // namespace warptune::program
