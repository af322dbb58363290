#include <gmock/gmock.h>
#include <sys/wait.h>
#include <unistd.h>

#include <random>

#include "core/input_error.hpp"
#include "db/detail_text.hpp"
#include "tests/db/database_test.hpp"

namespace warptune::testing {
namespace {

namespace fs = std::filesystem;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

class StoreTest : public DatabaseTest {};

std::vector<std::int64_t> items_of(const std::vector<Scope>& configs) {
    std::vector<std::int64_t> items;
    items.reserve(configs.size());
    for (const Scope& config : configs) items.push_back(config.at("ITEMS").as_int());
    return items;
}

TEST_F(StoreTest, AMeasurementsStateIsStoredInTheWordsOfEarlierReleases) {
    Store store(file);
    const RunId run = store.begin_run(sample_run());
    store.add(run, {.config = {{"ITEMS", 1}}, .other_gpu = "GPU 1"});
    store.add(run,
              {.config = {{"ITEMS", 2}}, .status = Status::fault, .detail = "lost", .is_transient = true});
    store.add(run, {.config = {{"ITEMS", 3}},
                    .status = Status::timeout,
                    .detail = timeout_detail(2.5),
                    .timeout_s = 2.5});
    std::map<std::int64_t, Measurement> known;
    for (const Measurement& one : store.known(run)) known[one.config.at("ITEMS").as_int()] = one;
    EXPECT_EQ(known.at(1).other_gpu, "GPU 1");
    EXPECT_EQ(known.at(1).detail, "");
    EXPECT_TRUE(known.at(2).is_transient);
    EXPECT_EQ(known.at(2).detail, "lost");
    EXPECT_FALSE(known.at(3).is_transient);
    EXPECT_EQ(known.at(3).timeout_s, 2.5);
    for (const char* text :
         {"timed on GPU 1", "lost; a rerun tries it again", "still running after 2.5 s (--timeout)"})
        EXPECT_THAT(stored_lines(file), ::testing::Contains(::testing::HasSubstr(text)));
}

TEST_F(StoreTest, ARerunKnowsTheLatestOfEachConfiguration) {
    {
        Store store(file);
        const RunId run = store.begin_run(sample_run());
        store.add(run, timed(1, 10));
        store.add(
            run,
            {.config = {{"LOAD", "'; --"}}, .status = Status::fault, .detail = "bad \xFF", .registers = 32});
    }
    Store store(file);
    const RunId run = store.begin_run(sample_run());
    store.add(run, timed(1, 11));
    store.add(run, timed(1, 12));
    const std::vector<Measurement> known = store.known(run);
    ASSERT_EQ(known.size(), 2U);
    EXPECT_EQ(known[0].status, Status::fault);
    EXPECT_EQ(known[0].config.at("LOAD"), Value("'; --"));
    EXPECT_EQ(known[0].registers, 32);
    EXPECT_EQ(known[1].time_us.value, 12);

    std::vector<RunInfo> others(7, sample_run());
    others[0].device = h200;
    others[1].device.replayed = true;
    others[2].toolchain.nvrtc = 12090;
    others[3].subject.cache = CacheMode::warm;
    others[4].subject.source_hash = "s2";
    others[5].subject.call_hash = "c2";
    others[6].subject.input = "smooth";
    for (const RunInfo& other : others) EXPECT_TRUE(store.known(store.begin_run(other)).empty());
}

TEST_F(StoreTest, HintsComeFromTheClosestRealSubjectsFirst) {
    Store store(file);
    Device replayed = h100;
    replayed.replayed = true;
    store_winner(store, sample_run(2000, 1000, replayed), 9);
    store_winner(store, sample_run(2000, 1000, orin), 3);
    store_winner(store, sample_run(16, 16), 2);
    const RunId near = store.begin_run(sample_run());
    store.add(near, timed(5, 20));
    store.add(near, timed(1, 10));
    store.add(near, {.config = {{"ITEMS", 8}}, .status = Status::mismatch});
    const RunId run = store.begin_run(sample_run(2000, 1000));
    store.add(run, timed(7, 1));
    EXPECT_THAT(items_of(store.hints(run, 10)), ElementsAre(1, 2, 3, 5));
    EXPECT_THAT(items_of(store.hints(run, 2)), ElementsAre(1, 2));
}

TEST_F(StoreTest, ReadersSeeALiveTunerAndItsCopyAndItEndsAsOneFile) {
    const Scratch board;
    {
        Store first(file);
        {
            Store second(file);
            store_winner(second, sample_run());
        }
        EXPECT_EQ(Catalog(file).find({"gather"}).match, Match::exact);
        fs::copy_file(file, board / "copy.db");
    }
    EXPECT_EQ(files(), 1);
    for (const fs::path& each : {file, board / "copy.db"}) {
        EXPECT_EQ(Catalog(each).find({"gather"}).match, Match::exact);
        EXPECT_EQ(std::distance(fs::directory_iterator(each.parent_path()), {}), 1);
    }
}

TEST_F(StoreTest, AReadOnlyFolderServesReadersAndRefusesTuners) {
    std::optional<Store> store(file);
    store_winner(*store, sample_run());
    const auto read_as_a_stranger = [&](bool tuner_too) {
        EXPECT_TRUE(succeeds_read_only([&] {
            Catalog(file).find({"gather"});
            try {
                if (tuner_too) Store(file).begin_run(sample_run());
            } catch (const sql::Error&) {
                return;
            }
            if (tuner_too) throw std::runtime_error("wrote to a read-only file");
        }));
    };
    store.reset();
    read_as_a_stranger(true);
    // A killed tuner leaves its log, with a result that the file itself lacks.
    execute("DELETE FROM winners");
    ASSERT_TRUE(succeeded(in_child([&] {
        Store killed(file);
        store_winner(killed, sample_run());
        _exit(0);
    })));
    read_as_a_stranger(false);
}

TEST_F(StoreTest, RefusesOtherFilesUntouched) {
    EXPECT_THAT([&] { Catalog{file}; }, ThrowsMessage<InputError>(HasSubstr("no such database")));
    EXPECT_THROW(Store(scratch / "none/a.db"), InputError);
    EXPECT_THROW(Store(scratch.folder()), InputError);
    EXPECT_EQ(files(), 0);

    scratch.write(file.filename().string(), std::string(5000, 'x'));
    expect_refused("not a warptune database");
    fs::remove(file);
    execute("PRAGMA journal_mode = WAL; CREATE TABLE notes (text)");
    expect_refused("another program's");
    fs::remove(file);
    {
        Store store(file);
        store_winner(store, sample_run());
    }
    const std::string whole = read_bytes(file);
    execute("PRAGMA user_version = 99");
    expect_refused("newer warptune");
    scratch.write(file.filename().string(), whole.substr(0, whole.size() / 2));
    expect_refused("damaged");
    scratch.write(file.filename().string(), whole.substr(0, 8192) + std::string(whole.size() - 8192, 'x'));
    expect_refused("damaged");
}

TEST_F(StoreTest, EightTunersAndAReaderShareANewFile) {
    std::vector<pid_t> children;
    children.reserve(9);
    for (int tuner = 1; tuner <= 8; tuner++)
        children.push_back(in_child([&] {
            for (int round = 0; round < 3; round++) {
                Store store(file);
                const RunId run = store_winner(store, sample_run(2 * tuner));
                for (int i = 0; i < 30; i++) store.add(run, timed(round * 30 + i, 1));
            }
        }));
    children.push_back(in_child([&] {
        for (int i = 0; i < 100; i++, usleep(2000))
            if (fs::exists(file)) Catalog(file).list();
    }));
    for (const pid_t child : children) EXPECT_TRUE(succeeded(child));
    const std::vector<CatalogEntry> listings = Catalog(file).list();
    EXPECT_EQ(listings.size(), 8U);
    for (const CatalogEntry& listing : listings) EXPECT_EQ(listing.measurements, 90);
    EXPECT_EQ(integrity(), "ok");
}

TEST_F(StoreTest, AKilledTunerKeepsAllThatItReported) {
    std::mt19937 random(1);
    int reported = 0;
    for (int round = 0; round < 200; round++) {
        std::array<int, 2> ends{};
        ASSERT_EQ(pipe(ends.data()), 0);
        const pid_t child = in_child([&] {
            for (int next = reported;;) {
                Store store(file);
                const RunId run = store_winner(store, sample_run());
                for (int i = 0; i < 3; i++) {
                    store.add(run, timed(next, next));
                    next++;
                    if (write(ends[1], "x", 1) != 1) return;
                }
            }
        });
        close(ends[1]);
        // However slow the machine, half of the later kills come after a result.
        char first_mark = 0;
        if (round >= 50 && round % 2 == 1) reported += static_cast<int>(read(ends[0], &first_mark, 1));
        usleep(random() % (200 + 75 * round));
        kill(child, SIGKILL);
        waitpid(child, nullptr, 0);
        for (char mark = 0; read(ends[0], &mark, 1) == 1;) reported++;
        close(ends[0]);
        if (!fs::exists(file)) continue;
        const std::vector<CatalogEntry> listings = Catalog(file).list();
        ASSERT_GE(listings.empty() ? 0 : listings[0].measurements, reported);
        ASSERT_TRUE(reported == 0 || listings[0].winners.size() == 1);
        ASSERT_EQ(integrity(), "ok");
    }
    ASSERT_GT(reported, 0);
    std::set<std::int64_t> kept;
    for (const Measurement& each : Catalog(file).measurements(Catalog(file).find({"gather"}).run.id))
        if (each.time_us.value == each.config.at("ITEMS").as_float())
            kept.insert(each.config.at("ITEMS").as_int());
    EXPECT_EQ(std::distance(kept.begin(), kept.lower_bound(reported)), reported);
}

TEST_F(StoreTest, AFullDiskIsAnErrorThatLosesNothing) {
    std::size_t added = 0;
    {
        const FileSizeLimit limit(300000);
        Store store(file);
        const RunId run = store_winner(store, sample_run());
        const auto fill_up = [&] {
            for (; added < 1000; added++) store.add(run, timed(static_cast<int>(added), 1));
        };
        EXPECT_THAT(fill_up, ThrowsMessage<sql::Error>(HasSubstr("disk has room")));
        EXPECT_THROW(store.finish_run(run, {sample_winner(sample_run().subject.sizes, 90, 8)}, 1),
                     sql::Error);
    }
    EXPECT_GT(added, 0U);
    const Answer answer = Catalog(file).find({"gather"});
    EXPECT_EQ(answer.route.config.at("ITEMS"), Value(4));
    EXPECT_EQ(Catalog(file).measurements(answer.run.id).size(), added);
    EXPECT_EQ(integrity(), "ok");
}

}  // namespace
}  // namespace warptune::testing
