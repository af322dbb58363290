#include <atomic>
#include <thread>

#include "tests/db/samples.hpp"
#include "tests/library/library_test.hpp"

namespace warptune::testing {
namespace {

// Applications that were built against the first release have these.
static_assert(offsetof(warptune_query, nvrtc_version) == 64 &&
              offsetof(warptune_answer, reorders_sums) == 124 && offsetof(warptune_call, length_count) == 80);

const Device simulated{"Simulated test device", 90, 2};

class LibraryAnswers : public LibraryTest {
protected:
    void store(const RunInfo& info, int items = 4) const {
        Store opened(file());
        store_winner(opened, info, items);
    }

    static Query gather(int cols) { return Query("gather", {{"cols", cols}, {"rows", 1024}}).fallback(7, 9); }
};

TEST_F(LibraryAnswers, SayHowGoodTheyAre) {
    store(sample_run(2048, 1024, simulated));
    const Database database(file());
    const Best exact = database.lookup(gather(2048));
    EXPECT_STREQ(exact.match_name(), "exact");
    EXPECT_EQ(exact.needs, WARPTUNE_NEEDS_GENERATED_KERNEL);
    EXPECT_EQ(exact.grid().x, 8U);
    EXPECT_EQ(exact.original.grid[0], 64U);
    EXPECT_EQ(exact.integer("ITEMS"), 4);
    EXPECT_EQ(exact.integer("ABSENT", -1), -1);
    EXPECT_STREQ(exact.text("FIXED"), "True");
    EXPECT_EQ(exact.time_us, 50);
    EXPECT_EQ(exact.stale, nullptr);
    EXPECT_THAT(database.lookup(gather(2048).nvrtc_version(12090)).stale, HasSubstr("NVRTC 13.0"));

    EXPECT_EQ(database.lookup(gather(1000)).match, WARPTUNE_MATCH_NEAREST);
    EXPECT_EQ(database.lookup(gather(1000)).integer("FIXED", -1), 0);
    EXPECT_EQ(database.lookup(gather(1001)).match, WARPTUNE_MATCH_DEFAULT);
    EXPECT_EQ(database.lookup(gather(2048).device("sm_100")).match, WARPTUNE_MATCH_OTHER_DEVICE);
    EXPECT_EQ(database.lookup(gather(2048).device("0")).match, WARPTUNE_MATCH_EXACT);
    EXPECT_EQ(database.lookup(gather(2048).device("3")).status, WARPTUNE_ERROR_NO_DEVICE);
}

TEST_F(LibraryAnswers, GiveTheWinnerForEnergyOnlyOnRequest) {
    const RunInfo info = sample_run(2048, 1024, simulated);
    store(info);
    Database database(file());
    const auto for_energy = [&] {
        return database.lookup(gather(2048).objective(WARPTUNE_OBJECTIVE_ENERGY));
    };
    EXPECT_EQ(for_energy().status, WARPTUNE_ERROR_NOT_FOUND);

    Winner frugal = sample_winner(info.subject.sizes, 90, 2);
    frugal.objective = Objective::energy;
    frugal.energy = Energy{.joules = {0.02}, .original_joules = {0.05}};
    Store opened(file());
    opened.finish_run(opened.begin_run(info), {sample_winner(info.subject.sizes), frugal}, 1);
    database.refresh();
    EXPECT_EQ(for_energy().integer("ITEMS"), 2);
    EXPECT_EQ(for_energy().energy_j, 0.02);
    EXPECT_EQ(for_energy().original_energy_j, 0.05);
    EXPECT_EQ(database.lookup(gather(2048)).integer("ITEMS"), 4);
    EXPECT_EQ(database.lookup(gather(2048)).energy_j, 0);
}

TEST_F(LibraryAnswers, ACallersOwnKernelNeverGetsAnotherKernelsGeometry) {
    store(sample_run(2048, 1024, simulated));
    const Database database(file());
    for (const Best& best :
         {database.own_launch(gather(2048)), database.lookup(gather(2048).use(WARPTUNE_USE_OWN_SOURCE))}) {
        EXPECT_EQ(best.match, WARPTUNE_MATCH_DEFAULT);
        EXPECT_EQ(best.needs, WARPTUNE_NEEDS_LAUNCH);
        EXPECT_EQ(best.grid().x, 64U);
    }
}

TEST_F(LibraryAnswers, AReplayedWinnerIsNeverServed) {
    RunInfo info = sample_run(2048, 1024, simulated);
    info.device.replayed = true;
    store(info);
    const Database database(file());
    EXPECT_EQ(database.lookup(gather(2048)).match, WARPTUNE_MATCH_DEFAULT);
    EXPECT_EQ(database.lookup(gather(2048)).time_us, 0);
    for (const char* device : {"replay", "Simulated"})
        EXPECT_EQ(database.lookup(gather(2048).device(device)).status, WARPTUNE_ERROR_NOT_FOUND);
}

TEST_F(LibraryAnswers, AKernelThatWritesAVariableIsNotLoaded) {
    const RunInfo info = sample_run(2048, 1024, simulated);
    Winner winner = sample_winner(info.subject.sizes);
    winner.plan.call.buffers.push_back(
        {.name = "count", .place = Buffer::Place::symbol, .element = scalar_type(Scalar::i32)});
    Store opened(file());
    opened.finish_run(opened.begin_run(info), {winner}, 1);
    EXPECT_EQ(Database(file()).load(gather(2048)).best().status, WARPTUNE_ERROR_NOT_FOUND);
    EXPECT_THAT(warptune_error_message(), HasSubstr("writes the variable 'count'"));
}

TEST_F(LibraryAnswers, FailuresGiveAStatusAndTheFallback) {
    const auto expect_failure = [](const Best& best, warptune_status status, const char* message) {
        EXPECT_EQ(best.status, status);
        EXPECT_THAT(warptune_error_message(), HasSubstr(message));
        EXPECT_EQ(best.match, WARPTUNE_MATCH_NONE);
        EXPECT_EQ(best.block().x, 9U);
        EXPECT_EQ(best.integer("ITEMS", 1), 1);
    };
    const Database database(file());
    EXPECT_EQ(database.status(), WARPTUNE_ERROR_DATABASE);
    expect_failure(database.lookup(gather(2048)), WARPTUNE_ERROR_DATABASE, "no such database");
    EXPECT_TRUE(std::filesystem::is_empty(scratch.folder()));

    store(sample_run(2048, 1024, simulated));
    EXPECT_EQ(database.refresh(), WARPTUNE_OK);
    EXPECT_TRUE(database.lookup(gather(2048)));
    expect_failure(database.lookup(Query("other").fallback(7, 9)), WARPTUNE_ERROR_NOT_FOUND,
                   "it has: gather");
    expect_failure(database.lookup(gather(0)), WARPTUNE_ERROR_NOT_FOUND, "check the sizes");
    expect_failure(database.lookup(gather(8).size({"cols", 9})), WARPTUNE_ERROR_ARGUMENT, "twice");
    expect_failure(database.load(gather(2048)).best(), WARPTUNE_ERROR_CUDA, "");

    std::string bytes = read_bytes(file());
    std::fill(bytes.begin() + 4096, bytes.end(), 'x');
    expect_failure(Database(scratch.write("damaged.db", bytes).string()).lookup(gather(8)),
                   WARPTUNE_ERROR_DATABASE, "damaged");
}

TEST_F(LibraryAnswers, StructsOfANewerReleaseWorkUnlessTheyAskForMore) {
    store(sample_run(2048, 1024, simulated));
    const Database database(file());
    struct {
        warptune_query query = WARPTUNE_QUERY_INIT;
        std::int64_t more = 0;
    } asked;
    struct {
        warptune_answer answer = WARPTUNE_ANSWER_INIT;
        std::int64_t more = 5;
    } told;
    asked.query.struct_size = sizeof asked;
    asked.query.name = "gather";
    told.answer.struct_size = sizeof told;
    const auto look_up = [&] { return warptune_lookup(database.c_database(), &asked.query, &told.answer); };
    EXPECT_EQ(look_up(), WARPTUNE_OK);
    EXPECT_EQ(told.more, 0);
    asked.more = 1;
    EXPECT_EQ(look_up(), WARPTUNE_ERROR_ARGUMENT);
    asked.query.struct_size = 0;
    EXPECT_EQ(look_up(), WARPTUNE_ERROR_ARGUMENT);
    EXPECT_EQ(warptune_lookup(nullptr, nullptr, nullptr), WARPTUNE_ERROR_ARGUMENT);
}

TEST_F(LibraryAnswers, ThreadsLookUpWhileATunerWrites) {
    store(sample_run(2048, 1024, simulated));
    const Database database(file());
    const Best first = database.lookup(gather(2048));
    std::atomic<int> wrong = 0;
    {
        std::vector<std::jthread> threads;
        threads.reserve(4);
        for (int thread = 0; thread < 4; thread++)
            threads.emplace_back([&] {
                for (int k = 1; k <= 60; k++) {
                    const Best best = database.lookup(gather(2048 * (1 + k % 5)));
                    wrong += !best || best.grid().x * best.integer("ITEMS") != 32 * (1 + k % 5);
                    if (k % 10 == 0) wrong += database.refresh() != WARPTUNE_OK;
                }
            });
        for (const int items : {1, 2, 8}) store(sample_run(2048, 1024, simulated), items);
    }
    EXPECT_EQ(wrong, 0);
    EXPECT_EQ(database.refresh(), WARPTUNE_OK);
    EXPECT_EQ(database.lookup(gather(2048)).integer("ITEMS"), 8);
    EXPECT_EQ(first.integer("ITEMS"), 4);
}

}  // namespace
}  // namespace warptune::testing
