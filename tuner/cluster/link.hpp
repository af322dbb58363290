// Messages between rank 0 and each other rank, carried by a thread that makes all the MPI calls.
//
// The thread goes on whatever the rest of the process is stuck in, so it can tell a rank that is busy from
// one that is gone, and can end its own process when the job is over.
#pragma once

#include <chrono>
#include <condition_variable>
#include <deque>
#include <future>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <thread>

#include "tuner/cluster/transport.hpp"

namespace warptune {

// Thrown on the other ranks once rank 0 has ended the job, well or badly. It is for rank 0 to say which.
class JobEnded : public std::exception {};

// The host's way to end its process, which must not return. It is called from any thread, while others may be
// stuck. `failure` is empty if the job is over and this rank has only been slow to follow.
using EndProcess = void (*)(const std::string& failure);

class Link {
public:
    // A rank that takes longer than `timeout_s` to start, or is silent for that long, ends the process.
    Link(double timeout_s, EndProcess end_process);
    Link(const Link&) = delete;
    Link& operator=(const Link&) = delete;
    // On rank 0 this ends the job; elsewhere it waits for that.
    ~Link();

    int rank() const { return rank_; }
    int size() const { return size_; }

    void send(int rank, std::string bytes);
    std::optional<std::string> receive(int rank, std::chrono::milliseconds wait);

private:
    struct Peer {
        double silent_s = 0;
        bool told_end = false;
        bool heard_end = false;
    };
    using Peers = std::map<int, Peer>;

    [[noreturn]] void leave(const std::string& failure) const;
    void run(std::promise<void> started);
    void carry(Transport& transport);
    bool exchange(Transport& transport, Peers& peers);
    void keep_watch(Transport& transport, Peers& peers, double passed_s) const;

    std::chrono::duration<double> timeout_;
    EndProcess end_process_;
    int rank_ = 0;
    int size_ = 0;

    std::mutex mutex_;
    std::condition_variable changed_;
    std::deque<Packet> outbox_;
    std::map<int, std::deque<std::string>> inboxes_;
    bool closing_ = false;   // the destructor has begun
    bool ended_ = false;     // nothing more will come
    bool finished_ = false;  // MPI has shut down
    std::jthread thread_;
};

}  // namespace warptune
