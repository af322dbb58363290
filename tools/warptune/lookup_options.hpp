// The options with which `query`, `export`, `results` and `report` pick among the stored results.
#pragma once

#include "db/catalog.hpp"
#include "tools/warptune/command_line.hpp"
#include "tuner/program/staleness.hpp"

namespace warptune {

Options lookup_options();

// All but the device.
Question read_question(const CommandLine& line);
// That of --device, else this machine's first, if it has one.
void choose_device(const CommandLine& line, Question& question);

// Tells standard error what it assumed, and if the result is stale.
Answer look_up(const CommandLine& line);

// Asks about the run's own device, input and cache mode.
Question question_for(const Run& run, const Scope& sizes, WinnerKind kind,
                      Objective objective = Objective::time);
// The run's winner of that kind, with its code. Nothing if a later run has taken its place.
std::optional<Answer> own_answer(const Catalog& catalog, const Run& run, WinnerKind kind,
                                 Objective objective = Objective::time);

// For telling whether the user's code has changed.
inline const Options staleness_options{
    {"root", "FOLDER", "where the database was when tuned, if it has moved away from the sources"},
    {"build-options", "FILE", "today's compiler options, one a line, for their macros"}};
program::TodaysBuild todays_build(const CommandLine& line);

}  // namespace warptune
