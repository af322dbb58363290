#include "tools/preload/run/readying.hpp"

#include <chrono>
#include <csignal>
#include <set>
#include <thread>

#include "tools/preload/hooks/contexts.hpp"
#include "tools/preload/hooks/loaded_objects.hpp"
#include "tools/preload/run/options.hpp"
#include "tools/preload/run/registry.hpp"
#include "tools/preload/run/streams.hpp"

namespace warptune::run {
namespace {

// What is left waits for its kernel's first launch.
constexpr std::chrono::milliseconds most_readying{40};
// Larger ones are those of libraries such as cuBLAS, and each would take longer than that to read.
constexpr std::size_t most_image_bytes = 1 << 20;

struct Readied {
    std::mutex mutex;
    std::set<cu::Context> contexts;
};

Readied& readied() {
    static auto* const only = new Readied;
    return *only;
}

bool is_new(cu::Context context) {
    const std::lock_guard lock(readied().mutex);
    return readied().contexts.insert(context).second;
}

// The program's signals must go to its own threads.
std::jthread start_reader() {
    struct Masked {
        sigset_t all{}, before{};
        Masked() {
            sigfillset(&all);
            pthread_sigmask(SIG_SETMASK, &all, &before);
        }
        Masked(const Masked&) = delete;
        Masked& operator=(const Masked&) = delete;
        ~Masked() { pthread_sigmask(SIG_SETMASK, &before, nullptr); }
    };
    const Masked masked;
    return std::jthread(read_ahead);
}

// Loading a module may wait for running kernels, and those may be waiting for the host.
void ready_winners() {
    if (has_launched()) return;
    cu::Context context = hooks::current_context();
    if (!context || !is_new(context) || hooks::any_stream_is_captured()) return;
    const auto deadline = std::chrono::steady_clock::now() + most_readying;
    const auto has_time = [&] { return std::chrono::steady_clock::now() < deadline && !has_launched(); };
    hooks::entry::cuLaunchKernel.find();
    if (!has_any_winner()) return;
    std::shared_ptr<library::ScratchPool> pool;
    for (const std::string& image : hooks::program_images(most_image_bytes, 4 * most_image_bytes)) {
        if (!has_time()) return;
        const fatbin::CodeDigest& digest = hooks::kept_digest_of(image);
        for (const auto& [symbol, hashes] : digest.kernels)
            if (TunedKernel* tuned = has_time() ? expected_kernel(symbol, digest) : nullptr)
                tuned->load(context, pool);
    }
    // Even handing a launch on costs a program of very short kernels some percent.
    const bool is_watched =
        options().routes || options().verify || options().energy || hooks::launch_layers() > 1;
    if (!is_watched && has_time() && has_nothing_to_do()) hooks::step_aside();
}

}  // namespace

void ready_winners_early() {
    namespace entry = hooks::entry;
    entry::cuInit.wrap([](auto next, unsigned flags) {
        static constinit std::atomic_flag has_begun;
        std::jthread reader;
        if (!has_begun.test_and_set()) hooks::quietly([&] { reader = start_reader(); });
        return next(flags);
    });
    hooks::wrap_each(
        [](auto next, auto... arguments) { return hooks::on_success(next(arguments...), ready_winners); },
        entry::cuMemAlloc_v2, entry::cuMemAllocPitch_v2, entry::cuMemAllocManaged, entry::cuMemAllocAsync,
        entry::cuMemAllocAsync_ptsz, entry::cuMemHostAlloc);
    hooks::on_context_end([](cu::Context context) {
        const std::lock_guard lock(readied().mutex);
        readied().contexts.erase(context);
    });
}

}  // namespace warptune::run
