#include "tuner/cluster/link.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <exception>

#include "core/stopwatch.hpp"
#include "tuner/cluster/launcher.hpp"

namespace warptune {
namespace {

using namespace std::chrono_literals;

// Each side's last packet is an `end`, so none is under way when MPI shuts down.
enum Tag { tag_message, tag_pulse, tag_end };

// MPI can only be polled. The pause doubles while nothing happens.
constexpr std::chrono::microseconds shortest_pause = 250us;
constexpr std::chrono::microseconds longest_pause = 8ms;

}  // namespace

Link::Link(double timeout_s, EndProcess end_process) : timeout_(timeout_s), end_process_(end_process) {
    std::promise<void> started;
    std::future<void> start = started.get_future();
    thread_ = std::jthread(&Link::run, this, std::move(started));
    // Nothing else may run meanwhile: MPI changes the environment as it starts.
    if (start.wait_for(timeout_) == std::future_status::timeout)
        leave(fmt::format("not all of the {} ranks started MPI within {:g} s (--rank-timeout); {}",
                          launched_ranks(), timeout_s, no_mpi_advice));
    start.get();
}

Link::~Link() {
    std::unique_lock lock(mutex_);
    closing_ = true;
    changed_.notify_all();
    changed_.wait(lock, [&] { return ended_; });
    if (!changed_.wait_for(lock, timeout_, [&] { return finished_; }))
        leave(fmt::format("MPI did not shut down within {:g} s (--rank-timeout)", timeout_.count()));
}

// MPI cannot be shut down without the others. They notice the silence, if the launcher does not end them.
void Link::leave(const std::string& failure) const {
    end_process_(failure);
    std::terminate();
}

void Link::send(int rank, std::string bytes) {
    const std::lock_guard lock(mutex_);
    outbox_.push_back({rank, tag_message, std::move(bytes)});
    changed_.notify_all();
}

std::optional<std::string> Link::receive(int rank, std::chrono::milliseconds wait) {
    std::unique_lock lock(mutex_);
    std::deque<std::string>& inbox = inboxes_[rank];
    if (wait > 0ms) changed_.wait_for(lock, wait, [&] { return ended_ || !inbox.empty(); });
    if (ended_) throw JobEnded();
    if (inbox.empty()) return std::nullopt;
    std::string bytes = std::move(inbox.front());
    inbox.pop_front();
    return bytes;
}

void Link::run(std::promise<void> started) {
    std::unique_ptr<Transport> transport;
    try {
        transport = open_transport();
        rank_ = transport->rank();
        size_ = transport->size();
        if (size_ != launched_ranks())
            throw std::runtime_error(
                fmt::format("the launcher started {} ranks, but MPI sees {}. Use the mpirun of the MPI that "
                            "warptune was built with, or srun --mpi=pmix; or {}",
                            launched_ranks(), size_, no_mpi_advice));
    } catch (...) {
        return started.set_exception(std::current_exception());
    }
    started.set_value();
    carry(*transport);

    std::unique_lock lock(mutex_);
    ended_ = true;
    changed_.notify_all();
    lock.unlock();
    transport->finish();
    lock.lock();
    finished_ = true;
    changed_.notify_all();
    // A rank that is waiting for its GPU, or for a compiler, has nothing that is still wanted.
    if (!changed_.wait_for(lock, 3s, [&] { return closing_; })) leave("");
}

void Link::carry(Transport& transport) {
    Peers peers;
    for (int rank = 0; rank < size_; rank++)
        if ((rank == 0) != (rank_ == 0)) peers[rank] = {};
    const auto has_ended = [](const auto& entry) { return entry.second.told_end && entry.second.heard_end; };
    const double pulse_interval_s = std::min(1.0, timeout_.count() / 8);
    Stopwatch since_pulse;
    for (auto pause = shortest_pause;;) {
        const bool busy = exchange(transport, peers);
        const bool flushed = transport.flush();
        if (flushed && std::ranges::all_of(peers, has_ended)) return;
        if (since_pulse.elapsed_s() > pulse_interval_s) {
            // Not the time that really passed, in which the whole job may have been suspended.
            keep_watch(transport, peers, pulse_interval_s);
            since_pulse = {};
        }
        pause = busy ? shortest_pause : std::min(2 * pause, longest_pause);
        std::unique_lock lock(mutex_);
        changed_.wait_for(lock, pause, [&] { return !outbox_.empty(); });
    }
}

// Whether any message went either way.
bool Link::exchange(Transport& transport, Peers& peers) {
    std::unique_lock lock(mutex_);
    std::deque<Packet> outgoing = std::exchange(outbox_, {});
    const bool ending_job = closing_ && rank_ == 0;
    lock.unlock();
    bool busy = !outgoing.empty();
    for (Packet& packet : outgoing)
        if (!peers.at(packet.rank).told_end) transport.send(std::move(packet));

    while (std::optional<Packet> packet = transport.receive()) {
        Peer& peer = peers.at(packet->rank);
        peer.silent_s = 0;
        if (packet->tag == tag_end) peer.heard_end = true;
        if (packet->tag != tag_message) continue;
        busy = true;
        const std::lock_guard guard(mutex_);
        inboxes_[packet->rank].push_back(std::move(packet->bytes));
        changed_.notify_all();
    }
    for (auto& [rank, peer] : peers)
        if ((ending_job || peer.heard_end) && !std::exchange(peer.told_end, true))
            transport.send({rank, tag_end});
    return busy;
}

void Link::keep_watch(Transport& transport, Peers& peers, double passed_s) const {
    for (auto& [rank, peer] : peers) {
        if (!peer.told_end) transport.send({rank, tag_pulse});
        if (peer.heard_end || (peer.silent_s += passed_s) <= timeout_.count()) continue;
        leave(
            fmt::format("rank {} has heard nothing from rank {} for {:g} s (--rank-timeout). What was "
                        "measured is in the database, and the same command goes on from there",
                        rank_, rank, timeout_.count()));
    }
}

}  // namespace warptune
