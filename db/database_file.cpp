#include "db/database_file.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sqlite3.h>
#include <sys/mman.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <random>
#include <thread>

#include "core/input_error.hpp"

namespace warptune {
namespace {

namespace fs = std::filesystem;

// Checking every page takes about a tenth of a second at this size.
constexpr std::uintmax_t largest_checked_bytes = 32 << 20;

// Random, so that two processes that got in each other's way do not meet again.
void pause_briefly() {
    std::this_thread::sleep_for(std::chrono::microseconds(500 + std::random_device()() % 8000));
}

// The log's index is shared memory, which two machines do not share.
bool on_network_file_system(const fs::path& file) {
    // NFS, SMB, CIFS, SMB2, Lustre, GPFS, Ceph and BeeGFS
    constexpr std::array<std::uint32_t, 8> kinds{0x6969,     0x517B,     0xFF534D42, 0xFE534D42,
                                                 0x0BD00BD0, 0x47504653, 0x00C36400, 0x19830326};
    struct statfs facts {};
    return statfs(file.c_str(), &facts) == 0 &&
           std::count(kinds.begin(), kinds.end(), static_cast<std::uint32_t>(facts.f_type)) > 0;
}

// The folders that a virtual machine shares with its host (9p, virtiofs, vboxsf) often refuse. SQLite finds
// that out only after marking the file as having a log, and nobody there can then open it the usual way.
bool can_map_beside(const fs::path& file) {
    const std::string trial = fs::weakly_canonical(file).string() + "-shm-trial";
    const int descriptor = open(trial.c_str(), O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0666);
    // Then it is no matter of mapping, and SQLite says what is wrong, if anything is.
    if (descriptor < 0) return true;
    void* const page = mmap(nullptr, 1, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
    if (page != MAP_FAILED) munmap(page, 1);
    close(descriptor);
    unlink(trial.c_str());
    return page != MAP_FAILED;
}

bool is_marked_for_log(const sql::Connection& connection) {
    constexpr std::size_t read_version = 19;
    const std::string header = connection.first_bytes(read_version + 1);
    return header.size() > read_version && header[read_version] == 2;
}

// True of a copy made while a tuner ran. Opening that the usual way would create the log's files.
bool lacks_its_log(const sql::Connection& connection) {
    return is_marked_for_log(connection) && !fs::exists(fs::canonical(connection.file()).string() + "-wal");
}

void read_snapshot(const fs::path& file, const std::function<void(const sql::Connection&)>& read) {
    std::error_code error;
    if (!fs::is_regular_file(file, error))
        throw UnusableDatabase(fmt::format("{}: {}", file.string(),
                                           fs::exists(file, error)
                                               ? "not a file; name a database"
                                               : "no such database; 'warptune tune' makes one"));
    sql::Access access = sql::Access::read;
    // The pause comes after the connection has closed, or readers would keep each other's index in use.
    for (int attempts_left = 100;; attempts_left--, pause_briefly()) {
        const auto written_at = fs::last_write_time(file);
        sql::Connection connection(file, access);
        const bool unlocked = lacks_its_log(connection);
        if (unlocked) connection = sql::Connection(file, sql::Access::read_unlocked);
        const auto again = [&] { return attempts_left > 0 && fs::last_write_time(file) != written_at; };
        try {
            connection.execute("BEGIN");
            read(connection);
            if (!unlocked || !again()) return;
        } catch (const sql::Error& failure) {
            // Reading without the map works once nobody else is trying to make one.
            if (failure.code() == SQLITE_IOERR_SHMMAP && attempts_left > 0)
                access = sql::Access::read_unmapped;
            else if (!again())
                throw;
        } catch (const std::runtime_error&) {
            // A tuner that starts or ends can take the log's files from under a reader.
            if (!again()) throw;
        }
    }
}

// On a read-only connection, since even closing a writable one can change another program's file.
void refuse_unless_usable(const fs::path& file, Migrations steps) {
    try {
        read_snapshot(file, [&](const sql::Connection& connection) {
            known_format(connection, steps);
            if (fs::file_size(file) > largest_checked_bytes) return;
            if (sql::Statement(connection, "PRAGMA quick_check(1)").row().text() != "ok")
                connection.refuse_as_damaged("it fails SQLite's check");
        });
    } catch (const sql::Error& error) {
        // A write that was cut short is rolled back by the next writer, which is us.
        if (error.code() != SQLITE_READONLY_ROLLBACK) throw;
    }
}

std::string journal_mode(const sql::Connection& connection) {
    // The mode is only learnt, and the lock that keeps it only taken, by reading.
    connection.execute("SELECT count(*) FROM sqlite_master");
    return sql::Statement(connection, "PRAGMA journal_mode").row().text();
}

// Both changes of mode rewrite one page. Going by way of MEMORY writes no rollback journal, which a
// kill could leave behind and which a reader cannot replay.
void start_log(const sql::Connection& connection) {
    for (int attempt = 0; attempt < 200; attempt++) {
        try {
            if (journal_mode(connection) == "wal") {
                // A power cut can then lose the last commits, but not damage the file.
                connection.execute("PRAGMA synchronous = NORMAL; PRAGMA wal_autocheckpoint = 4000");
                return;
            }
            connection.execute("PRAGMA journal_mode = MEMORY");
            if (sql::Statement(connection, "PRAGMA journal_mode = WAL").row().text() != "wal") break;
        } catch (const sql::Error& error) {
            // A change of mode does not wait for locks.
            if (!error.busy()) throw;
            pause_briefly();
        }
    }
    connection.execute("PRAGMA journal_mode = DELETE");
}

// False if someone else has the file open. The log then stays, but the file gets a copy of what is in it.
bool end_log(const sql::Connection& connection) {
    try {
        if (journal_mode(connection) == "wal")
            connection.execute("PRAGMA wal_checkpoint(PASSIVE); PRAGMA journal_mode = MEMORY");
        return true;
    } catch (const sql::Error& error) {
        if (!error.busy()) throw;
        return false;
    }
}

// Ends a log whose index cannot be mapped. Under an exclusive lock, SQLite keeps the index in its own memory.
void end_unmapped_log(const fs::path& file) {
    for (int attempts_left = 200;; attempts_left--) {
        try {
            const sql::Connection connection(file, sql::Access::write);
            if (!is_marked_for_log(connection)) return;
            // This mode gives up no lock, so two tuners that waited in it would wait for each other.
            connection.execute(
                "PRAGMA busy_timeout = 0; PRAGMA locking_mode = EXCLUSIVE; PRAGMA journal_mode = MEMORY");
            fs::remove(fs::canonical(file).string() + "-shm");
            return;
        } catch (const sql::Error& error) {
            if (!error.busy() || attempts_left == 0) throw;
            pause_briefly();
        }
    }
}

}  // namespace

void read_database(const fs::path& file, const std::function<void(const sql::Connection&)>& read,
                   Migrations steps) {
    read_snapshot(file, [&](const sql::Connection& connection) {
        if (readable_format(connection, steps) >= oldest_compatible_format(steps)) return read(connection);
        const sql::Connection copy = connection.copy();
        migrate(copy, steps);
        read(copy);
    });
}

WritableDatabase::WritableDatabase(const fs::path& file, Migrations steps) {
    std::error_code error;
    if (fs::exists(file, error))
        refuse_unless_usable(file, steps);
    else if (file.empty() || !fs::is_directory(fs::absolute(file).parent_path(), error))
        throw UnusableDatabase(
            fmt::format("{}: cannot make a database there: no such folder", file.string()));
    const bool can_map = can_map_beside(file);
    if (!can_map) end_unmapped_log(file);
    connection_.emplace(file, sql::Access::write);
    try {
        if (can_map && !on_network_file_system(file)) start_log(*connection_);
        connection_->execute("PRAGMA foreign_keys = ON");
        migrate(*connection_, steps);
    } catch (...) {
        close();
        throw;
    }
}

WritableDatabase::~WritableDatabase() {
    close();
}

// A tuner holds a shared lock for as long as it has the log open, and a reader for a moment.
void WritableDatabase::keep_others_out() const {
    try {
        connection_->execute(
            "PRAGMA busy_timeout = 1000; PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE; COMMIT");
    } catch (const sql::Error& error) {
        if (!error.busy()) throw;
        throw sql::Error(
            fmt::format("{}: a tuner or another program has it open; try again when that has ended",
                        connection_->file().string()),
            error.code());
    }
}

void WritableDatabase::close() noexcept {
    try {
        const fs::path file = connection_->file();
        for (int attempt = 0; attempt < 10 && !end_log(*connection_); attempt++) {
            // Closed while waiting, or two tuners that end together would hold each other up.
            connection_.reset();
            pause_briefly();
            connection_.emplace(file, sql::Access::write);
        }
    } catch (const std::exception&) {
        // Everything is committed. The log stays, and the next tuner folds it in.
        return;
    }
}

}  // namespace warptune
