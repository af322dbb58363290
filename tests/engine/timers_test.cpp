// Reading a program's own timers from what it prints.
#include "tuner/program/timers.hpp"

#include <fmt/format.h>
#include <gmock/gmock.h>

namespace warptune::program {
namespace {

std::string times_text(std::string_view output) {
    std::string text;
    for (const PrintedTime& time : times_in(output))
        text += fmt::format("[{}|{}|{:g}]", time.label, time.count, time.sum_us);
    return text;
}

TEST(Timers, AreNumbersWithAUnitOfTime) {
    EXPECT_EQ(times_text("solve: 2.5 ms\n"), "[solve|1|2500]");
    EXPECT_EQ(times_text("Mean time (pass2) = 1.5e-3 (s)"), "[Mean time (pass2)|1|1500]");
    EXPECT_EQ(times_text("blur 3.0ms/frame, copy 40 µs, all 1 Second.\n"),
              "[blur|1|3000][copy|1|40][all|1|1e+06]");
    EXPECT_EQ(times_text("17 ns for a lookup\n"), "[for a lookup|1|0.017]");
    EXPECT_EQ(times_text("sorting\n  8 ms\n"), "[sorting|1|8000]");
    EXPECT_EQ(times_text("kernel time (ms) : 4\n"), "[kernel time (ms)|1|4000]");
    EXPECT_EQ(times_text("Elapsed, in seconds:\n0.25\n"), "[Elapsed, in seconds|1|250000]");
    EXPECT_EQ(times_text("{\"wall_us\": 7, \"items\": 9}"), "[{\"wall_us\"|1|7]");
}

TEST(Timers, AreNotRatesCountsOrPartsOfNumbers) {
    for (const char* output :
         {"", "7", "900 GB/s\n", "GB/s: 900\n", "frames per second: 60\n", "steps_per_sec=60\n", "4 steps\n",
          "1,234.5 ms\n", "2,5 ms\n", "00:01:02.5 s\n", "1m30s\n", "2 min 30 s\n", "offset -3 ms\n", "v2s\n",
          "size time(ms):\n1024 3.5\n", "12 ms_total\n", "1e999 s\n"})
        EXPECT_EQ(times_text(output), "") << output;
}

TEST(Timers, OfOneLabelAddUpWhateverItsNumbers) {
    EXPECT_EQ(times_text("frame 9: 1 ms\nframe 10: 2 ms\npass1 5 us\npass2 6 us\n"),
              "[frame 9|2|3000][pass1|1|5][pass2|1|6]");
}

TEST(Timers, ReadAlikeHoweverTheLinesEnd) {
    EXPECT_EQ(times_text("a\t\x07: 1 ms\r\nin  (s):\r\n2\r\n"), "[a|1|1000][in (s)|1|2e+06]");
}

TEST(Timers, CountOnlyWhereEveryRunPrintsThemAndTheyChange) {
    const std::vector original{times_in("dt 1 ms\nstep 8 ms\nretry 1 ms\nidle 1 ms\nload 3 ms"),
                               times_in("dt 1 ms\nstep 12 ms\nretry 2 ms\nidle 1 ms\nload 4 ms")};
    const std::vector tuned{times_in("dt 1 ms\nstep 4 ms\nretry 1 ms\nretry 1 ms\nidle 0 ms"),
                            times_in("dt 1 ms\nstep 6 ms\nretry 1 ms\nidle 0 ms\nload 3 ms")};
    const std::vector<Timer> timers = timers_of(original, tuned);
    ASSERT_EQ(timers.size(), 1);
    EXPECT_EQ(timers[0].label, "step");
    EXPECT_EQ(timers[0].times.original_us, 10'000);
    EXPECT_EQ(timers[0].speedup.value, 2);
    EXPECT_EQ(timers[0].speedup.high, 3);
}

}  // namespace
}  // namespace warptune::program
