// Which of a program's time counts as launching and waiting, with made-up moments.
#include "tools/preload/record/host_time.hpp"

#include <gtest/gtest.h>

namespace warptune::record {
namespace {

using enum HostTime::Call;

struct TimedCall {
    HostTime::Call call;
    int begin_us;
    int end_us;
};

HostTime::Moment moment(int time_us) {
    return HostTime::Moment(std::chrono::seconds(1) + std::chrono::microseconds(time_us));
}

HostTime after(std::initializer_list<TimedCall> calls) {
    HostTime time;
    for (const auto& [call, begin_us, end_us] : calls) {
        time.begin(call, moment(begin_us));
        time.end(call, moment(end_us));
    }
    return time;
}

std::int64_t counted_us(std::initializer_list<TimedCall> calls) {
    return after(calls).total() / std::chrono::microseconds(1);
}

TEST(HostTime, RunsFromTheLoadBeforeALaunchToTheEndOfItsWait) {
    EXPECT_EQ(counted_us({{load, 0, 130}, {load, 131, 135}, {launch, 140, 290}, {wait, 293, 1000}}), 1000);
}

TEST(HostTime, LeavesOutWhatIsNotOnTheWayToALaunch) {
    EXPECT_EQ(counted_us({{load, 0, 500},
                          {wait, 1000, 2000},
                          {launch, 5000, 5010},
                          {wait, 5010, 5020},
                          {load, 5030, 6000}}),
              20);
}

TEST(HostTime, LeavesOutTheProgramsOwnWork) {
    EXPECT_EQ(counted_us({{launch, 0, 10}, {wait, 10, 50}, {launch, 900, 910}, {wait, 910, 920}}), 70);
    EXPECT_EQ(counted_us({{launch, 0, 10}, {wait, 10, 50}, {wait, 90, 95}}), 55);
}

TEST(HostTime, TellsWhereKernelsMayRunUnseen) {
    const HostTime time =
        after({{launch, 0, 250}, {wait, 900, 910}, {launch, 2000, 2010}, {wait, 2010, 2020}});
    EXPECT_EQ(time.total(), std::chrono::microseconds(280));
    EXPECT_EQ(time.elsewhere(), std::chrono::microseconds(650));
    EXPECT_EQ(counted_us({{launch, 0, 250}}), 0);
}

TEST(HostTime, CountsThreadsThatOverlapOnce) {
    HostTime time;
    time.begin(launch, moment(0));
    time.end(launch, moment(10));
    time.begin(wait, moment(10));
    time.begin(launch, moment(500));
    time.end(launch, moment(510));
    time.begin(wait, moment(510));
    time.end(wait, moment(1000));
    time.end(wait, moment(2000));
    EXPECT_EQ(time.total(), std::chrono::microseconds(2000));
}

}  // namespace
}  // namespace warptune::record
