// Picks the wanted launches out of a program's, and takes each one's snapshot.
#pragma once

#include <unordered_map>

#include "tools/preload/record/content_store.hpp"
#include "tools/preload/record/parameters.hpp"

namespace warptune::record {

// Not safe to share between threads.
class LaunchTaker {
public:
    LaunchTaker(const capture::Request& request, const std::filesystem::path& folder);

    // Whether any of those launches, were they the next, might be wanted.
    bool wants_any(const std::vector<const hooks::KernelLaunch*>& launches);

    // Counts the launch, and calls `queue` once, whatever else fails. If the launch is a wanted one, that is
    // between the halves of its snapshot, unless there is an `obstacle`, which is then the refusal.
    std::vector<capture::TakenLaunch> watch(const hooks::KernelLaunch& launch, const std::string& obstacle,
                                            const std::function<int()>& queue);

    bool has_all() const { return unfinished_kernels_ == 0; }

private:
    struct Progress {
        std::uint64_t launches = 0;
        std::vector<std::size_t> open;  // among its wanted launches
        bool is_finished = false;
    };

    std::optional<std::size_t> index_of(const hooks::Kernel& kernel);
    std::vector<capture::TakenLaunch> claim_due(std::size_t index, const hooks::KernelLaunch& launch);

    const capture::Request& request_;
    std::filesystem::path folder_;
    ContentStore store_;
    std::vector<Progress> progress_;  // as the request's kernels
    std::size_t unfinished_kernels_;
    std::unordered_map<const hooks::Kernel*, std::optional<std::size_t>> indices_;
};

}  // namespace warptune::record
