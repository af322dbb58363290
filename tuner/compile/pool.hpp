// The compilers in a pool of worker processes. Threads would not do: NVRTC holds a lock for most of its work.
#pragma once

#include <condition_variable>
#include <memory>
#include <mutex>
#include <optional>
#include <stop_token>
#include <thread>
#include <vector>

#include "tuner/compile/compiler.hpp"
#include "tuner/worker/worker.hpp"

namespace warptune {

// Safe to call from many threads; each call has a worker to itself, and waits for one.
class CompilePool final : public Compiler {
public:
    CompilePool(std::size_t size, double deadline_s);
    ~CompilePool() override;

    std::size_t size() const { return size_; }
    const CompilerInfo& info() override;
    Binary compile(const CompileRequest& request) override;

    // Before first use: keeps only its part of the workers, where that many pools have the same cores.
    void share(std::size_t pools);
    // Starts all the workers in the background, and has each load NVRTC.
    void warm_up();
    // The compiles under way, and later ones, come back as lost, until resume.
    void cancel();
    void resume();

private:
    struct Slot {
        std::unique_ptr<Worker> worker;
        int requests = 0;
    };

    Reply call(const Message& request);

    std::size_t size_;
    double deadline_s_;
    std::mutex mutex_;
    std::condition_variable freed_;
    std::vector<Slot> idle_;
    std::stop_source stop_;
    std::mutex info_mutex_;
    std::optional<CompilerInfo> info_;
    std::vector<std::jthread> warming_;
};

// The host memory that can be had without swapping.
std::uint64_t available_memory_bytes();

// All cores but one, or as many workers as free memory has room for, which matters on a Jetson.
std::size_t default_pool_size();

// The body of `warptune worker compile`.
[[noreturn]] void serve_compiles();

}  // namespace warptune
