// Opens the database for tuners and for readers.
//
// While a tuner has the file open it has a write-ahead log, so that commits are cheap and readers never
// wait. The last tuner to close folds the log back in, which leaves one file that can be copied to a board
// and read in a read-only folder. Where the log's index cannot be shared memory, there is no log.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>

#include "db/schema.hpp"

namespace warptune {

// Calls `read` on one consistent state of the file, and creates and changes nothing. The state is in the
// current format, but for steps that only add. May call it again if the file changed meanwhile. A missing,
// foreign or newer file is an InputError.
void read_database(const std::filesystem::path& file, const std::function<void(const sql::Connection&)>& read,
                   Migrations steps = migrations());

class WritableDatabase {
public:
    // Creates or migrates the file. One that is foreign, damaged or newer is an InputError, and is untouched.
    explicit WritableDatabase(const std::filesystem::path& file, Migrations steps = migrations());
    WritableDatabase(const WritableDatabase&) = delete;
    WritableDatabase& operator=(const WritableDatabase&) = delete;
    ~WritableDatabase();

    const sql::Connection& connection() const { return *connection_; }

    // Until this closes, readers and tuners wait. Throws if someone else has the file open.
    void keep_others_out() const;

private:
    void close() noexcept;

    std::optional<sql::Connection> connection_;
};

}  // namespace warptune
