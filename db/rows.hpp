// Reads and writes the tables' rows as records. The store and the catalog share these.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "db/explanation.hpp"
#include "db/records.hpp"
#include "db/sqlite.hpp"

namespace warptune {

// Newest first: by when they finished, or else began.
std::vector<Run> read_runs(const sql::Connection& connection, const std::string& name);
std::vector<std::string> read_names(const sql::Connection& connection);

// From every run of this one's subject, device and toolchain, as Store::known describes.
std::vector<Measurement> read_known(const sql::Connection& connection, RunId run);
std::vector<Measurement> read_fastest(const sql::Connection& connection, RunId run, bool relaid,
                                      std::size_t limit);
std::int64_t count_known(const sql::Connection& connection, RunId run);

// A plan's source, fill source, PTX and cubin are most of its bytes, so they are read on request.
std::vector<Winner> read_winners(const sql::Connection& connection, RunId run);
void read_code(const sql::Connection& connection, RunId run, Winner& winner);
void write_winner(const sql::Connection& connection, RunId run, const Winner& winner);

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
