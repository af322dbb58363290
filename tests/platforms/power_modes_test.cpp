// A Jetson's power mode changes its count of multiprocessors, and it is the same device all the same.
#include <gmock/gmock.h>

#include <warptune/warptune.hpp>

#include "tests/db/samples.hpp"
#include "tests/support/command.hpp"

namespace warptune::testing {
namespace {

using ::testing::HasSubstr;

const Device agx_at_maxn{"Orin", 87, 16, 62'840ULL << 20};
const Device agx_at_30w{"Orin", 87, 8, 62'841ULL << 20};

class PowerModes : public CommandTest {
protected:
    void store(const Device& device, int items, const std::string& mode = "") const {
        RunInfo info = sample_run(2048, 1024, device);
        info.toolchain.power_mode = mode;
        Store opened(file);
        store_winner(opened, info, items);
    }

    Answer find(const Device& device, const std::string& mode = "") const {
        return Catalog(file).find(
            {.name = "gather", .device = device, .toolchain = Toolchain{.power_mode = mode}});
    }

    std::filesystem::path file = scratch / "warptune.db";
};

TEST_F(PowerModes, AResultOfAnotherModeIsThisDevicesAndStale) {
    store(agx_at_maxn, 4, "MAXN");
    store({"Orin", 87, 4, 7'618ULL << 20}, 2, "MODE_10W");
    const Answer answer = find(agx_at_30w, "MODE_30W");
    EXPECT_EQ(answer.match, Match::exact);
    EXPECT_EQ(answer.winner.config.at("ITEMS"), 4);
    EXPECT_EQ(answer.stale,
              "tuned with power mode 'MAXN', and this is 'MODE_30W'; "
              "tuned with 16 multiprocessors switched on, and this has 8");
}

TEST_F(PowerModes, EachModeKeepsItsOwnWinner) {
    store(agx_at_maxn, 4, "MAXN");
    store(agx_at_30w, 2, "MODE_30W");
    for (const CatalogEntry& entry : Catalog(file).list()) EXPECT_FALSE(entry.replaced);
    EXPECT_EQ(find(agx_at_maxn, "MAXN").winner.config.at("ITEMS"), 4);
    EXPECT_EQ(find(agx_at_30w, "MODE_30W").winner.config.at("ITEMS"), 2);
    EXPECT_EQ(find(agx_at_maxn, "MAXN").stale, std::nullopt);
}

TEST_F(PowerModes, OtherModulesSlicesAndCardsStayApart) {
    const std::vector<std::pair<Device, Device>> pairs{
        {agx_at_maxn, {"Orin", 87, 8, 30'623ULL << 20}},
        {{"NVIDIA A100", 80, 108, 40ULL << 30}, {"NVIDIA A100", 80, 98, 40ULL << 30}},
        {{"NVIDIA H100 MIG 1g.20gb", 90, 26, 20ULL << 30}, {"NVIDIA H100 MIG 2g.20gb", 90, 32, 20ULL << 30}},
        {{"NVIDIA Thor MIG", 110, 12, 120ULL << 30}, {"NVIDIA Thor MIG", 110, 8, 120ULL << 30}}};
    for (const auto& [tuned, asking] : pairs) {
        store(tuned, 4);
        EXPECT_EQ(find(asking).match, Match::other_device) << asking.name;
        EXPECT_EQ(find(asking).stale, std::nullopt) << asking.name;
    }
}

// As in a container, where nvpmodel's files are out of sight.
TEST_F(PowerModes, TheCommandAndTheLibraryTellByTheDriverAlone) {
    store(agx_at_maxn, 4);
    const std::map<std::string, std::string> board{
        {"WARPTUNE_LIBCUDA", WARPTUNE_STRICT_CUDA},
        {"WARPTUNE_TEST_NAME", "Orin"},
        {"WARPTUNE_TEST_ARCH", "87"},
        {"WARPTUNE_TEST_MULTIPROCESSORS", "8"},
        {"WARPTUNE_TEST_MEMORY", std::to_string(agx_at_30w.memory_bytes)}};
    for (const auto& [name, value] : board) environment[name] = value;
    const nlohmann::json answer = json({"query", "gather"});
    EXPECT_EQ(answer["match"], "exact");
    EXPECT_THAT(answer["stale"].dump(), HasSubstr("16 multiprocessors switched on, and this has 8"));
    EXPECT_EQ(run({"report", "gather", "--device", "0", "-o", "report.html"}).status, 0);

    for (const auto& [name, value] : board) setenv(name.c_str(), value.c_str(), 1);
    const Database database(file);
    const Best best = database.lookup(Query("gather", {{"cols", 2048}, {"rows", 1024}}));
    for (const auto& setting : board) unsetenv(setting.first.c_str());
    EXPECT_STREQ(best.match_name(), "exact");
    EXPECT_THAT(best.stale, HasSubstr("16 multiprocessors switched on, and this has 8"));
}

}  // namespace
}  // namespace warptune::testing
