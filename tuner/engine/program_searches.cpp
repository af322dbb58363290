#include "tuner/engine/program_searches.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/parallel.hpp"
#include "db/sqlite.hpp"
#include "tuner/device/gpu_bench.hpp"
#include "tuner/engine/gpus.hpp"
#include "tuner/engine/session_options.hpp"
#include "tuner/program/choice.hpp"

namespace warptune {
namespace {

constexpr std::size_t least_share_count = 2;

class Searcher {
public:
    Searcher(const ProgramSearches& given, std::vector<LaunchToTune>& launches)
        : given_(given), launches_(launches), generators_(launches.size()) {}

    bool run() {
        open_gpu();
        waiting_.resize(launches_.size());
        std::iota(waiting_.begin(), waiting_.end(), 0);
        std::ranges::stable_sort(waiting_, std::greater(),
                                 [&](std::size_t index) { return launches_[index].group.time.total_ns; });
        make_generators();
        Store store(given_.request.database);
        given_.observer.on_ready();
        for (bool is_first = true; !waiting_.empty();) {
            LaunchToTune& launch = launches_[waiting_.front()];
            const std::optional<Budget> share = next_share(is_first);
            if (!is_first && stop_requested()) {
                launch.failure = "tuning was interrupted; tune again to go on";
            } else if (!share) {
                launch.failure = "the budget was spent; tune again to go on";
            } else if (!generators_[waiting_.front()]) {
                make_generators();
                continue;
            } else {
                tune(*generators_[waiting_.front()], *share, store, launch);
            }
            is_first = false;
            generators_[waiting_.front()].reset();
            waiting_.erase(waiting_.begin());
        }
        return stop_requested();
    }

private:
    bool stop_requested() {
        stopping_ = stopping_ || given_.observer.stop_requested();
        return stopping_;
    }

    void open_gpu() {
        bench_.reset();
        bench_ = open_gpu_bench(given_.gpu, [&observer = given_.observer] { observer.on_gpu_busy(); });
    }

    // Each takes a few compiles in a row, so several together are quicker. Only the next few are made, since
    // the budget may not reach the others. `run` cannot re-lay a program's data.
    void make_generators() {
        const std::size_t count = std::min(waiting_.size(), 2 * given_.pool.size());
        for_each_in_parallel(count, given_.pool.size(), [&](std::size_t place) {
            const std::size_t index = waiting_[place];
            try {
                generators_[index].emplace(launches_[index].problem, given_.device.target, given_.pool,
                                           GeneratorOptions{.bit_identical = given_.request.bit_identical,
                                                            .float_math = given_.request.float_math,
                                                            .drop_in_only = true});
            } catch (const std::runtime_error& error) {
                launches_[index].failure = error.what();
            }
        });
        const auto end = waiting_.begin() + static_cast<std::ptrdiff_t>(count);
        waiting_.erase(
            std::remove_if(waiting_.begin(), end, [&](std::size_t index) { return !generators_[index]; }),
            end);
    }

    // Nothing once all is spent. However short the budget, one launch is tuned.
    std::optional<Budget> next_share(bool is_first) const {
        std::vector<double> gains_us;
        gains_us.reserve(waiting_.size());
        for (const std::size_t index : waiting_)
            gains_us.push_back(program::possible_gain_us(launches_[index].group, copy_gb_per_s_));
        const double part = program::first_share(gains_us);
        Budget share = given_.budget;
        if (share.seconds) {
            const double left_s = *share.seconds + energy_s_ - watch_.elapsed_s();
            if (left_s <= 0 && !is_first) return std::nullopt;
            const auto heavy = std::ranges::count_if(waiting_, [&](std::size_t index) {
                return program::is_heavy(launches_[index].group, given_.program_ns);
            });
            share.seconds = program::first_share_s(gains_us, static_cast<std::size_t>(heavy), left_s);
        }
        if (share.count) {
            if (tried_ >= *share.count) return std::nullopt;
            const std::size_t left = *share.count - tried_;
            const auto count = static_cast<std::size_t>(std::ceil(part * static_cast<double>(left)));
            const std::size_t others = std::min(least_share_count * (waiting_.size() - 1), left);
            share.count = std::min(std::max(std::min(count, left - others), least_share_count), left);
        }
        return share;
    }

    void tune(const Generator& generator, const Budget& share, Store& store, LaunchToTune& launch) {
        Observer& observer = given_.observer;
        SessionOptions options = session_options(given_.request);
        options.budget = share;
        options.measure_energy = options.measure_energy.value_or(false);
        options.stop_requested = [this] { return stop_requested(); };
        // What the observer throws must end the call, and not just this run.
        bool in_observer = false;
        options.on_progress = [&](const Progress& progress) {
            in_observer = true;
            observer.on_progress(progress);
            in_observer = false;
        };
        observer.on_run_start({.problem = generator.problem().name, .device = given_.device.device});
        try {
            Builder builder(given_.pool, cache_, given_.device.device.arch, generator.problem().options);
            launch.result =
                run_session({generator, given_.pool, builder, *bench_},
                            {.gpus = {{bench_.get(), gpu_name(given_.gpu, nullptr)}}}, store, options);
        } catch (const std::runtime_error& error) {
            if (in_observer || dynamic_cast<const sql::Error*>(&error) ||
                dynamic_cast<const UnusableDatabase*>(&error))
                throw;
            launch.failure = error.what();
            observer.on_run_failed(launch.failure);
            return open_gpu();
        }
        energy_s_ += launch.result->energy_s;
        tried_ += launch.result->search.tried.size();
        copy_gb_per_s_ = launch.result->baseline.copy_gb_per_s;
        observer.on_run_end(*launch.result);
    }

    const ProgramSearches& given_;
    std::vector<LaunchToTune>& launches_;
    Stopwatch watch_;
    std::vector<std::optional<Generator>> generators_;
    std::vector<std::size_t> waiting_;
    std::unique_ptr<Bench> bench_;
    DiskCache cache_{default_cache_folder(), default_cache_bytes};
    std::optional<double> copy_gb_per_s_;
    std::size_t tried_ = 0;
    double energy_s_ = 0;  // which comes on top of the budget
    bool stopping_ = false;
};

}  // namespace

bool tune_launches(const ProgramSearches& searches, std::vector<LaunchToTune>& launches) {
    return Searcher(searches, launches).run();
}

}  // namespace warptune
