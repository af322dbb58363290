#include "db/store.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <tuple>

#include "core/sizes.hpp"
#include "db/database_file.hpp"
#include "db/json.hpp"
#include "db/known.hpp"
#include "db/origin.hpp"
#include "db/rows.hpp"
#include "db/source_text.hpp"
#include "db/stored_paths.hpp"

namespace warptune {
namespace {

// Later than every stamp in the file, so that "latest" is right on a board whose clock resets at boot.
std::int64_t next_time_stamp_ms(const sql::Connection& connection) {
    sql::Statement last(connection, "SELECT max(coalesce(finished_at_ms, started_at_ms)) FROM runs");
    return std::max(time_stamp_now_ms(), last.row().integer() + 1);
}

// The other real runs, the most like this one first.
std::vector<Run> related_runs(const Run& self, std::vector<Run> runs) {
    std::erase_if(runs, [&](const Run& run) {
        return run.device.replayed || (same_subject(run, self) && run.toolchain == self.toolchain);
    });
    const auto remoteness = [&](const Run& run) {
        const Subject& subject = run.subject;
        return std::tuple(device_distance(run.device, self.device), subject.input != self.subject.input,
                          size_distance(subject.sizes, self.subject.sizes).value_or(1e9),
                          subject.cache != self.subject.cache, !run.has_winners);
    };
    std::stable_sort(runs.begin(), runs.end(),
                     [&](const Run& a, const Run& b) { return remoteness(a) < remoteness(b); });
    return runs;
}

// The winners, then the fastest others. Those that are re-laid and those that are not take turns, since
// the re-laid ones could fill the list.
std::vector<Scope> best_configs(const sql::Connection& connection, const Run& run,
                                const std::vector<Run>& runs, std::size_t limit) {
    std::vector<Scope> configs;
    for (Winner& winner : read_winners(connection, run.id))
        if (!winner.is_original) configs.push_back(std::move(winner.config));
    const std::array fastest{fastest_known(connection, run, runs, false, limit),
                             fastest_known(connection, run, runs, true, limit)};
    for (std::size_t rank = 0; rank < std::max(fastest[0].size(), fastest[1].size()); rank++)
        for (const std::vector<Measurement>& list : fastest)
            if (rank < list.size()) configs.push_back(list[rank].config);
    return configs;
}

}  // namespace

std::int64_t time_stamp_now_ms() {
    const auto now = std::chrono::system_clock::now().time_since_epoch();
    return std::chrono::duration_cast<std::chrono::milliseconds>(now).count();
}

struct Store::Open {
    explicit Open(const std::filesystem::path& file) : database(file), measurements(database.connection()) {}

    WritableDatabase database;
    MeasurementWriter measurements;
};

Store::Store(const std::filesystem::path& file) : open_(std::make_unique<Open>(file)) {}
Store::Store(Store&&) noexcept = default;
Store& Store::operator=(Store&&) noexcept = default;
Store::~Store() = default;

RunId Store::begin_run(const RunInfo& info) {
    const sql::Connection& connection = open_->database.connection();
    sql::Transaction transaction(connection);
    // SQLite would use a pruned run's number again, and a tuner still working on that run would then add its
    // times to this one. Numbers that follow the clock are not used twice.
    const std::int64_t started_at_ms = next_time_stamp_ms(connection);
    sql::Statement(connection, fmt::format("INSERT INTO runs (id, subject, device, {}) "
                                           "VALUES (max(?, (SELECT coalesce(max(id), 0) + 1 FROM runs)),?,?,"
                                           "lower(hex(randomblob(16))),?,?,?,?,?,?,?,?)",
                                           run_columns))
        .with(started_at_ms, subject_row(connection, info.subject), device_row(connection, info.device),
              info.toolchain.driver, info.toolchain.nvrtc, info.toolchain.power_mode,
              StoredPaths::into(connection.file()).path(info.subject.path), info.strategy, info.seed,
              run_version(info.subject.text), started_at_ms)
        .step();
    const RunId run{connection.last_row()};
    transaction.commit();
    return run;
}

void Store::add(RunId run, const Measurement& measurement) {
    open_->measurements.write(run, measurement);
}

void Store::note_origin(RunId run, const Origin& origin) {
    write_origin(open_->database.connection(), run, origin);
}

void Store::explain(RunId run, const Explanation& explanation) {
    Explanation stored = explanation;
    StoredPaths::into(open_->database.connection().file()).change(stored);
    sql::Statement(open_->database.connection(),
                   "INSERT OR REPLACE INTO explanations (run, explanation) VALUES (?,?)")
        .with(run.value, json_text(stored))
        .step();
}

void Store::finish_run(RunId run, const std::vector<Winner>& winners, double elapsed_s) {
    const sql::Connection& connection = open_->database.connection();
    sql::Transaction transaction(connection);
    sql::Statement(connection, "UPDATE runs SET finished_at_ms = ?, elapsed_s = ? WHERE id = ?")
        .with(next_time_stamp_ms(connection), elapsed_s, run.value)
        .step();
    for (const Winner& winner : winners) write_winner(connection, run, winner);
    inherit_energy_winner(connection, run);
    if (!winners.empty()) drop_rival_winners(connection, run);
    transaction.commit();
}

std::vector<Measurement> Store::known(RunId run) const {
    return read_known(open_->database.connection(), run);
}

std::vector<Scope> Store::hints(RunId run, std::size_t limit) const {
    const sql::Connection& connection = open_->database.connection();
    std::vector<std::vector<Scope>> lists;
    std::vector<Run> taken;
    const auto [self, runs] = read_run_among_others(connection, run);
    for (Run& other : related_runs(self, runs)) {
        if (lists.size() >= limit) break;
        if (std::any_of(taken.begin(), taken.end(),
                        [&](const Run& each) { return same_subject(each, other); }))
            continue;
        if (auto configs = best_configs(connection, other, runs, limit); !configs.empty()) {
            if (other.subject.source_hash == self.subject.source_hash)
                for (Scope& config : configs)
                    config = move_knobs(config, other.subject.text, self.subject.text).value_or(config);
            lists.push_back(std::move(configs));
            taken.push_back(std::move(other));
        }
    }
    // Every subject's best comes before any subject's second best.
    std::vector<Scope> hints;
    for (std::size_t rank = 0; !lists.empty(); rank++) {
        std::erase_if(lists, [&](const std::vector<Scope>& list) { return rank >= list.size(); });
        for (const std::vector<Scope>& list : lists)
            if (hints.size() < limit && std::find(hints.begin(), hints.end(), list[rank]) == hints.end())
                hints.push_back(list[rank]);
    }
    return hints;
}

}  // namespace warptune
