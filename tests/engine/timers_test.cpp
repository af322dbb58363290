// Reading a program's own timers from what it prints.
#include "tuner/program/timers.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <gmock/gmock.h>

namespace warptune::program {
namespace {

std::string times_text(std::string_view output) {
    std::string text;
    for (const PrintedTime& time : times_in(output))
        text += fmt::format("[{}|{:g}]", time.labels[0], fmt::join(time.times_us, " "));
    return text;
}

TEST(Timers, AreNumbersWithAUnitOfTime) {
    EXPECT_EQ(times_text("solve: 2.5 ms\n"), "[solve|2500]");
    EXPECT_EQ(times_text("Mean time (pass2) = 1.5e-3 (s)"), "[Mean time (pass2)|1500]");
    EXPECT_EQ(times_text("blur 3.0ms/frame, copy 40 µs, all 1 Second.\n"), "[blur|3000][copy|40][all|1e+06]");
    EXPECT_EQ(times_text("17 ns for a lookup\n"), "[for a lookup|0.017]");
    EXPECT_EQ(times_text("sorting\n  8 ms\n"), "[sorting|8000]");
    EXPECT_EQ(times_text("kernel time (ms) : 4\n"), "[kernel time (ms)|4000]");
    EXPECT_EQ(times_text("Elapsed, in seconds:\n0.25\n"), "[Elapsed, in seconds|250000]");
    EXPECT_EQ(times_text("{\"wall_us\": 7, \"items\": 9}"), "[{\"wall_us\"|7]");
}

TEST(Timers, AreNotRatesCountsOrPartsOfNumbers) {
    for (const char* output : {"",
                               "7",
                               "900 GB/s\n",
                               "GB/s: 900\n",
                               "frames per second: 60\n",
                               "steps_per_sec=60\n",
                               "4 steps\n",
                               "1,234.5 ms\n",
                               "2,5 ms\n",
                               "00:01:02.5 s\n",
                               "1m30s\n",
                               "2 min 30 s\n",
                               "offset -3 ms\n",
                               "v2s\n",
                               "size time(ms):\n1024 3.5\n",
                               "12 ms_total\n",
                               "1e999 s\n",
                               "123.4 ns/day",
                               "61.4 MS/s",
                               "tokens_sec: 1200",
                               "GB_s=900",
                               "12.5 ± 0.3 ms",
                               "12.5 +/- 0.3 ms",
                               "1m 30s",
                               "2 mins 30 secs",
                               "1 s 234 ms in all",
                               "1'234 ms",
                               "1 234 ms",
                               "min/avg/max = 1.0/2.0/9.0 ms",
                               "N, time(ms):\n1024, 3.5",
                               "1.2 ms 3.4 ms"})
        EXPECT_EQ(times_text(std::string("work ") + output), "") << output;
}

TEST(Timers, ShareALabelWhateverItsNumbers) {
    EXPECT_EQ(times_text("frame 9: 1 ms\nframe 10: 2 ms\npass1 5 us\npass2 6 us\n"),
              "[frame 9|1000 2000][pass1|5][pass2|6]");
}

TEST(Timers, ReadAlikeHoweverTheLinesEndOrAreColoured) {
    EXPECT_EQ(times_text("\x1B[32mkernel \x1B[1m125 ms\x1B[0m\x1B["), "[kernel|125000]");
    EXPECT_EQ(times_text("a\t\x07: 1 ms\r\nin  (s):\r\n2\r\n"), "[a|1000][in (s)|2e+06]");
}

TEST(Timers, OfOneLabelStayApartUnlessTheyAreMany) {
    const std::vector<PrintedTimes> original{
        times_in("CPU\n time: 900 ms\nGPU\n time: 3 ms\nf 1 s\nf 2 s\nf 3 s\nf 4 s\nf 5 s")};
    const std::vector<PrintedTimes> tuned{
        times_in("CPU\n time: 900 ms\nGPU\n time: 1 ms\nf 1 s\nf 1 s\nf 1 s\nf 1 s\nf 1 s")};
    const std::vector<Timer> timers = timers_of(original, tuned);
    ASSERT_EQ(timers.size(), 2);
    EXPECT_EQ(timers[0].label, "time #2");
    EXPECT_EQ(timers[0].speedup.value, 3);
    EXPECT_EQ(timers[1].count, 5);
    EXPECT_EQ(timers[1].times.original_us, 15e6);
}

TEST(Timers, NeverStandUnderAnotherSizesLabel) {
    const auto labels = [](const std::string& output) {
        const std::vector<PrintedTimes> original{times_in(output + "2 ms")}, tuned{times_in(output + "1 ms")};
        std::string text;
        for (const Timer& timer : timers_of(original, tuned)) text += "[" + timer.label + "]";
        return text;
    };
    EXPECT_EQ(labels("n=1024: 1 ms\nn=65536: "), "[n=65536]");
    EXPECT_EQ(labels("n=1: 1 ms\nn=2: 1 ms\nn=3: 1 ms\nn=4: 1 ms\nn=5.5: "), "[n=*]");
    EXPECT_EQ(times_in("./a.out pass2 12.5 wait... 1 ms").at(0).key, "./a.out pass2 * wait...");
    EXPECT_EQ(labels("n=1: 1 ms\nn=1: 1 ms\nn=1: 1 ms\nn=1: 1 ms\nn=1: "), "[n=1]");
}

TEST(Timers, CountOnlyWhereEveryRunPrintsThemAndTheyChange) {
    const std::vector<PrintedTimes> original{
        times_in("dt 1 ms\nstep 8 ms\nretry 1 ms\nidle 1 ms\nload 3 ms"),
        times_in("dt 1 ms\nstep 12 ms\nretry 2 ms\nidle 1 ms\nload 4 ms")};
    const std::vector<PrintedTimes> tuned{times_in("dt 1 ms\nstep 4 ms\nretry 1 ms\nretry 1 ms\nidle 0 ms"),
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
