#include "db/check.hpp"

#include "tests/db/database_test.hpp"

namespace warptune::testing {
namespace {

using CheckTest = DatabaseTest;

TEST_F(CheckTest, EveryReleasedFormatIsSoundAndStaysAsItIs) {
    for (std::size_t format = 1; format <= 2; format++) {
        std::filesystem::remove(file);
        execute(released_format(format));
        const std::string before = read_bytes(file);
        const Checkup checkup = check_database(file);
        EXPECT_THAT(checkup.problems, ::testing::IsEmpty());
        EXPECT_EQ(checkup.format, format);
        EXPECT_EQ(checkup.rows.measurements, all_statuses.size());
        EXPECT_EQ(read_bytes(file), before);
    }
}

TEST_F(CheckTest, NamesEachKindOfDamage) {
    execute(released_format(2));
    const std::string sound = read_bytes(file);
    const std::vector<std::pair<const char*, const char*>> cases{
        {"UPDATE measurements SET config = '{' WHERE id = 3", "measurements, row 3: "},
        {"UPDATE measurements SET status = 'fine'", "'fine' is none of"},
        {"UPDATE subjects SET sizes = '[]'", "subjects, row 1: "},
        {"UPDATE winners SET plan = replace(plan, 'ceil_div(', '((')", "winners, row 1: "},
        {"UPDATE winners SET plan = '{}'", "has no original"},
        {"UPDATE winners SET ptx = '', cubin = x''", "has no code"},
        {"UPDATE explanations SET explanation = '{\"traffic\": 1}'", "explanations, row 1: "},
        {"DELETE FROM devices", "runs, row 1: refers to a row that 'devices' lacks"},
        {"UPDATE runs SET subject = 1", "so has another run"},
        {"DROP TABLE explanations", "explanations: the column 'run' is missing"},
        {"PRAGMA writable_schema = ON; UPDATE sqlite_master SET sql = replace(sql, 'subject, device', 'seed, "
         "nvrtc')",
         "missing from index runs_by_subject"}};
    for (const auto& [damage, complaint] : cases) {
        scratch.write(file.filename().string(), sound);
        execute(damage);
        EXPECT_THAT(check_database(file).problems, ::testing::Contains(::testing::HasSubstr(complaint)))
            << damage;
    }
}

TEST_F(CheckTest, NoCutAndNoWipedPagePassesForSound) {
    execute(released_format(2));
    const std::string sound = read_bytes(file);
    constexpr std::size_t page_bytes = 4096;
    EXPECT_THAT(check_database(scratch.write("empty.db", "")).problems,
                ::testing::ElementsAre("the file is empty"));
    for (std::size_t at = page_bytes; at < sound.size(); at += page_bytes)
        for (const std::string& damaged : {sound.substr(0, at), sound.substr(0, at + page_bytes / 2),
                                           std::string(sound).replace(at, page_bytes, page_bytes, '\0')}) {
            scratch.write(file.filename().string(), damaged);
            EXPECT_THROW(require_sound(file, check_database(file)), UnusableDatabase)
                << at << " " << damaged.size();
        }
}

}  // namespace
}  // namespace warptune::testing
