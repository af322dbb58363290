#include "tools/preload/run/readying.hpp"

#include <chrono>
#include <set>

#include "tools/preload/hooks/contexts.hpp"
#include "tools/preload/hooks/loaded_objects.hpp"
#include "tools/preload/run/registry.hpp"

namespace warptune::run {
namespace {

// What is left waits for its kernel's first launch.
constexpr std::chrono::milliseconds most_readying{25};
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

void ready_winners() {
    cu::Context context = hooks::current_context();
    if (!context || hooks::any_stream_is_captured() || !is_new(context)) return;
    const auto deadline = std::chrono::steady_clock::now() + most_readying;
    const auto has_time = [&] { return std::chrono::steady_clock::now() < deadline; };
    if (!has_any_winner()) return;
    hooks::visit_program_images([&](std::string_view image) {
        if (image.size() > most_image_bytes) return has_time();
        const fatbin::CodeDigest& digest = hooks::kept_digest_of(image);
        for (const auto& [symbol, hashes] : digest.kernels)
            if (TunedKernel* tuned = has_time() ? expected_kernel(symbol, digest) : nullptr)
                tuned->load(context);
        return has_time();
    });
}

}  // namespace

void watch_first_allocations() {
    namespace entry = hooks::entry;
    hooks::wrap_each(
        [](auto next, auto... arguments) {
            const int result = next(arguments...);
            if (result == cu::success) hooks::quietly(ready_winners);
            return result;
        },
        entry::cuMemAlloc_v2, entry::cuMemAllocPitch_v2, entry::cuMemAllocManaged, entry::cuMemAllocAsync,
        entry::cuMemAllocAsync_ptsz, entry::cuMemHostAlloc);
    hooks::on_context_end([](cu::Context context) {
        const std::lock_guard lock(readied().mutex);
        readied().contexts.erase(context);
    });
}

}  // namespace warptune::run
