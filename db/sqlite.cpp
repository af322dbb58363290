#include "db/sqlite.hpp"

#include <fmt/format.h>
#include <sqlite3.h>

#include <limits>
#include <utility>

#include "core/input_error.hpp"
#include "core/text.hpp"

void warptune::refuse_as_damaged(const std::filesystem::path& file, std::string_view how) {
    throw UnusableDatabase(
        fmt::format("{}: the database is damaged ({}); restore a copy, or move it away and tune again",
                    file.string(), how));
}

namespace warptune::sql {
namespace {

constinit thread_local int lock_patience_ms = 60000;

// Names such as ":memory:" and "a?b.db" stay plain file names.
std::string uri_of(const std::filesystem::path& file) {
    std::string uri = "file://";
    for (const char byte : std::filesystem::absolute(file).string()) {
        const auto code = static_cast<unsigned char>(byte);
        uri += byte == '/' || in_identifier(byte) ? std::string(1, byte) : fmt::format("%{:02X}", code);
    }
    return uri;
}

const char* uri_options(Access access) {
    return access == Access::read_unlocked   ? "?immutable=1"
           : access == Access::read_unmapped ? "?readonly_shm=1"
                                             : "";
}

std::string_view advice(int code) {
    switch (code) {
        case SQLITE_READONLY_ROLLBACK: return "; a write to it was cut short, which tuning again repairs";
        case SQLITE_FULL:
        case SQLITE_IOERR_WRITE:
        case SQLITE_IOERR_FSYNC:
        case SQLITE_IOERR_TRUNCATE:
        case SQLITE_IOERR_SHMSIZE: return "; check that the disk has room. Results stored so far are kept";
        case SQLITE_IOERR_SHMMAP:
            return "; its log's index cannot be mapped into memory. Wait for any tuner that has it open, or "
                   "move it to a local disk";
        case SQLITE_IOERR_LOCK:
        case SQLITE_IOERR_RDLOCK:
        case SQLITE_IOERR_SHMLOCK:
        case SQLITE_IOERR_CHECKRESERVEDLOCK:
            return "; its file system cannot lock it. Move it to a local disk";
        default: break;
    }
    switch (code & 0xFF) {
        case SQLITE_READONLY:
        case SQLITE_CANTOPEN: return "; check the permissions of the file and its folder, or choose another";
        case SQLITE_BUSY: return "; another program is holding it";
        default: return "";
    }
}

}  // namespace

void wait_for_no_lock() {
    lock_patience_ms = 0;
}

bool Error::busy() const {
    return (code_ & 0xFF) == SQLITE_BUSY;
}

Connection::Connection(const std::filesystem::path& file, Access access)
    : Connection(
          file, uri_of(file) + uri_options(access),
          access == Access::write ? SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE : SQLITE_OPEN_READONLY) {}

Connection::Connection(std::filesystem::path file, const std::string& uri, int flags)
    : file_(std::move(file)), handle_(nullptr, sqlite3_close_v2) {
    sqlite3* handle = nullptr;
    const int code = sqlite3_open_v2(uri.c_str(), &handle, flags | SQLITE_OPEN_URI, nullptr);
    handle_.reset(handle);
    check(code);
    sqlite3_extended_result_codes(handle, 1);
    sqlite3_busy_timeout(handle, lock_patience_ms);
}

Connection Connection::in_memory(const std::filesystem::path& shown) {
    return {shown, ":memory:", SQLITE_OPEN_READWRITE};
}

Connection Connection::copy() const {
    Connection copied = in_memory(file_);
    sqlite3_backup* backup = sqlite3_backup_init(copied.handle_.get(), "main", handle_.get(), "main");
    if (!backup) copied.check(SQLITE_ERROR);
    const int code = sqlite3_backup_step(backup, -1);
    sqlite3_backup_finish(backup);
    check(code);
    return copied;
}

void Connection::execute(const std::string& statements) const {
    check(sqlite3_exec(handle_.get(), statements.c_str(), nullptr, nullptr, nullptr));
}

std::int64_t Connection::last_row() const {
    return sqlite3_last_insert_rowid(handle_.get());
}

int Connection::changed_rows() const {
    return sqlite3_changes(handle_.get());
}

std::string Connection::first_bytes(int count) const {
    sqlite3_file* stream = nullptr;
    check(sqlite3_file_control(handle_.get(), "main", SQLITE_FCNTL_FILE_POINTER, &stream));
    sqlite3_int64 size_bytes = 0;
    check(stream->pMethods->xFileSize(stream, &size_bytes));
    if (size_bytes < count) count = static_cast<int>(size_bytes);
    std::string bytes(static_cast<std::size_t>(count), '\0');
    if (count > 0) check(stream->pMethods->xRead(stream, bytes.data(), count, 0));
    return bytes;
}

void Connection::check(int code) const {
    if (code == SQLITE_OK || code == SQLITE_ROW || code == SQLITE_DONE) return;
    const bool described = handle_ && (sqlite3_errcode(handle_.get()) & 0xFF) == (code & 0xFF);
    const char* what = described ? sqlite3_errmsg(handle_.get()) : sqlite3_errstr(code);
    if ((code & 0xFF) == SQLITE_CORRUPT) refuse_as_damaged(what);
    if (code == SQLITE_NOTADB)
        throw UnusableDatabase(
            fmt::format("{}: not a warptune database; choose another file", file_.string()));
    throw Error(fmt::format("{}: {}{}", file_.string(), what, advice(code)), code);
}

Statement::Statement(const Connection& connection, std::string_view text)
    : connection_(&connection), handle_(nullptr, sqlite3_finalize) {
    sqlite3_stmt* handle = nullptr;
    connection.check(sqlite3_prepare_v2(connection.handle_.get(), text.data(), static_cast<int>(text.size()),
                                        &handle, nullptr));
    handle_.reset(handle);
}

int Statement::columns() const {
    return sqlite3_column_count(handle_.get());
}

bool Statement::step() {
    column_ = 0;
    const int code = sqlite3_step(handle_.get());
    connection_->check(code);
    return code == SQLITE_ROW;
}

Statement& Statement::row() {
    if (!step()) connection_->refuse_as_damaged("a row is missing");
    return *this;
}

std::int64_t Statement::integer() {
    return sqlite3_column_int64(handle_.get(), column_++);
}

std::optional<double> Statement::optional_real() {
    const int column = column_++;
    if (sqlite3_column_type(handle_.get(), column) == SQLITE_NULL) return std::nullopt;
    return sqlite3_column_double(handle_.get(), column);
}

double Statement::real() {
    return optional_real().value_or(std::numeric_limits<double>::quiet_NaN());
}

std::string Statement::text() {
    const int column = column_++;
    const auto* bytes = static_cast<const char*>(sqlite3_column_blob(handle_.get(), column));
    if (!bytes) return {};
    return {bytes, static_cast<std::size_t>(sqlite3_column_bytes(handle_.get(), column))};
}

void Statement::reset() {
    sqlite3_reset(handle_.get());
}

void Statement::bind_integer(std::int64_t value) {
    connection_->check(sqlite3_bind_int64(handle_.get(), ++bound_, value));
}

void Statement::bind(std::optional<double> value) {
    connection_->check(value ? sqlite3_bind_double(handle_.get(), ++bound_, *value)
                             : sqlite3_bind_null(handle_.get(), ++bound_));
}

// A null pointer would bind NULL, not an empty value.
void Statement::bind(std::string_view value) {
    connection_->check(sqlite3_bind_text64(handle_.get(), ++bound_, value.empty() ? "" : value.data(),
                                           value.size(), SQLITE_TRANSIENT, SQLITE_UTF8));
}

void Statement::bind(Blob value) {
    connection_->check(sqlite3_bind_blob64(handle_.get(), ++bound_,
                                           value.bytes.empty() ? "" : value.bytes.data(), value.bytes.size(),
                                           SQLITE_TRANSIENT));
}

void Statement::bind(const Statement& row) {
    for (int column = 0; column < row.columns(); column++)
        connection_->check(
            sqlite3_bind_value(handle_.get(), ++bound_, sqlite3_column_value(row.handle_.get(), column)));
}

Transaction::Transaction(const Connection& connection) : open_(&connection) {
    connection.execute("BEGIN IMMEDIATE");
}

Transaction::~Transaction() {
    try {
        if (open_) open_->execute("ROLLBACK");
    } catch (const std::exception&) {
        // After a full disk or an I/O error, SQLite has rolled back already.
        return;
    }
}

void Transaction::commit() {
    open_->execute("COMMIT");
    open_ = nullptr;
}

}  // namespace warptune::sql
