// What is known for a run: the measurements of every run of its subject, device and toolchain, with knobs
// named after its own lines. `runs` are all those of its name.
#pragma once

#include <utility>
#include <vector>

#include "db/records.hpp"
#include "db/sqlite.hpp"

namespace warptune {

std::pair<Run, std::vector<Run>> read_run_among_others(const sql::Connection& connection, RunId run);

// As Store::known describes.
std::vector<Measurement> read_known(const sql::Connection& connection, RunId run);
std::vector<Measurement> fastest_known(const sql::Connection& connection, const Run& run,
                                       const std::vector<Run>& runs, bool relaid, std::size_t limit);
std::int64_t count_known(const sql::Connection& connection, const Run& run, const std::vector<Run>& runs);

}  // namespace warptune
