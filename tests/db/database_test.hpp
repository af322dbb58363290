// The fixture of the tests that work on one database file, and child processes to share it with.
#pragma once

#include <gmock/gmock.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <set>

#include "db/database_file.hpp"
#include "db/rows.hpp"
#include "tests/db/samples.hpp"
#include "tests/support/scratch.hpp"

namespace warptune::testing {

// A database of that format, as SQL.
inline std::string released_format(std::size_t number) {
    return read_bytes(project_file("tests/db/format_" + std::to_string(number) + ".sql"));
}

inline Explanation sample_explanation() {
    return {.traffic = {{"image", false, 65536, 32, 0.125, -8192}, {"image", true, 1, 1, 1}},
            .registers = 24,
            .local_bytes = 16,
            .occupancy = 0.5,
            .waves = 7.75,
            .findings = {{"uncoalesced", "image", "neighbouring threads are 8192 bytes apart"}}};
}

// Every cell but the row numbers, so that two files with the same results give the same lines.
inline std::multiset<std::string> stored_lines(const std::filesystem::path& file) {
    const sql::Connection connection(file, sql::Access::read);
    const std::vector<std::string> queries{
        "SELECT name, arch, multiprocessors, replayed, memory_bytes, l2_bytes FROM devices",
        "SELECT name, sizes, input, cache, source_hash, call_hash FROM subjects",
        "SELECT " + std::string(run_columns) +
            ", finished_at_ms, elapsed_s, devices.name, subjects.name, sizes, "
            "source_hash FROM runs JOIN devices ON device = devices.id JOIN subjects ON subject = "
            "subjects.id",
        "SELECT uid, " + std::string(measurement_columns) + " FROM measurements JOIN runs ON run = runs.id",
        "SELECT uid, " + std::string(winner_columns) +
            ", source, fill_source, ptx, quote(cubin) "
            "FROM winners JOIN runs ON run = runs.id",
        "SELECT uid, " + std::string(winner_columns) + ", ptx FROM energy_winners JOIN runs ON run = runs.id",
        "SELECT uid, explanation FROM explanations JOIN runs ON run = runs.id"};
    std::multiset<std::string> lines;
    for (const std::string& query : queries)
        for (sql::Statement rows(connection, query); rows.step();) {
            std::string line;
            for (int k = 0; k < rows.columns(); k++) line += rows.text() + "|";
            lines.insert(line);
        }
    return lines;
}

template <class Work>
pid_t in_child(Work work) {
    const pid_t child = fork();
    if (child != 0) return child;
    try {
        work();
        _exit(0);
    } catch (const std::exception& error) {
        std::fprintf(stderr, "%s\n", error.what());
        _exit(1);
    }
}

inline bool succeeded(pid_t child) {
    int status = 1;
    return waitpid(child, &status, 0) == child && status == 0;
}

class DatabaseTest : public ::testing::Test {
protected:
    std::ptrdiff_t files() const {
        return std::distance(std::filesystem::directory_iterator(scratch.folder()), {});
    }
    void execute(const std::string& statements) const {
        sql::Connection(file, sql::Access::write).execute(statements);
    }
    // As a reader, so that a killed tuner's log is left for the next one to recover.
    std::string integrity() const {
        std::string verdict;
        read_database(file, [&](const sql::Connection& connection) {
            verdict = sql::Statement(connection, "PRAGMA integrity_check").row().text();
        });
        return verdict;
    }

    void expect_refused(const char* why) const {
        const auto refusal = ::testing::ThrowsMessage<InputError>(::testing::HasSubstr(why));
        const std::string before = read_bytes(file);
        EXPECT_THAT([&] { Store{file}; }, refusal);
        EXPECT_THAT([&] { Catalog(file).find({"gather"}); }, refusal);
        EXPECT_EQ(read_bytes(file), before);
        EXPECT_EQ(files(), 1);
    }

    // Whether the work throws nothing, done by someone who may write neither the file nor its folder.
    template <class Work>
    bool succeeds_read_only(Work work) const {
        namespace fs = std::filesystem;
        fs::permissions(file, fs::perms(0444));
        fs::permissions(scratch.folder(), fs::perms(0555));
        const bool result = succeeded(in_child([&] {
            // Root is not bound by permissions.
            if (getuid() == 0 && setuid(65534) != 0) throw std::runtime_error("cannot stop being root");
            work();
        }));
        fs::permissions(scratch.folder(), fs::perms::owner_all);
        fs::permissions(file, fs::perms(0644));
        return result;
    }

    Scratch scratch;
    std::filesystem::path file = scratch / "a b?#%.db";
};

}  // namespace warptune::testing
