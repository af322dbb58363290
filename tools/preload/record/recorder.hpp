// Watches one process's launches for the command: times them, takes the wanted ones, and writes the report.
#pragma once

#include <atomic>
#include <chrono>

#include "tools/preload/record/event_clock.hpp"
#include "tools/preload/record/graph_copy.hpp"
#include "tools/preload/record/launch_taker.hpp"
#include "tools/preload/record/tally.hpp"
#include "tools/preload/record/winner_times.hpp"

namespace warptune::record {

// One to a process, and never destroyed: launches and CUPTI's records can come while the program exits.
class Recorder {
public:
    // `below` is what a launch is passed on to.
    Recorder(std::filesystem::path folder, capture::Request request, hooks::NextLaunch below);

    // Once the driver has started.
    void start_clock(WorkListener listener);

    int launch(const hooks::KernelLaunch& launch) noexcept;
    // `whole` launches the program's instance.
    int launch_graph(cu::GraphExec exec, cu::Stream stream, const std::function<int()>& whole) noexcept;

    // With no graph, the instance is gone.
    void set_graph(cu::GraphExec exec, cu::Graph graph);
    void change_graph(cu::GraphExec exec, const std::function<void(GraphCopy&)>& change);
    void before_context_ends();
    void after_context_ends(cu::Context context);

    void add_record(const GpuWork& work, std::uint64_t start_ns, std::uint64_t time_ns);
    void add_winners_work(const hooks::Kernel& original, const GpuWork& work);

private:
    // With no `queue`, it is only counted, since its graph is launched whole.
    int watch(const hooks::KernelLaunch& launch, const std::string& obstacle,
              const std::function<int()>& queue);
    int queue_timed(const hooks::KernelLaunch& launch, const std::function<int()>& queue);
    void wait_for_turn(int device) const;
    void before_launches();
    void after_launches();
    void note_failure(const std::exception& error) noexcept;

    void report_until_exit();
    void collect_times(bool is_last);
    void save_report() noexcept;
    // Whether the command that asked for the report has been killed, or has finished.
    bool is_abandoned() const;
    void finish();
    [[noreturn]] void stop_program();

    const std::filesystem::path folder_;
    const capture::Request request_;
    const std::filesystem::file_time_type requested_at_;
    const hooks::NextLaunch below_;
    const int process_;
    enum class Clock { none, cupti, events } clock_ = Clock::none;

    // Held through each launch, so that no other thread launches while a snapshot is taken.
    std::timed_mutex launch_mutex_;
    LaunchTaker taker_;
    EventClock events_;
    std::map<cu::GraphExec, GraphCopy> graphs_;
    std::uint64_t launches_ = 0;
    bool has_begun_ = false;

    // Never held while the GPU is waited for, so that the report can still be saved.
    std::mutex report_mutex_;
    capture::Report report_;
    Tally tally_;
    WinnerTimes winner_times_;
    std::map<GpuWork, std::deque<Tally::Ticket>> awaited_;  // launches whose records are to come

    std::mutex flush_mutex_;
    std::atomic<bool> has_ended_ = false;
};

}  // namespace warptune::record
