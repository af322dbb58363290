// The programs in tests/cases/second_call are right on their second call, whichever knob the winner changes.
#include <fmt/format.h>

#include <sstream>

#include "tests/differential/configs.hpp"
#include "tests/differential/platform.hpp"
#include "tests/differential/routed_program.hpp"

namespace warptune::differential {
namespace {

using Edits = std::map<std::string, std::string>;

// The test driver gets them at smaller sizes.
const std::map<std::string, Edits> smaller{
    {"codebook", {{"1 << 18", "1 << 8"}}},      {"early_stop", {{"H = 2048, W = 2048", "H = 128, W = 256"}}},
    {"frames", {{"1 << 23", "1280"}}},          {"last_writer", {{"H = 2048, W = 2048", "H = 128, W = 64"}}},
    {"more_bins", {{"1 << 22", "1 << 11"}}},    {"optional_table", {{"1 << 21", "1 << 9"}}},
    {"set_constant", {{"1 << 23", "1 << 10"}}},
};

// Unless it is asked for more, the test driver runs these both ways, and every third other value through the
// library.
const std::map<std::string, std::set<std::string>> telling_changes{
    {"codebook", {"load.book=shared", "load.book=texture"}},
    {"optional_table", {"load.table=shared", "load.table=texture"}},
    {"set_constant", {"args.constants=integers"}},
};

std::vector<std::string> chosen_programs() {
    std::vector<std::string> names;
    if (const char* list = std::getenv("WARPTUNE_DIFFERENTIAL_PROGRAMS")) {
        std::istringstream items(list);
        for (std::string name; std::getline(items, name, ',');) names.push_back(name);
    } else if (platform().on_gpu()) {
        for (const auto& file :
             std::filesystem::directory_iterator(testing::project_file("tests/cases/second_call")))
            names.push_back(file.path().stem());
    }
    return names;
}

struct Forcing {
    const RoutedProgram* program = nullptr;
    Config config;
    std::string changes;
    bool is_exported = false;

    std::string text() const { return fmt::format("{}.cu, {}", program->name(), changes); }
};

class SecondCall : public DifferentialTest {
protected:
    void capture_programs(const std::vector<std::string>& names) {
        programs.resize(names.size());
        harness->for_each(
            names.size(), [&](std::size_t k) { return names[k] + ".cu"; },
            [&](std::size_t k) {
                programs[k] = std::make_unique<RoutedProgram>(
                    *harness, names[k], platform().on_gpu() ? Edits() : smaller.at(names[k]));
                harness->count("programs");
            });
        std::erase(programs, nullptr);
    }

    void force(const Forcing& forcing, std::size_t number) {
        const ForcedWinner winner = force_winner(*harness, forcing.program->generator(), forcing.config,
                                                 harness->folder(std::to_string(number)));
        if (!winner.why_not.empty()) {
            fmt::print("{} is ruled out: {}\n", forcing.text(), winner.why_not);
            return harness->count("configurations ruled out");
        }
        harness->count("winners");
        expect_right(forcing, winner, *load_from_library(winner));
        if (!forcing.is_exported) return;
        harness->count("exports");
        expect_right(forcing, winner, *build_export(*harness, winner));
    }

    void expect_right(const Forcing& forcing, const ForcedWinner& winner, Runner& runner) {
        std::string context = fmt::format("{}, through the {}", forcing.text(), runner.name());
        const std::string printed = forcing.program->second_call(runner, winner, context);
        harness->check([&] { return context; },
                       [&] {
                           if (printed != "right") throw std::runtime_error("It prints '" + printed + "'");
                           harness->count("runs that print right");
                       });
    }

    std::vector<std::unique_ptr<RoutedProgram>> programs;
};

TEST_F(SecondCall, EveryProgramIsRightWithEachKnobValueForcedInTurn) {
    std::vector<std::string> names = chosen_programs();
    const bool exports_all = !names.empty();
    std::size_t least_exports = names.size();
    if (!exports_all)
        for (const auto& [name, changes] : telling_changes) {
            names.push_back(name);
            least_exports += changes.size();
        }
    capture_programs(names);

    std::vector<Forcing> forcings;
    for (const auto& program : programs) {
        const Space& space = program->generator().space();
        const std::vector<Config> configs = each_value_in_turn(space);
        for (std::size_t k = 0; k < configs.size(); k++) {
            const std::string changes = changed_knobs(space, configs[k]);
            const bool is_exported = exports_all || telling_changes.at(program->name()).contains(changes);
            if (is_exported || k % 3 == 0)
                forcings.push_back({program.get(), configs[k], changes, is_exported});
        }
    }
    harness->for_each(
        forcings.size(), [&](std::size_t k) { return forcings[k].text(); },
        [&](std::size_t k) { force(forcings[k], k); });
    harness->print_totals();

    EXPECT_GE(harness->counted("exports"), static_cast<int>(least_exports));
    EXPECT_EQ(harness->counted("runs that print right"),
              harness->counted("winners") + harness->counted("exports"));
    EXPECT_LT(10 * harness->counted("configurations ruled out"), harness->counted("winners"));
    for (const char* runner : {library_name, export_name})
        EXPECT_GT(harness->calls(runner, "tuned"), 0) << runner;
}

}  // namespace
}  // namespace warptune::differential
