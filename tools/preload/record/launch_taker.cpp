#include "tools/preload/record/launch_taker.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <numeric>
#include <utility>

#include "core/driver.hpp"
#include "tools/preload/record/snapshot.hpp"

namespace warptune::record {

LaunchTaker::LaunchTaker(const capture::Request& request, const std::filesystem::path& folder)
    : request_(request),
      folder_(folder),
      store_(folder, request.most_bytes),
      unfinished_kernels_(request.kernels.size()) {
    for (const capture::WantedKernel& wanted : request.kernels) {
        std::vector<std::size_t>& open = progress_.emplace_back().open;
        open.resize(wanted.launches.size());
        std::iota(open.begin(), open.end(), 0);
    }
}

std::optional<std::size_t> LaunchTaker::index_of(const hooks::Kernel& kernel) {
    const auto [at, is_new] = indices_.try_emplace(&kernel);
    for (std::size_t index = 0; is_new && !at->second && index < request_.kernels.size(); index++)
        if (is_wanted(kernel.symbol, kernel.code(), request_.kernels[index])) at->second = index;
    return at->second;
}

bool LaunchTaker::wants_any(const std::vector<const hooks::KernelLaunch*>& launches) {
    if (has_all()) return false;
    std::vector<std::uint64_t> more(progress_.size());
    for (const hooks::KernelLaunch* launch : launches) {
        const std::optional<std::size_t> index = index_of(*launch->kernel);
        if (!index) continue;
        const std::uint64_t number = progress_[*index].launches + ++more[*index];
        for (const std::size_t open : progress_[*index].open)
            if (number >= request_.kernels[*index].launches[open].number) return true;
    }
    return false;
}

std::vector<capture::TakenLaunch> LaunchTaker::claim_due(std::size_t index,
                                                         const hooks::KernelLaunch& launch) {
    const capture::WantedKernel& wanted = request_.kernels[index];
    Progress& progress = progress_[index];
    progress.launches++;
    std::vector<capture::TakenLaunch> due;
    std::erase_if(progress.open, [&](std::size_t which) {
        const auto& [number, shape] = wanted.launches[which];
        if (progress.launches < number || (shape != capture::Shape() && shape != shape_of(launch)))
            return false;
        // Of a program's several processes, the first to get here is taken.
        const int claim = open((folder_ / capture::claim_file(index, which)).c_str(),
                               O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
        if (claim < 0 && errno == EEXIST) return true;
        if (claim >= 0) close(claim);
        due.push_back({index, which, launch.kernel->symbol, launch.kernel->code()});
        return true;
    });
    if (progress.open.empty() && progress.launches >= wanted.watched_launches &&
        !std::exchange(progress.is_finished, true))
        unfinished_kernels_--;
    return due;
}

std::vector<capture::TakenLaunch> LaunchTaker::watch(const hooks::KernelLaunch& launch,
                                                     const std::string& obstacle,
                                                     const std::function<int()>& queue) {
    const std::optional<std::size_t> index = has_all() ? std::nullopt : index_of(*launch.kernel);
    std::vector<capture::TakenLaunch> due;
    if (index) due = claim_due(*index, launch);
    if (due.empty()) {
        queue();
        return due;
    }
    bool is_queued = false;
    try {
        if (!obstacle.empty()) throw std::runtime_error(obstacle);
        // Waiting for the context would spoil that capture.
        if (hooks::any_stream_is_captured())
            throw std::runtime_error("it is launched while another stream is being captured into a graph");
        Snapshot snapshot(request_.kernels[*index], launch, store_);
        is_queued = true;
        check_cuda(queue(), "the program's own launch");
        const capture::CapturedLaunch captured = snapshot.finish();
        for (capture::TakenLaunch& taken : due) taken.captured = captured;
        store_.commit();
    } catch (const std::exception& error) {
        store_.roll_back();
        for (capture::TakenLaunch& taken : due) taken.refusal = error.what();
        if (!is_queued) queue();
    }
    return due;
}

}  // namespace warptune::record
