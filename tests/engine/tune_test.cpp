// The engine inside a process that is not `warptune`, on the test driver.
#include "tuner/engine/tune.hpp"

#include <csignal>
#include <thread>

#include "core/input_error.hpp"
#include "tests/cli/tuning_test.hpp"
#include "tuner/worker/worker_program.hpp"

namespace warptune::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::ThrowsMessage;

// What a call must leave as it found it.
struct ProcessState {
    std::ptrdiff_t open_files = entries("/proc/self/fd");
    bool has_children = waitpid(-1, nullptr, WNOHANG) != -1;
    std::vector<void (*)(int)> handlers{handler(SIGINT), handler(SIGTERM), handler(SIGUSR1),
                                        handler(SIGPIPE)};

    bool operator==(const ProcessState&) const = default;

    static std::ptrdiff_t entries(const char* folder) {
        return std::distance(std::filesystem::directory_iterator(folder), {});
    }
    static sighandler_t handler(int signal) {
        struct sigaction action {};
        sigaction(signal, nullptr, &action);
        return action.sa_handler;
    }
};

class Listener final : public Observer {
public:
    void on_ready() override { events.emplace_back("ready"); }
    void on_run_start(const RunStart& start) override { events.push_back("start " + start.problem); }
    void on_run_end(const RunResult& result) override {
        events.push_back("end " + result.run.subject.sizes.at("n").text());
    }
    void on_progress(const Progress& progress) override {
        EXPECT_EQ(std::this_thread::get_id(), caller_);
        tried = progress.tried;
        if (throws && tried > 0) throw std::logic_error("the caller's own");
    }
    // It says so only once, as a host that polls for a key press would.
    bool stop_requested() override { return tried > 0 && std::exchange(stops, false); }

    bool stops = false;
    bool throws = false;
    std::size_t tried = 0;
    std::vector<std::string> events;

private:
    std::thread::id caller_ = std::this_thread::get_id();
};

class Engine : public TuningTest {
protected:
    void SetUp() override {
        for (const auto& [name, value] : environment) setenv(name.c_str(), value.c_str(), 1);
        use_worker_program(built_file("WARPTUNE_TESTED_COMMAND", WARPTUNE_COMMAND));
    }
    void TearDown() override {
        for (const auto& [name, value] : environment) unsetenv(name.c_str());
    }

    Request request_for(const std::vector<int>& sizes) const {
        std::vector<Problem> problems;
        problems.reserve(sizes.size());
        for (const int size : sizes)
            problems.push_back(load_problem(scratch / "p.toml", {.sizes = {{"n", size}}}));
        return {
            .subject = problems, .database = scratch / "engine.db", .budget = {}, .compiling = {.jobs = 1}};
    }
};

TEST_F(Engine, TunesAgainAndAgainInSilenceAndLeavesNothingBehind) {
    write_doubling("if (MODE == 2) return;", 3);
    const ProcessState before;
    ::testing::internal::CaptureStdout();
    ::testing::internal::CaptureStderr();
    Listener listener;
    Observer deaf;
    Outcome first, second;
    // An exception that passed would leave the test's own output captured.
    EXPECT_NO_THROW(first = warptune::tune(request_for({300, 200}), listener));
    EXPECT_NO_THROW(second = warptune::tune(request_for({200}), deaf));
    const std::string printed = ::testing::internal::GetCapturedStderr();
    EXPECT_EQ(::testing::internal::GetCapturedStdout() + printed, "");
    EXPECT_EQ(ProcessState(), before);

    EXPECT_THAT(listener.events, ElementsAre("ready", "start p", "end 300", "start p", "end 200"));
    EXPECT_EQ(listener.tried, 3);
    ASSERT_EQ(first.runs.size(), 2);
    const RunResult& result = first.runs.back();
    EXPECT_EQ(result.run.strategy, "exhaustive");
    ASSERT_EQ(result.search.tried.size(), 3);
    for (const Tried& tried : result.search.tried)
        EXPECT_EQ(tried.measurement.status, result.knobs.at(0).values.at(tried.config.at(0)) == Value(2)
                                                ? Status::mismatch
                                                : Status::ok);
    EXPECT_EQ(second.runs.at(0).search.reused, 3);
    EXPECT_EQ(json({"query", "p", "--db", "engine.db", "--size", "n=200"})["time_us"],
              second.runs.at(0).best.time_us.value);
}

TEST_F(Engine, AStopOrAnExceptionEndsOnlyItsOwnCall) {
    write_doubling("", 4000);
    const ProcessState before;
    Listener throwing;
    throwing.throws = true;
    EXPECT_THROW(warptune::tune(request_for({100}), throwing), std::logic_error);
    EXPECT_EQ(ProcessState(), before);

    Listener stopping;
    stopping.stops = true;
    const Outcome stopped = warptune::tune(request_for({300, 200}), stopping);
    EXPECT_THAT(stopping.events, ElementsAre("ready", "start p", "end 300"));
    EXPECT_EQ(stopped.planned_runs, 2);
    EXPECT_EQ(stopped.runs.at(0).search.ending, Ending::interrupted);
    EXPECT_GT(stopped.runs.at(0).best.time_us.value, 0) << "the finals still run";

    Request next = request_for({200});
    next.budget = {.count = 2};
    EXPECT_EQ(warptune::tune(next, stopping).runs.at(0).search.ending, Ending::budget);
}

TEST_F(Engine, RefusesARequestThatCannotBeMet) {
    write_doubling("", 2);
    const std::vector<std::pair<std::string, void (*)(Request&)>> mistakes{
        {"no problem", [](Request& request) { request.subject = {}; }},
        {"no program", [](Request& request) { request.subject = CaptureRequest{.source = "k.cu"}; }},
        {"count must be above 0", [](Request& request) { request.budget.count = 0; }},
        {"timeout must be above 0", [](Request& request) { request.timeout_s = -1; }},
        {"'modle'", [](Request& request) { request.strategy = "modle"; }},
        {"no GPU -1", [](Request& request) { request.gpus.ordinal = -1; }},
        {"at least one job", [](Request& request) { request.compiling.jobs = 0; }},
        {"no recording of p", [](Request& request) { request.replay.emplace(); }},
        {"one real GPU", [](Request& request) { request.record = request.gpus.all = true; }}};
    Observer deaf;
    for (const auto& [message, spoil] : mistakes) {
        Request request = request_for({100});
        spoil(request);
        EXPECT_THAT([&] { warptune::tune(request, deaf); }, ThrowsMessage<InputError>(HasSubstr(message)));
    }
    EXPECT_FALSE(std::filesystem::exists(scratch / "engine.db"));
}

}  // namespace
}  // namespace warptune::testing
