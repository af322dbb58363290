#include "tools/preload/record/host_clock.hpp"

#include <unistd.h>

#include <mutex>

#include "db/library/gpu.hpp"
#include "tools/preload/hooks/entry_points.hpp"
#include "tools/preload/record/files.hpp"
#include "tools/preload/record/host_time.hpp"

namespace warptune::record {
namespace {

using Call = HostTime::Call;

struct HostClock {
    const std::filesystem::path folder;
    const pid_t process = getpid();
    std::mutex mutex;
    HostTime time;
    // Read with no lock, since a signal handler that exits may have interrupted the holder.
    std::atomic<std::uint64_t> total_ns = 0, elsewhere_ns = 0;

    void mark(void (HostTime::*edge)(Call, HostTime::Moment), Call call) {
        const std::lock_guard lock(mutex);
        (time.*edge)(call, std::chrono::steady_clock::now());
        total_ns.store(time.total().count(), std::memory_order_relaxed);
        elsewhere_ns.store(time.elsewhere().count(), std::memory_order_relaxed);
    }

    void report() const {
        hooks::quietly([&] {
            save({.host_ns = total_ns, .elsewhere_ns = elsewhere_ns}, folder / std::to_string(process));
        });
    }
};

// Never destroyed, since launches can come while the program exits.
constinit HostClock* host_clock = nullptr;

template <Call call>
constexpr auto timed_as = [](auto next, auto... arguments) {
    host_clock->mark(&HostTime::begin, call);
    const int result = next(arguments...);
    host_clock->mark(&HostTime::end, call);
    return result;
};

__attribute__((destructor)) void report_host_time() {
    if (host_clock && host_clock->process == getpid()) host_clock->report();
}

}  // namespace

void start_host_clock(const std::filesystem::path& folder) {
    namespace entry = hooks::entry;
    host_clock = new HostClock{folder};
    host_clock->report();  // stands if the program crashes, or ends by `_exit`
    hooks::wrap_each(timed_as<Call::load>, entry::cuModuleLoadData, entry::cuModuleLoadDataEx,
                     entry::cuModuleLoadFatBinary, entry::cuModuleGetFunction, entry::cuLibraryLoadData,
                     entry::cuLibraryGetKernel, entry::cuLibraryGetModule, entry::cuKernelGetFunction);
    hooks::wrap_each(timed_as<Call::launch>, entry::cuLaunchKernel, entry::cuLaunchKernel_ptsz,
                     entry::cuLaunchKernelEx, entry::cuLaunchKernelEx_ptsz, entry::cuLaunchCooperativeKernel,
                     entry::cuLaunchCooperativeKernel_ptsz, entry::cuGraphLaunch, entry::cuGraphLaunch_ptsz);
    hooks::wrap_each(timed_as<Call::wait>, entry::cuCtxSynchronize, entry::cuCtxSynchronize_v2,
                     entry::cuStreamSynchronize, entry::cuStreamSynchronize_ptsz, entry::cuEventSynchronize);
    // These wait for the default stream, and only that part counts.
    hooks::wrap_each(
        [](auto next, auto... arguments) {
            hooks::quietly([&] {
                const library::BesideCapture beside;
                entry::cuStreamSynchronize(next.stream(nullptr));
            });
            return next(arguments...);
        },
        entry::cuMemcpyDtoH_v2, entry::cuMemcpyDtoH_v2_ptds);
}

}  // namespace warptune::record
