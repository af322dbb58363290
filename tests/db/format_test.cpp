#include <nlohmann/json.hpp>

#include "core/arguments.hpp"
#include "core/checks.hpp"
#include "db/database_file.hpp"
#include "db/json.hpp"
#include "db/stored_plan.hpp"
#include "tests/db/database_test.hpp"

namespace warptune::testing {
namespace {

class FormatTest : public DatabaseTest {
protected:
    std::int64_t number(const std::string& query) const {
        return sql::Statement(sql::Connection(file, sql::Access::read), query).row().integer();
    }
};

class ReleasedFormatTest : public FormatTest, public ::testing::WithParamInterface<std::size_t> {
protected:
    void SetUp() override { execute(released_format(GetParam())); }
};

INSTANTIATE_TEST_SUITE_P(, ReleasedFormatTest, ::testing::Range<std::size_t>(1, migrations().size() + 1));

TEST_F(FormatTest, MigratesWholeOrNotAtAllAndReadersChangeNothing) {
    {
        Store store(file);
        store_winner(store, sample_run());
    }
    std::vector<Migration> steps(migrations().begin(), migrations().end());
    steps.push_back({"ALTER TABLE runs ADD COLUMN note TEXT DEFAULT 'old'"});
    const auto read_note = [](const sql::Connection& connection) {
        EXPECT_EQ(sql::Statement(connection, "SELECT note FROM runs").row().text(), "old");
    };
    const std::string before = read_bytes(file);
    read_database(file, read_note, steps);
    EXPECT_EQ(read_bytes(file), before);

    steps.push_back({"not SQL"});
    EXPECT_THROW(WritableDatabase(file, steps), sql::Error);
    EXPECT_EQ(Catalog(file).list().size(), 1U);
    steps.pop_back();
    read_note(WritableDatabase(file, steps).connection());
    expect_refused("newer warptune");
}

TEST_P(ReleasedFormatTest, OpensWhole) {
    const Answer answer = Catalog(file).find({.name = "gather", .device = h100});
    const Winner expected = sample_winner(sample_run().subject.sizes);
    EXPECT_EQ(answer.match, Match::exact);
    EXPECT_EQ(json_text(answer.winner.plan), json_text(expected.plan));
    EXPECT_EQ(answer.winner.config, expected.config);
    EXPECT_EQ(answer.winner.speedup.low, 1.9);
    EXPECT_EQ(answer.winner.copy_gb_per_s, 3000);
    EXPECT_EQ(answer.run.device.l2_bytes, h100.l2_bytes);

    const Winner relaid = Catalog(file).find({.name = "gather", .kind = WinnerKind::relaid}).winner;
    EXPECT_EQ(relaid.conversion_us, 120);
    EXPECT_EQ(relaid.plan.layouts.at(0).to_plain.name, "to_plain");
    EXPECT_EQ(relaid.plan.routes.at(0).steps.at(0).bindings.at(0).texture.parts, 2);

    Store store(file);
    const std::vector<Measurement> known = store.known(store.begin_run(sample_run()));
    ASSERT_EQ(known.size(), all_statuses.size());
    for (std::size_t i = 0; i < known.size(); i++) EXPECT_EQ(known[i].status, all_statuses[i]);
}

TEST_P(ReleasedFormatTest, IsReadAsItIsInAReadOnlyFolder) {
    const std::string before = read_bytes(file);
    EXPECT_TRUE(succeeds_read_only([&] {
        const Catalog catalog(file);
        if (catalog.explanation(catalog.find({"gather"}).run.id).has_value() != (GetParam() >= 2))
            throw std::runtime_error("the wrong explanation");
    }));
    Catalog(file).list();
    EXPECT_EQ(read_bytes(file), before);
    EXPECT_EQ(files(), 1);
}

TEST_P(ReleasedFormatTest, ATunerMigratesItAndTheFirstReleaseStillTakesIt) {
    const std::string plan = json_text(Catalog(file).find({"gather"}).winner.plan);
    const RunId run = Catalog(file).find({"gather"}).run.id;
    Store(file).explain(run, sample_explanation());
    EXPECT_EQ(number("SELECT number FROM format"), migrations().size());
    EXPECT_EQ(number("PRAGMA user_version"), 1);
    EXPECT_EQ(json_text(Catalog(file).find({"gather"}).winner.plan), plan);
    EXPECT_EQ(json_text(Catalog(file).explanation(run).value()), json_text(sample_explanation()));
    EXPECT_FALSE(Catalog(file).explanation({99}));
}

TEST_F(FormatTest, Format2HoldsAnExplanationAndAPlanWithALead) {
    execute(released_format(2));
    const Catalog catalog(file);
    const Explanation explanation = catalog.explanation(catalog.find({"gather"}).run.id).value();
    EXPECT_EQ(json_text(explanation), json_text(sample_explanation()));
    EXPECT_EQ(explanation.traffic.at(0).stride_bytes, -8192);
    EXPECT_EQ(catalog.find({"inset"}).winner.plan.call.buffers.at(0).lead_bytes, 256U);
}

TEST_F(FormatTest, APlanWithALeadIsStoredSoThatTheFirstReleaseRefusesIt) {
    Plan plan = sample_winner(sample_run().subject.sizes).plan;
    EXPECT_EQ(json_text(nlohmann::json::parse(stored_plan_text(plan)).get<Plan>()), json_text(plan));
    plan.call.buffers[0].lead_bytes = 256;
    // This is how that release reads a plan.
    EXPECT_THROW(nlohmann::json::parse(stored_plan_text(plan)).get<Plan>(), InputError);
    EXPECT_EQ(json_text(parse_json_plan(stored_plan_text(plan))), json_text(plan));
}

TEST_F(FormatTest, APlanWithATextureIsStoredSoThatEarlierReleasesRefuseIt) {
    Plan plan = sample_winner(sample_run().subject.sizes).plan;
    plan.program_code = "9f2c";
    plan.call.textures = {
        {.name = "lens", .data = "image", .addressing = {TextureObject::Addressing::mirror}}};
    const nlohmann::json stored = nlohmann::json::parse(stored_plan_text(plan));
    // This is how they read a plan.
    EXPECT_THROW(stored.value("plan", stored).get<Plan>(), InputError);
    const Plan read = parse_json_plan(stored.dump());
    EXPECT_EQ(read.program_code, "9f2c");
    EXPECT_EQ(read.call.textures.at(0).addressing[0], TextureObject::Addressing::mirror);
}

TEST_F(FormatTest, AReaderThatDoesNotKnowARoutesStepsPassesItOver) {
    Plan plan = sample_winner(sample_run().subject.sizes).plan;
    Route& route = plan.routes.front();
    route.scratch = {{"sums", Expression::parse("4 * rows")}};
    route.steps.insert(route.steps.begin(), {.kind = Step::Kind::clear});
    const auto served = [](const nlohmann::json& stored) {
        const Plan read = parse_json_plan(stored.dump());
        std::vector<std::size_t> steps;
        for (const Route& each : read.routes)
            steps.push_back(
                serves(each, read.call, launcher_scope(read.call, read.call.sizes)) ? each.steps.size() : 0);
        return steps;
    };
    const nlohmann::json stored = nlohmann::json::parse(stored_plan_text(plan));
    EXPECT_THAT(served(stored), ::testing::ElementsAre(2, 1));
    EXPECT_EQ(json_text(parse_json_plan(stored.dump())), json_text(plan));

    nlohmann::json as_released = stored;
    for (nlohmann::json& each : as_released["routes"])
        for (const char* key : {"steps", "scratch", "checks"}) each.erase(key);
    EXPECT_THAT(served(as_released), ::testing::ElementsAre(0, 1));

    nlohmann::json from_later = stored;
    from_later["routes"][0]["steps"][0]["kind"] = "copy";
    EXPECT_THAT(served(from_later), ::testing::ElementsAre(0, 1));
}

TEST_F(FormatTest, ALaterFormatThatOnlyAddsIsReadButNotWritten) {
    execute(released_format(1));
    std::vector<Migration> steps(migrations().begin(), migrations().end());
    steps.push_back({.statements = "CREATE TABLE notes (text)", .only_adds = true});
    { const WritableDatabase later(file, steps); }
    const std::string before = read_bytes(file);
    EXPECT_EQ(Catalog(file).find({"gather"}).match, Match::exact);
    EXPECT_THROW(Store{file}, UnusableDatabase);
    EXPECT_EQ(read_bytes(file), before);
}

}  // namespace
}  // namespace warptune::testing
