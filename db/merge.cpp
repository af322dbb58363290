#include "db/merge.hpp"

#include <fmt/format.h>

#include "db/check.hpp"
#include "db/database_file.hpp"
#include "db/rows.hpp"

namespace warptune {
namespace {

// Copies the rows that belong to a run, cell for cell, from one database to the same table of another.
class RowCopier {
public:
    RowCopier(const sql::Connection& source, const sql::Connection& target, std::string_view table,
              std::string_view columns)
        : rows_(source, fmt::format("SELECT {} FROM {} WHERE run = ? ORDER BY rowid", columns, table)),
          insert_(target, fmt::format("INSERT OR IGNORE INTO {} (run, {}) VALUES (?{})", table, columns,
                                      placeholders(rows_.columns()))),
          target_(target) {}

    // The rows that the target lacked.
    std::int64_t copy(RunId from, RunId to) {
        std::int64_t added = 0;
        for (rows_.with(from.value); rows_.step(); added += target_.changed_rows())
            insert_.with(to.value, rows_).step();
        return added;
    }

private:
    static std::string placeholders(int count) {
        std::string text;
        for (int k = 0; k < count; k++) text += ",?";
        return text;
    }

    sql::Statement rows_;
    sql::Statement insert_;
    const sql::Connection& target_;
};

// Two copies of a run differ only in how far it had got, or in what was pruned, so each gains from the other.
class SourceMerger {
public:
    SourceMerger(const sql::Connection& source, const sql::Connection& target, Merged& merged)
        : source_(source),
          target_(target),
          merged_(merged),
          measurements_(source, target, "measurements", measurement_columns),
          winners_(source, target, "winners", fmt::format("{}, {}", winner_columns, code_columns)) {
        if (has_explanations(source)) explanations_.emplace(source, target, "explanations", "explanation");
        if (has_winners_table(source, Objective::energy))
            energy_winners_.emplace(source, target, "energy_winners",
                                    fmt::format("{}, {}", winner_columns, code_columns));
    }

    void take(const Run& run) {
        const auto [id, is_new] = place(run);
        const bool has_ended = take_ending(run.id, id);
        const std::int64_t overruled = is_new ? 0 : drop_overruled(run.id, id);
        const std::int64_t copied = measurements_.copy(run.id, id);
        const bool explained = explanations_ && explanations_->copy(run.id, id) > 0;
        const bool has_won = run.has_winners && take_winners(run.id, id);
        merged_.measurements_added += copied - overruled;
        merged_.runs_added += is_new;
        merged_.runs_updated += !is_new && (has_ended || copied > 0 || explained || has_won);
    }

private:
    // The run's row in the target, and whether it is new.
    std::pair<RunId, bool> place(const Run& run) {
        const std::int64_t subject = subject_row(target_, run.subject);
        const std::int64_t device = device_row(target_, run.device);
        sql::Statement facts(source_, fmt::format("SELECT {} FROM runs WHERE id = ?", run_columns));
        sql::Statement(target_, fmt::format("INSERT OR IGNORE INTO runs (subject, device, {}) "
                                            "VALUES (?,?,?,?,?,?,?,?,?,?,?)",
                                            run_columns))
            .with(subject, device, facts.with(run.id.value).row())
            .step();
        const bool is_new = target_.changed_rows() > 0;
        const std::string uid = facts.text();
        sql::Statement find(target_, "SELECT id FROM runs WHERE (uid, subject, device) = (?,?,?)");
        if (!find.with(uid, subject, device).step())
            throw InputError(
                fmt::format("{}: its run {} of '{}' is known with another subject or device, "
                            "so one of the files has been edited; nothing was merged",
                            source_.file().string(), uid, run.subject.name));
        return {{find.integer()}, is_new};
    }

    bool take_ending(RunId from, RunId to) {
        sql::Statement ending(
            source_, "SELECT finished_at_ms, elapsed_s FROM runs WHERE id = ? AND finished_at_ms > 0");
        if (!ending.with(from.value).step()) return false;
        sql::Statement(
            target_,
            "UPDATE runs SET finished_at_ms = ?, elapsed_s = ? WHERE id = ? AND finished_at_ms IS NULL")
            .with(ending, to.value)
            .step();
        return target_.changed_rows() > 0;
    }

    // The finals can turn a run's own `ok` into a failure, and nothing turns it back.
    std::int64_t drop_overruled(RunId from, RunId to) {
        sql::Statement failed(source_, "SELECT config FROM measurements WHERE run = ? AND status != 'ok'");
        sql::Statement drop(target_,
                            "DELETE FROM measurements WHERE run = ? AND config = ? AND status = 'ok'");
        std::int64_t dropped = 0;
        for (failed.with(from.value); failed.step(); dropped += target_.changed_rows())
            drop.with(to.value, failed).step();
        return dropped;
    }

    // False if they are there already, or a later run's are. The uid settles a tie, as in read_runs.
    bool take_winners(RunId from, RunId to) {
        sql::Statement last(
            target_,
            "SELECT peer.id FROM runs AS this JOIN runs AS peer USING (subject, device) "
            "WHERE this.id = ? AND (peer.id = this.id OR peer.id IN (SELECT run FROM winners)) "
            "ORDER BY peer.finished_at_ms DESC, peer.uid LIMIT 1");
        if (last.with(to.value).row().integer() != to.value) return false;
        drop_rival_winners(target_, to);
        const bool has_fastest = winners_.copy(from, to) > 0;
        return (energy_winners_ && energy_winners_->copy(from, to) > 0) || has_fastest;
    }

    const sql::Connection& source_;
    const sql::Connection& target_;
    Merged& merged_;
    RowCopier measurements_;
    RowCopier winners_;
    std::optional<RowCopier> energy_winners_;
    std::optional<RowCopier> explanations_;
};

void merge_source(const std::filesystem::path& file, const sql::Connection& target, Merged& merged) {
    const Merged before = merged;
    target.execute("SAVEPOINT source");
    read_database(file, [&](const sql::Connection& source) {
        // This is called again if the source changed while it was read.
        target.execute("ROLLBACK TO source");
        merged = before;
        SourceMerger merger(source, target, merged);
        for (const std::string& name : read_names(source))
            for (const Run& run : read_stored_runs(source, name)) merger.take(run);
    });
    target.execute("RELEASE source");
}

}  // namespace

Merged merge_databases(const std::filesystem::path& target, std::vector<std::filesystem::path> sources) {
    // Before the target is opened, so that a wrong name neither creates nor migrates it.
    for (const std::filesystem::path& source : sources) require_sound(source, check_database(source));
    std::erase_if(sources, [&](const std::filesystem::path& source) {
        std::error_code missing;
        return std::filesystem::equivalent(source, target, missing);
    });
    Merged merged;
    if (sources.empty()) return merged;
    const WritableDatabase database(target);
    sql::Transaction transaction(database.connection());
    for (const std::filesystem::path& source : sources) merge_source(source, database.connection(), merged);
    transaction.commit();
    return merged;
}

}  // namespace warptune
