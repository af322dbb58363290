#include "tools/preload/record/recorder.hpp"

#include <unistd.h>

#include <csignal>
#include <fstream>
#include <thread>

#include "db/library/gpu.hpp"
#include "tools/preload/record/files.hpp"
#include "tools/preload/run/run.hpp"

namespace warptune::record {
namespace {

using capture::Purpose;

constexpr std::chrono::milliseconds report_period(250);

}  // namespace

Recorder::Recorder(std::filesystem::path folder, capture::Request request, hooks::NextLaunch below)
    : folder_(std::move(folder)),
      request_(std::move(request)),
      requested_at_(std::filesystem::last_write_time(folder_ / capture::request_file)),
      below_(below),
      process_(getpid()),
      taker_(request_, folder_),
      tally_(request_.kernels) {}

void Recorder::start_clock(WorkListener listener) {
    if (std::filesystem::exists(folder_ / capture::stop_file)) _exit(0);
    if (request_.purpose != Purpose::record) {
        clock_ =
            start_cupti_clock(listener, request_.purpose == Purpose::time) ? Clock::cupti : Clock::events;
        const std::lock_guard lock(report_mutex_);
        report_.clock = clock_ == Clock::cupti ? "CUPTI" : "events";
    }
    save_report();
}

void Recorder::note_failure(const std::exception& error) noexcept {
    hooks::quietly([&] {
        const std::lock_guard lock(report_mutex_);
        if (report_.failure.empty()) report_.failure = error.what();
    });
    save_report();
}

void Recorder::wait_for_turn(int device) const {
    std::error_code error;
    std::filesystem::create_symlink(uuid_of(device), folder_ / capture::wanted_gpu_link, error);
    while (std::filesystem::is_symlink(folder_ / capture::wanted_gpu_link)) {
        if (is_abandoned()) _exit(1);
        std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
}

void Recorder::before_launches() {
    if (std::exchange(has_begun_, true)) return;
    int device = 0;
    cuda().context_device.unchecked(&device);
    {
        const std::lock_guard lock(report_mutex_);
        report_.device = device;
    }
    hooks::quietly([&] { wait_for_turn(device); });
    // By now the runtime has registered its own handler, which ends the context, and so runs after this one.
    static Recorder* const only = this;
    std::atexit([] { hooks::quietly([] { only->finish(); }); });
    std::thread([this] { hooks::quietly([this] { report_until_exit(); }); }).detach();
}

void Recorder::after_launches() {
    const bool has_enough = (request_.stop_when_recorded && taker_.has_all()) ||
                            (request_.most_launches != 0 && launches_ >= request_.most_launches);
    if (!has_enough || hooks::any_stream_is_captured()) return;
    cuda().synchronize_context.unchecked();
    events_.drain();
    stop_program();
}

int Recorder::queue_timed(const hooks::KernelLaunch& launch, const std::function<int()>& queue) {
    int device = 0;
    cuda().context_device.unchecked(&device);
    const bool has_tickets = request_.purpose != Purpose::time;
    Tally::Ticket ticket;
    std::unique_lock lock(report_mutex_);
    if (has_tickets)
        ticket = tally_.add_launch(launch, device);
    else
        winner_times_.add_launch(*launch.kernel);
    const bool awaits_record = has_tickets && clock_ == Clock::cupti;
    if (awaits_record) awaited_[work_of(launch)].push_back(ticket);
    lock.unlock();
    if (!queue) return cu::success;

    if (clock_ == Clock::events) {
        // A kernel or a winner is loaded when it is first needed, which must not be between the events.
        hooks::quietly([&] {
            int unused = 0;
            cuda().function_attribute(&unused, cu::most_threads, launch.kernel->function());
            run::prepare_for(launch);
        });
        return events_.time(
            launch.stream, queue, [this, ticket, kernel = launch.kernel](std::uint64_t time_ns) {
                const std::lock_guard held(report_mutex_);
                ticket.group ? tally_.add_time(ticket, time_ns) : winner_times_.add_time(*kernel, time_ns);
            });
    }
    const int result = queue();
    if (result != cu::success && awaits_record) {
        lock.lock();
        const auto awaited = awaited_.find(work_of(launch));
        if (awaited != awaited_.end()) awaited->second.pop_back();
        if (awaited != awaited_.end() && awaited->second.empty()) awaited_.erase(awaited);
    }
    return result;
}

int Recorder::watch(const hooks::KernelLaunch& launch, const std::string& obstacle,
                    const std::function<int()>& queue) {
    std::optional<int> result;
    std::function<int()> queue_once;
    if (queue) queue_once = [&] { return *(result = queue()); };
    launches_++;
    try {
        const std::vector<capture::TakenLaunch> taken =
            taker_.watch(launch, obstacle, [&] { return queue_timed(launch, queue_once); });
        for (const capture::TakenLaunch& one : taken)
            save({.taken = {one}}, folder_ / ("taken-" + capture::claim_file(one.kernel, one.launch)));
        if (!taken.empty() && taker_.has_all()) save_report();
    } catch (const std::exception& error) {
        note_failure(error);
    }
    return result ? *result : queue ? queue() : cu::success;
}

int Recorder::launch(const hooks::KernelLaunch& launch) noexcept {
    if (has_ended_ || hooks::is_being_captured(launch.stream)) return below_(launch);
    const std::lock_guard lock(launch_mutex_);
    const library::BesideCapture beside;
    hooks::quietly([&] { before_launches(); });
    const int result = watch(launch, "", [&] { return below_(launch); });
    hooks::quietly([&] { after_launches(); });
    return result;
}

int Recorder::launch_graph(cu::GraphExec exec, cu::Stream stream,
                           const std::function<int()>& whole) noexcept {
    const std::lock_guard lock(launch_mutex_);
    const auto known = graphs_.find(exec);
    if (has_ended_ || known == graphs_.end() || hooks::is_being_captured(stream)) return whole();
    GraphCopy& graph = known->second;
    const library::BesideCapture beside;
    std::optional<int> result;
    try {
        before_launches();
        const std::vector<const hooks::KernelLaunch*> launches = graph.launches();
        if (clock_ == Clock::events || taker_.wants_any(launches))
            result = graph.run(stream, [&](const hooks::KernelLaunch& launch) {
                return watch(launch, "", [&] { return below_(launch); });
            });
        if (!result) {
            for (const hooks::KernelLaunch* launch : launches) watch(*launch, graph.obstacle(), {});
            const std::lock_guard held(report_mutex_);
            if (clock_ == Clock::events) report_.untimed = graph.obstacle();
        }
    } catch (const std::exception& error) {
        note_failure(error);
    }
    if (!result) result = whole();
    hooks::quietly([&] { after_launches(); });
    return *result;
}

void Recorder::set_graph(cu::GraphExec exec, cu::Graph graph) {
    const std::lock_guard lock(launch_mutex_);
    const library::BesideCapture beside;
    graphs_.erase(exec);
    if (graph) graphs_.try_emplace(exec, graph);
}

void Recorder::change_graph(cu::GraphExec exec, const std::function<void(GraphCopy&)>& change) {
    const std::lock_guard lock(launch_mutex_);
    if (const auto known = graphs_.find(exec); known != graphs_.end()) change(known->second);
}

void Recorder::before_context_ends() {
    const std::lock_guard lock(launch_mutex_);
    if (has_ended_ || !has_begun_) return;
    const library::BesideCapture beside;
    events_.drain();
    collect_times(false);
}

void Recorder::after_context_ends(cu::Context context) {
    const std::lock_guard lock(launch_mutex_);
    for (auto& [exec, graph] : graphs_) graph.abandon(context);
}

// Launches of one kernel and shape are taken to finish in the order that they were made.
void Recorder::add_record(const GpuWork& work, std::uint64_t start_ns, std::uint64_t time_ns) {
    const std::lock_guard lock(report_mutex_);
    if (request_.purpose == Purpose::time) return winner_times_.add_time(work, start_ns, time_ns);
    const auto awaited = awaited_.find(work);
    if (awaited == awaited_.end())
        return tally_.add_stray_time(lasting_symbol(work.symbol), {work.grid, work.block}, time_ns);
    tally_.add_time(awaited->second.front(), time_ns);
    awaited->second.pop_front();
    if (awaited->second.empty()) awaited_.erase(awaited);
}

void Recorder::add_winners_work(const hooks::Kernel& original, const GpuWork& work) {
    const std::lock_guard lock(report_mutex_);
    winner_times_.add_winners_work(original, work);
}

// CUPTI's own periodic flush hands over only full buffers, so an interrupted program would report nothing.
void Recorder::report_until_exit() {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, nullptr);  // they are the program's
    const library::BesideCapture beside;
    const auto began = std::chrono::steady_clock::now();
    for (;;) {
        std::this_thread::sleep_for(report_period);
        if (has_ended_) return;
        if (is_abandoned()) _exit(1);
        const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - began;
        const bool is_late = request_.limit_s > 0 && elapsed.count() >= request_.limit_s;
        if (clock_ != Clock::cupti) {
            // A launch can hold the lock for long, while it waits for room in its stream.
            const std::unique_lock lock(launch_mutex_, report_period);
            if (has_ended_) return;
            if (lock) events_.collect();
            if (is_late && (lock || clock_ == Clock::events)) stop_program();
        } else if (is_late) {
            stop_program();
        }
        collect_times(false);
    }
}

void Recorder::collect_times(bool is_last) {
    const std::lock_guard lock(flush_mutex_);
    if (has_ended_) return;
    if (clock_ == Clock::cupti) flush_cupti_clock(is_last);
    save_report();
    has_ended_ = is_last;
}

void Recorder::save_report() noexcept try {
    const std::lock_guard lock(report_mutex_);
    report_.kernels = tally_.kernels();
    report_.timed = winner_times_.kernels();
    report_.pauses_ns = winner_times_.pauses_ns();
    save(report_, folder_ / std::to_string(process_));
} catch (const std::exception& error) {
    std::fprintf(stderr, "warptune: %s\n", error.what());
}

// The folder goes with the command, and the next may make one of the same name.
bool Recorder::is_abandoned() const {
    std::error_code error;
    const auto written_at = std::filesystem::last_write_time(folder_ / capture::request_file, error);
    return error ? error == std::errc::no_such_file_or_directory : written_at != requested_at_;
}

void Recorder::finish() {
    if (getpid() != process_) return;  // a forked child
    const std::unique_lock lock(launch_mutex_, 4 * report_period);
    if (lock) events_.drain();
    collect_times(true);
}

void Recorder::stop_program() {
    {
        const std::lock_guard lock(report_mutex_);
        report_.was_stopped = true;
    }
    collect_times(true);
    std::ofstream(folder_ / capture::stop_file).close();
    _exit(0);
}

}  // namespace warptune::record
