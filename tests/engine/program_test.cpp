// The parts of tuning a whole program that need no program: its build's record, names, choices and the trial.
#include <gmock/gmock.h>

#include <map>

#include "core/input_error.hpp"
#include "tests/support/scratch.hpp"
#include "tuner/program/candidate.hpp"
#include "tuner/program/choice.hpp"
#include "tuner/program/compile_commands.hpp"
#include "tuner/program/names.hpp"
#include "tuner/program/trial.hpp"

namespace warptune::program {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Pair;
using ::testing::StartsWith;

TEST(CompileCommands, GiveEachCudaFileItsOwnOptions) {
    const testing::Scratch scratch;
    std::filesystem::create_directory(scratch / "out");
    scratch.write("out/includes.rsp", "-I../include -isystem \"../other place\"\n");
    scratch.write("compile_commands.json", R"json([
{"directory": "out", "file": "../a.cu", "output": "elsewhere/a.o", "command":
 "ccache /opt/bin/nvcc -DTEXT=\\\"x\\\" '-DSUM=1 + 2' --options-file includes.rsp --use_fast_math -x cu -c ../a.cu -o a.o && touch b"},
{"directory": "out", "file": "b.cpp", "arguments": ["g++", "-c", "b.cpp"]},
{"directory": "out", "file": "c.cpp", "arguments": ["clang++", "-x", "cuda", "--cuda-gpu-arch=sm_90", "-D", "N=1", "c.cpp"]}
])json");
    const std::vector<BuildUnit> units = read_compile_commands(scratch.folder());
    ASSERT_EQ(units.size(), 2);
    EXPECT_EQ(units[0].source, scratch / "a.cu");
    EXPECT_EQ(units[0].object, scratch / "out/a.o");
    EXPECT_THAT(Candidate(units[0], {"-DSUM=3"}).options(),
                ElementsAre("--use_fast_math", "-I" + (scratch / "include").string(),
                            "-I" + (scratch / "other place").string(), "-DTEXT=\"x\"", "-DSUM=3"));
    EXPECT_THAT(Candidate(units[1], {}).options(), ElementsAre("-DN=1"));

    for (const char* text : {"{}", "[3]", "[{\"file\": 1}]", "["}) {
        scratch.write("compile_commands.json", text);
        EXPECT_THROW(read_compile_commands(scratch.folder()), InputError) << text;
    }
}

TEST(KernelNames, AreShortAndSetApart) {
    const std::vector<KernelToName> kernels{{"vision::box<3, unsigned char>"},
                                            {"a::sum"},
                                            {"b::sum"},
                                            {"step", "step(int*)", "1", "/src/left.cu"},
                                            {"step", "step(int*)", "2", "/src/right.cu"},
                                            {"twice(int*)"},
                                            {"twice(float*)"},
                                            {"gather"},
                                            {"same", "same()", "1"},
                                            {"same", "same()", "2"}};
    const std::vector<std::string> names =
        name_kernels(kernels, "my app", [](const std::string& name) { return name == "gather"; });
    EXPECT_THAT(names,
                ElementsAre("box_3_unsigned_char", "a_sum", "b_sum", "left.step", "right.step", "twice_int",
                            "twice_float", "my_app.gather", StartsWith("same_"), StartsWith("same_")));
    EXPECT_NE(names[8], names[9]);
}

TEST(KernelChoice, CoversTheTimeAndFavoursWhatCouldGain) {
    capture::Survey survey;
    for (const int total_ns : {80, 16, 3, 1}) survey.kernels.emplace_back().time.total_ns = total_ns;
    survey.total_ns = 100;
    EXPECT_EQ(kernels_covering(survey, 0.95), 2);
    EXPECT_EQ(kernels_covering(survey, 1), 4);

    capture::SurveyedKernel& kernel = survey.kernels.front();
    for (const int total_ns : {40, 25, 10, 5}) kernel.groups.emplace_back().time.total_ns = total_ns;
    for (const int recordable : {1, 2, 3}) kernel.groups[recordable].typical.emplace();
    EXPECT_THAT(groups_that_matter(kernel), ElementsAre(1, 2));

    capture::LaunchGroup group;
    group.time.launches = 2;
    group.time.total_ns = 100'000;
    group.buffer_bytes = 10'000'000;
    EXPECT_DOUBLE_EQ(possible_gain_us(group, 1000), 80);
    EXPECT_DOUBLE_EQ(possible_gain_us(group, 200), 15);
    EXPECT_DOUBLE_EQ(first_share({400, 100}), 2.0 / 3);
}

// Kernel "0" takes 100 us as built, and so do the others.
struct MadeUpProgram {
    std::vector<std::uint64_t> tuned_us;  // by kernel; 0 if no launch passes its winner's checks
    std::uint64_t launches = 1;           // of each
    std::uint64_t original_us = 100;
    bool is_graph = false;
    bool are_new = true;
    std::uint64_t neighbour_loses_us = 0;
    std::string ending_with_winners;
    int runs_until_interrupt = 100;
    std::map<std::size_t, std::string> withdrawn;
    std::string order;
    std::vector<std::uint64_t>
        host_us;  // of its runs by the host's clock, without and with the winners in turn
    std::size_t host_runs = 0;
    std::uint64_t elsewhere_us = 0;
    std::size_t rounds = 2;
    std::string ending_by_hosts_clock;  // with the winners
    std::vector<std::string> outputs;   // of its plain runs, in turn
    std::size_t plain_runs = 0;
    std::size_t spare_runs = 99;
    std::string plain_ending;  // with the winners
    std::string plain_ending_as_built;

    capture::ProgramTimes run(bool with_winners) const {
        capture::ProgramTimes times;
        bool any = false;
        for (std::size_t index = 0; index < tuned_us.size(); index++) {
            const bool replaced = with_winners && !withdrawn.contains(index) && tuned_us[index] != 0;
            times.kernels.push_back({std::to_string(index), "", launches, replaced ? launches : 0,
                                     1000 * (replaced ? tuned_us[index] : original_us),
                                     replaced && !is_graph ? launches : 0});
            any = any || replaced;
        }
        times.kernels.push_back({"neighbour", "", 1, 0, 1000 * (100 + (any ? neighbour_loses_us : 0))});
        if (any) times.ending = ending_with_winners;
        return times;
    }

    Verdict verdict() {
        Trial trial{.rounds = rounds, .withdraw = [&](std::size_t index, const std::string& why) {
                        withdrawn[index] = why;
                        return false;
                    }};
        for (std::size_t index = 0; index < tuned_us.size(); index++)
            trial.kernels.push_back({std::to_string(index), "", true, are_new});
        trial.run = [&](bool with_winners) {
            order += with_winners ? 'w' : 'o';
            return runs_until_interrupt-- > 0 ? std::optional(run(with_winners)) : std::nullopt;
        };
        if (!host_us.empty())
            trial.run_by_hosts_clock = [&](bool with_winners) -> std::optional<capture::ProgramTimes> {
                order += with_winners ? 'W' : 'O';
                if (runs_until_interrupt-- <= 0) return std::nullopt;
                return capture::ProgramTimes{.host_ns = 1000 * host_us[host_runs++ % host_us.size()],
                                             .elsewhere_ns = 1000 * elsewhere_us,
                                             .ending = with_winners ? ending_by_hosts_clock : ""};
            };
        trial.has_time_for_round = [&] { return plain_runs < spare_runs; };
        if (!outputs.empty())
            trial.run_plainly = [&](bool with_winners) -> std::optional<capture::PlainRun> {
                order += with_winners ? 'R' : 'P';
                if (runs_until_interrupt-- <= 0) return std::nullopt;
                return capture::PlainRun{{with_winners ? plain_ending : plain_ending_as_built},
                                         outputs[plain_runs++ % outputs.size()]};
            };
        return hold_trial(trial);
    }
};

TEST(ProgramTrial, WithdrawsWhatDoesNotHelpAndTimesTheRestAgain) {
    MadeUpProgram program{.tuned_us = {50, 120, 0}};
    const Verdict verdict = program.verdict();
    EXPECT_EQ(program.order, "owowww");
    EXPECT_THAT(program.withdrawn, ElementsAre(Pair(1, HasSubstr("120")), Pair(2, HasSubstr("none of"))));
    EXPECT_EQ(verdict.total.value().original_us, 400);
    EXPECT_EQ(verdict.total.value().tuned_us, 350);
    EXPECT_TRUE(verdict.kernels[0].is_replaced && !verdict.kernels[1].is_replaced);
}

TEST(ProgramTrial, WithdrawsWhatSavesLessThanItCostsTheHost) {
    MadeUpProgram program{.tuned_us = {80, 95}, .launches = 20};
    EXPECT_TRUE(program.verdict().kernels[0].is_replaced);
    EXPECT_THAT(program.withdrawn, ElementsAre(Pair(1, HasSubstr("saves less than it costs"))));
    MadeUpProgram graph{.tuned_us = {95}, .launches = 20, .is_graph = true};
    EXPECT_TRUE(graph.verdict().kernels[0].is_replaced);
}

TEST(ProgramTrial, WarnsWhereTheHostMaySetThePace) {
    const auto warnings = [](std::uint64_t each_us, bool is_graph) {
        return MadeUpProgram{
            .tuned_us = {2000 * each_us}, .launches = 2000, .original_us = 40'000, .is_graph = is_graph}
            .verdict()
            .warnings;
    };
    EXPECT_THAT(warnings(4, false), ElementsAre(HasSubstr("4.05 us of work for each launch")));
    EXPECT_THAT(warnings(4, true), ElementsAre());
    EXPECT_THAT(warnings(9, false), ElementsAre());
}

TEST(ProgramTrial, GivesTheHostsTimeWhereItMayDifferAndIsSeen) {
    MadeUpProgram brief{.tuned_us = {10}, .host_us = {500, 400}};
    EXPECT_EQ(brief.verdict().host.value().speedup(), 1.25);
    EXPECT_EQ(brief.order, "owowOWOW");
    MadeUpProgram lengthy{.tuned_us = {20'000}, .original_us = 40'000, .host_us = {40'500, 20'500}};
    EXPECT_FALSE(lengthy.verdict().host);
    EXPECT_EQ(lengthy.order, "owow");
    MadeUpProgram busy{.tuned_us = {10}, .host_us = {500, 400}, .elsewhere_us = 150};
    EXPECT_FALSE(busy.verdict().host);
    MadeUpProgram polling{.tuned_us = {50}, .original_us = 4000, .host_us = {300, 400}};
    const Verdict verdict = polling.verdict();
    EXPECT_FALSE(verdict.host);
    EXPECT_TRUE(verdict.kernels[0].is_replaced);
}

TEST(ProgramTrial, ReadsTheProgramsTimersLastAndOnlyIfItHasAny) {
    MadeUpProgram program{.tuned_us = {50, 120}, .outputs = {"took 6 ms", "took 3 ms"}, .spare_runs = 4};
    EXPECT_EQ(program.verdict().own.timers.at(0).speedup.value, 2);
    EXPECT_EQ(program.order, "owowwwPRPR");
    MadeUpProgram silent{.tuned_us = {50}, .outputs = {"done"}};
    EXPECT_EQ(silent.verdict().own.runs, 0);
    EXPECT_EQ(silent.order, "owowP");
    MadeUpProgram with_no_winner{.tuned_us = {120}, .outputs = program.outputs};
    EXPECT_EQ(with_no_winner.verdict().own.runs, 0);
}

TEST(ProgramTrial, SpendsSpareTimeOnlyWhileATimersGainIsUnsure) {
    const std::vector<std::string> steady{"a 5 s", "a 4 s"}, noisy{"a 5 s", "a 4 s", "a 6 s", "a 3 s"};
    const auto runs = [](MadeUpProgram program) { return program.verdict().own.runs; };
    EXPECT_EQ(runs({.tuned_us = {10}, .outputs = steady}), 5);
    EXPECT_EQ(runs({.tuned_us = {10}, .outputs = noisy}), 25);
    EXPECT_EQ(runs({.tuned_us = {10}, .outputs = noisy, .spare_runs = 16}), 8);
    EXPECT_EQ(runs({.tuned_us = {10}, .runs_until_interrupt = 11, .outputs = noisy}), 3);
}

TEST(ProgramTrial, WithdrawsWhatLosesByTheHostsClockInFurtherRuns) {
    MadeUpProgram losing{.tuned_us = {380}, .original_us = 480, .host_us = {700, 760, 720, 750}, .rounds = 5};
    const Verdict verdict = losing.verdict();
    EXPECT_EQ(losing.host_runs, 30);
    EXPECT_THAT(losing.withdrawn, ElementsAre(Pair(0, HasSubstr("host's clock the program took 760"))));
    EXPECT_FALSE(verdict.host);
    EXPECT_EQ(verdict.total.value().speedup(), 1);
}

TEST(ProgramTrial, KeepsWhatLosesByTheHostsClockInNoisyOrFewRuns) {
    for (MadeUpProgram program :
         {MadeUpProgram{
              .tuned_us = {380}, .original_us = 480, .host_us = {700, 800, 640, 740, 820, 620}, .rounds = 5},
          MadeUpProgram{.tuned_us = {380}, .original_us = 480, .host_us = {700, 740}, .rounds = 2}}) {
        EXPECT_EQ(program.verdict().host.value().tuned_us, 740);
        EXPECT_THAT(program.withdrawn, ElementsAre());
    }
}

TEST(ProgramTrial, WithdrawsASmallGainThatFirstLaunchesWouldOutweigh) {
    MadeUpProgram brief{.tuned_us = {80}, .host_us = {700, 690}};
    EXPECT_FALSE(brief.verdict().kernels[0].is_replaced);
    EXPECT_THAT(brief.withdrawn, ElementsAre(Pair(0, HasSubstr("route their first launches"))));
    MadeUpProgram longer{.tuned_us = {80}, .host_us = {7000, 6990}};
    EXPECT_TRUE(longer.verdict().kernels[0].is_replaced);
}

TEST(ProgramTrial, ForgivesALargeGainWhatItCostsOnce) {
    MadeUpProgram once{.tuned_us = {40}, .host_us = {700, 3700}, .rounds = 3};
    EXPECT_THAT(once.verdict().warnings, ElementsAre(HasSubstr("so short a run")));
    EXPECT_THAT(once.withdrawn, ElementsAre());
    MadeUpProgram each_time{
        .tuned_us = {3000}, .launches = 2000, .original_us = 6000, .host_us = {8000, 8600}, .rounds = 3};
    EXPECT_FALSE(each_time.verdict().kernels[0].is_replaced);
}

TEST(ProgramTrial, KeepsAnEarlierCommandsWinnerUnlessItLoses) {
    MadeUpProgram program{.tuned_us = {100, 0, 120}, .are_new = false};
    EXPECT_TRUE(program.verdict().kernels[0].is_replaced);
    EXPECT_THAT(program.withdrawn, ElementsAre(Pair(2, HasSubstr("120"))));
}

TEST(ProgramTrial, WithdrawsAllIfTheProgramFailsOrLoses) {
    for (MadeUpProgram program :
         {MadeUpProgram{.tuned_us = {50, 50}, .ending_with_winners = "exit status 1"},
          MadeUpProgram{
              .tuned_us = {50, 50}, .host_us = {700, 600}, .ending_by_hosts_clock = "exit status 1"},
          MadeUpProgram{.tuned_us = {50, 50}, .outputs = {"a 2 s", "a 1 s"}, .plain_ending = "exit status 1"},
          MadeUpProgram{.tuned_us = {50, 50}, .neighbour_loses_us = 110}}) {
        EXPECT_EQ(program.verdict().total.value().speedup(), 1);
        EXPECT_EQ(program.withdrawn.size(), 2);
    }
}

TEST(ProgramTrial, KeepsTheWinnersIfAPlainRunFailsWithoutThem) {
    MadeUpProgram program{.tuned_us = {50}, .outputs = {"a 2 s"}, .plain_ending_as_built = "exit status 4"};
    const Verdict verdict = program.verdict();
    EXPECT_TRUE(verdict.kernels[0].is_replaced);
    EXPECT_THAT(verdict.warnings, ElementsAre(HasSubstr("without winners ended with exit status 4")));
}

TEST(ProgramTrial, ReportsNoTimeThatItDidNotMeasure) {
    MadeUpProgram before_any{.tuned_us = {50}, .runs_until_interrupt = 1};
    EXPECT_FALSE(before_any.verdict().total);
    MadeUpProgram by_the_host{.tuned_us = {50}, .runs_until_interrupt = 6, .host_us = {700, 600}};
    const Verdict verdict = by_the_host.verdict();
    EXPECT_TRUE(verdict.total && !verdict.host);
    EXPECT_THAT(verdict.warnings, ElementsAre(HasSubstr("interrupted before the host's clock")));
    MadeUpProgram after_a_withdrawal{.tuned_us = {50, 120}, .runs_until_interrupt = 2};
    EXPECT_FALSE(after_a_withdrawal.verdict().total);
    EXPECT_EQ(after_a_withdrawal.withdrawn.size(), 1);
}

}  // namespace
}  // namespace warptune::program
