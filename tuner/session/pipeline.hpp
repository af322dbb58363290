// Compiles batches of configurations on many threads, while one more for each GPU keeps that busy with the
// results.
#pragma once

#include <condition_variable>
#include <deque>
#include <exception>
#include <mutex>
#include <thread>

#include "tuner/compile/pool.hpp"
#include "tuner/device/bench.hpp"
#include "tuner/session/evaluator.hpp"
#include "tuner/session/screening.hpp"

namespace warptune {

// What the stages of a tuning run work with.
struct Tools {
    const Generator& generator;
    CompilePool& pool;
    Builder& builder;
    Bench& bench;
};

// Each on a compiler of its own, which is sooner done than one batch while the pool is idle.
std::vector<Candidate> make_candidates_apart(const Tools& tools, const std::vector<Config>& configs);

// One of this process's GPUs, in one run.
struct SessionGpu {
    Bench* bench = nullptr;
    std::string name;
    bool one_of_several = false;       // in this process or its job, so that others may take over its work
    std::optional<Baseline> baseline;  // once it is prepared, and until it is lost
    Screening screening;
};

// Throws if the original fails. A GPU that dies takes a variant with it, which is no verdict on the variant.
void require_working(const SessionGpu& gpu, const Runnable& original);

class Pipeline final : public Evaluator {
public:
    // Compiling can begin at once; measuring waits for `start_measuring`, which each GPU is to get.
    Pipeline(const Tools& tools, std::size_t gpus);
    Pipeline(const Pipeline&) = delete;
    Pipeline& operator=(const Pipeline&) = delete;
    ~Pipeline() override;

    // Prepares the GPU first, unless that has been done. Both are in use until `stop`.
    void start_measuring(SessionGpu& gpu, const BenchSetup& setup);

    void precompile(const std::vector<Config>& configs) override;
    void submit(std::vector<Config> batch) override;
    Update collect(std::chrono::milliseconds wait) override;
    Throughput throughput() const override;
    void stop() override;

private:
    struct Compiled {
        Config config;
        Runnable runnable;
    };

    struct Batch {
        std::vector<Config> configs;
        bool is_submitted = true;
    };

    void compile_batches(const std::stop_token& stop);
    void measure_variants(SessionGpu& gpu, const BenchSetup& setup, const std::stop_token& stop);
    std::optional<Compiled> next_to_measure(const std::string& layout, const std::stop_token& stop);
    void lose(SessionGpu& gpu, std::string cause, std::optional<Compiled> unfinished);
    template <class Work>
    void start_thread(Work work);

    Tools tools_;
    mutable std::mutex mutex_;
    std::condition_variable_any submitted_, compiled_, finished_;
    std::deque<Batch> to_compile_;
    std::deque<Compiled> to_measure_;
    Update update_;
    std::exception_ptr error_;
    Throughput throughput_;
    std::vector<std::jthread> threads_;
};

}  // namespace warptune
