// Reads and writes the tables' rows as records.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "db/explanation.hpp"
#include "db/records.hpp"
#include "db/sqlite.hpp"

namespace warptune {

// The columns that do not refer to another row. A run has two more, for how it ended.
inline constexpr std::string_view run_columns =
    "uid, driver, nvrtc, power_mode, path, strategy, seed, version, started_at_ms";

inline constexpr std::string_view measurement_columns =
    "config, status, detail, time_us, time_low_us, time_high_us, samples, relaid, bit_identical, registers, "
    "shared_bytes, local_bytes, code_hash, found_at_s";

inline constexpr std::string_view winner_columns =
    "kind, config, is_original, time_us, time_low_us, time_high_us, original_us, original_low_us, "
    "original_high_us, speedup, speedup_low, speedup_high, bit_identical, conversion_us, moved_bytes, "
    "copy_gb_per_s, plan";

inline constexpr std::string_view code_columns = "source, fill_source, ptx, cubin";

struct RowCounts {
    std::int64_t runs = 0;
    std::int64_t measurements = 0;
    std::int64_t winners = 0;
};

RowCounts count_rows(const sql::Connection& connection);

// These add the row if it is not there.
std::int64_t device_row(const sql::Connection& connection, const Device& device);
std::int64_t subject_row(const sql::Connection& connection, const Subject& subject);

// Newest first: by when they finished, or else began.
std::vector<Run> read_stored_runs(const sql::Connection& connection, const std::string& name);
// The same, after share_keys.
std::vector<Run> read_runs(const sql::Connection& connection, const std::string& name);
// The same, but throws InputError, listing the names that there are, if there is none.
std::vector<Run> runs_named(const sql::Connection& connection, const std::string& name);
std::vector<std::string> read_names(const sql::Connection& connection);

// A run's own, newest first.
std::vector<Measurement> read_measurements(const sql::Connection& connection, RunId run);
// Those of them that are `ok`, fastest first.
std::vector<Measurement> read_fastest(const sql::Connection& connection, RunId run, bool relaid,
                                      std::size_t limit);

// The table of that objective's winners. A reader may meet a file too old to have it.
std::string_view winners_table(Objective objective);
bool has_winners_table(const sql::Connection& connection, Objective objective);

// A plan's source, fill source, PTX and cubin are most of its bytes, so they are read on request.
std::vector<Winner> read_winners(const sql::Connection& connection, RunId run,
                                 Objective objective = Objective::time);
void read_code(const sql::Connection& connection, RunId run, Winner& winner);
void write_winner(const sql::Connection& connection, RunId run, const Winner& winner);
// Gives a run that has a fastest winner and none for energy that of an earlier run, where that still holds.
void inherit_energy_winner(const sql::Connection& connection, RunId run);
// Those of the other runs of its subject and device.
void drop_rival_winners(const sql::Connection& connection, RunId run);

// A reader takes a file of format 1 as it is, without their table.
bool has_explanations(const sql::Connection& connection);
std::optional<Explanation> read_explanation(const sql::Connection& connection, RunId run);

// Keeps its statement prepared, since it runs hundreds of times a second.
class MeasurementWriter {
public:
    explicit MeasurementWriter(const sql::Connection& connection);
    void write(RunId run, const Measurement& measurement);

private:
    sql::Statement insert_;
};

}  // namespace warptune
