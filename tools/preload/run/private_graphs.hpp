// Queues a kernel's winners as small graphs of `run`'s own, once they are launched often. The host then pays
// less than for one plain launch, for all of a winner's steps and copies of variables.
#pragma once

#include <mutex>

#include "tools/preload/run/placed_winner.hpp"

namespace warptune::run {

// What one launch of the program becomes.
struct WinnersWork {
    cu::Context context = nullptr;
    const Route* route = nullptr;
    std::span<const VariablePair> variables;
    std::span<const cu::KernelNodeV1> steps;
};

// For one context, with whose end its graphs go. Safe to share between threads.
class PrivateGraphs {
public:
    // False if nothing was queued, and the caller is to make plain launches.
    bool queue(const hooks::KernelLaunch& original, const WinnersWork& work);

private:
    // A graph's launches wait for each other, so each stream has its own.
    struct Place {
        const hooks::Kernel* kernel = nullptr;  // whose module has the variables
        const Route* route = nullptr;
        std::uintptr_t stream = 0;
        std::uint64_t destroyed_streams = 0;
        // Of a lone kernel, for which changing these costs more than the graph saves.
        std::array<unsigned, 3> grid{}, block{};

        bool operator==(const Place&) const = default;
    };
    struct Lane {
        Place place;
        std::uint64_t launches = 0;
        cu::Graph graph = nullptr;
        cu::GraphExec exec = nullptr;
        std::vector<cu::Node> steps;

        void build(const WinnersWork& work, cu::Stream stream);
        bool launch(const WinnersWork& work, cu::Stream stream) const;
        void destroy();
    };

    Lane& lane_at(const Place& place);

    std::mutex mutex_;
    std::array<Lane, 16> lanes_;
    std::size_t oldest_ = 0;
};

// Only from start_clients.
void watch_stream_attributes();

}  // namespace warptune::run
