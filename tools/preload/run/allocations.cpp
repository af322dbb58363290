#include "tools/preload/run/allocations.hpp"

#include "tools/preload/hooks/contexts.hpp"
#include "tools/preload/hooks/entry_points.hpp"

namespace warptune::run {
namespace {

struct Remembered {
    library::Span span;
    std::uint64_t epoch = 0;
};

constinit std::atomic<std::uint64_t> memory_epoch = 1;
// Another thread can be given the memory before the call that frees it has returned.
constinit std::atomic<int> frees_under_way = 0;

}  // namespace

std::uint64_t allocations_epoch() {
    return frees_under_way == 0 ? memory_epoch.load() : 0;
}

library::Span remembered_allocation_at(cu::Address address) {
    static constinit thread_local std::array<Remembered, 256> slots{};
    Remembered& slot = slots[(address >> 8) * 0x9E3779B97F4A7C15ULL >> 56];
    const std::uint64_t epoch = allocations_epoch();
    if (epoch == 0 || slot.epoch != epoch || address - slot.span.start >= slot.span.size_bytes)
        slot = {library::allocation_at(address), epoch};
    return slot.span;
}

void forget_allocations() {
    memory_epoch++;
}

void watch_allocations() {
    namespace entry = hooks::entry;
    // A graph can free memory too, and a module's variables go with it.
    hooks::wrap_each(
        [](auto next, auto... arguments) {
            frees_under_way++;
            const int result = next(arguments...);
            memory_epoch++;
            frees_under_way--;
            return result;
        },
        entry::cuMemFree_v2, entry::cuMemFreeAsync, entry::cuMemFreeAsync_ptsz, entry::cuMemFreeHost,
        entry::cuMemHostUnregister, entry::cuMemUnmap, entry::cuMemAddressFree, entry::cuIpcCloseMemHandle,
        entry::cuGraphicsUnmapResources, entry::cuGraphicsUnmapResources_ptsz, entry::cuGraphLaunch,
        entry::cuGraphLaunch_ptsz, entry::cuModuleUnload, entry::cuLibraryUnload);
    hooks::on_context_end([](cu::Context) { forget_allocations(); });
}

}  // namespace warptune::run
