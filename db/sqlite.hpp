// Owning wrappers for SQLite's connections, statements and transactions.
#pragma once

#include <concepts>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>

#include "core/input_error.hpp"

struct sqlite3;
struct sqlite3_stmt;

namespace warptune {

// The file is missing, damaged, foreign or newer.
class UnusableDatabase : public InputError {
public:
    using InputError::InputError;
};

[[noreturn]] void refuse_as_damaged(const std::filesystem::path& file, std::string_view how);

}  // namespace warptune

namespace warptune::sql {

// The message names the file. A file that is damaged, or is no database, gives UnusableDatabase instead.
class Error : public std::runtime_error {
public:
    Error(const std::string& message, int code) : std::runtime_error(message), code_(code) {}
    int code() const { return code_; }  // SQLite's extended result code
    bool busy() const;

private:
    int code_;
};

struct Blob {
    std::string_view bytes;
};

enum class Access {
    read,
    read_unlocked,  // takes no lock and makes no side file: for a file that nobody is writing
    read_unmapped,  // keeps the log's index in its own memory: for a log that nobody is writing
    write,          // creates the file if need be
};

class Connection {
public:
    Connection(const std::filesystem::path& file, Access access);

    // An empty database, whose errors name that file.
    static Connection in_memory(const std::filesystem::path& shown);
    // A copy in memory, which can be changed.
    Connection copy() const;

    void execute(const std::string& statements) const;
    std::int64_t last_row() const;
    int changed_rows() const;  // by the last statement that wrote

    // The file's first bytes, fewer if it is shorter. Closing a descriptor of our own would drop every
    // lock that this process has on the file, so this reads through SQLite's.
    std::string first_bytes(int count) const;

    const std::filesystem::path& file() const { return file_; }
    [[noreturn]] void refuse_as_damaged(std::string_view how) const {
        warptune::refuse_as_damaged(file_, how);
    }

private:
    friend class Statement;
    Connection(std::filesystem::path file, const std::string& uri, int flags);
    void check(int code) const;

    std::filesystem::path file_;
    std::unique_ptr<sqlite3, int (*)(sqlite3*)> handle_;
};

// Must not outlive its connection, nor see it moved.
class Statement {
public:
    Statement(const Connection& connection, std::string_view text);

    // Starts the statement afresh, with these values for its parameters. Another statement stands for all the
    // columns of the row that it is at.
    template <class... Values>
    Statement& with(const Values&... values) {
        reset();
        bound_ = 0;
        (bind(values), ...);
        return *this;
    }

    int columns() const;

    // Moves to the next row, if there is one.
    bool step();
    // Moves to a row that must be there.
    Statement& row();

    // Each of these reads the row's next column.
    std::int64_t integer();
    int small_integer() { return static_cast<int>(integer()); }
    std::optional<double> optional_real();
    double real();  // SQLite stores NaN as NULL, so NULL reads as NaN
    std::string text();

private:
    void reset();
    void bind(std::integral auto value) { bind_integer(static_cast<std::int64_t>(value)); }
    void bind_integer(std::int64_t value);
    void bind(std::optional<double> value);
    void bind(std::string_view value);
    void bind(Blob value);
    void bind(const Statement& row);

    const Connection* connection_;
    std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> handle_;
    int bound_ = 0;
    int column_ = 0;
};

// Takes the write lock at once, since a reader that asks for it later is refused without waiting.
// Rolls back unless committed.
class Transaction {
public:
    explicit Transaction(const Connection& connection);
    Transaction(const Transaction&) = delete;
    Transaction& operator=(const Transaction&) = delete;
    ~Transaction();

    void commit();

private:
    const Connection* open_;
};

// From now on, this thread's new connections fail at once where the file is locked.
void wait_for_no_lock();

}  // namespace warptune::sql
