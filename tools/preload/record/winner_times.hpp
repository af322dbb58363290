// Adds up GPU time by the program's own kernels, whatever ran in their place.
#pragma once

#include <deque>
#include <unordered_map>

#include "tools/preload/hooks/launches.hpp"
#include "tools/preload/record/cupti_clock.hpp"
#include "tuner/capture/protocol.hpp"

namespace warptune::record {

inline GpuWork work_of(const hooks::KernelLaunch& launch) {
    return {
        .symbol = launch.kernel->loaded_symbol, .grid = launch.geometry.grid, .block = launch.geometry.block};
}

class WinnerTimes {
public:
    // Before the launch is passed on.
    void add_launch(const hooks::Kernel& kernel);
    // A winner has queued it, or has put it into a graph that may run many times.
    void add_winners_work(const hooks::Kernel& original, const GpuWork& work);

    // From CUPTI, which does not know whose work it is.
    void add_time(const GpuWork& work, std::uint64_t start_ns, std::uint64_t time_ns);
    // From events around all that one launch became.
    void add_time(const hooks::Kernel& kernel, std::uint64_t time_ns);

    std::vector<capture::TimedKernel> kernels() const;
    std::uint64_t pauses_ns() const { return pauses_ns_; }

private:
    struct Owner {
        capture::TimedKernel summary;
        bool is_being_replaced = false;    // a winner has queued work since its latest launch began
        std::uint64_t own_records = 0;     // CUPTI's, of the kernel as it was built
        std::uint64_t winner_records = 0;  // and of its winners' kernels
        std::uint64_t winner_kernels = 0;  // that were queued, or put into graphs
        std::map<GpuWork, std::uint64_t> sets_and_copies;  // the same
    };
    struct Claim {
        Owner* owner = nullptr;
        bool is_winners = false;
        std::uint64_t launches = 1;  // in a row
    };
    // Two files' private kernels, and their winners, can have one symbol. Their records come in the order of
    // their launches.
    struct Claims {
        Claim latest;               // it gets the records that no launch announced, such as a graph's repeats
        std::deque<Claim> waiting;  // for their records

        void add(const Claim& claim);
        void take_back(const Owner& owner);  // its own launch, which a winner has replaced
        Claim next();
    };

    Owner& owner_of(const hooks::Kernel& kernel);

    std::map<std::pair<std::string, std::string>, Owner> owners_;  // by symbol and code
    std::unordered_map<const hooks::Kernel*, Owner*> by_kernel_;
    std::map<std::string, Claims> by_symbol_;
    std::map<GpuWork, capture::KernelTime> sets_and_copies_;  // the program's and the winners'
    std::uint64_t latest_end_ns_ = 0;
    std::uint64_t pauses_ns_ = 0;
};

}  // namespace warptune::record
