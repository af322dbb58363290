// A stand-in for CUPTI's activity records, of the kernels that the test driver runs.
#include <cupti.h>

#include <cstring>
#include <mutex>
#include <set>
#include <string>
#include <utility>
#include <vector>

extern "C" void warptune_test_watch_kernels(void (*watcher)(const char* name, const unsigned* grid,
                                                            const unsigned* block, unsigned shared_bytes,
                                                            std::uint64_t start_ns, std::uint64_t end_ns),
                                            void (*on_query)());

namespace {

CUpti_BuffersCallbackRequestFunc request_buffer = nullptr;
CUpti_BuffersCallbackCompleteFunc complete_buffer = nullptr;

struct Activities {
    std::mutex mutex, handing_over;
    std::set<std::string> names;
    std::vector<CUpti_ActivityKernel4> records;
};

Activities& activities() {
    static auto* const only = new Activities;
    return *only;
}

void add_activity(const char* name, const unsigned* grid, const unsigned* block, unsigned shared_bytes,
                  std::uint64_t start_ns, std::uint64_t end_ns) {
    const auto whole = [](unsigned number) { return static_cast<std::int32_t>(number); };
    const std::lock_guard lock(activities().mutex);
    activities().records.push_back({.kind = CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL,
                                    .start = start_ns,
                                    .end = end_ns,
                                    .gridX = whole(grid[0]),
                                    .gridY = whole(grid[1]),
                                    .gridZ = whole(grid[2]),
                                    .blockX = whole(block[0]),
                                    .blockY = whole(block[1]),
                                    .blockZ = whole(block[2]),
                                    .dynamicSharedMemory = whole(shared_bytes),
                                    .name = activities().names.insert(name).first->c_str()});
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
CUptiResult cuptiActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc request,
                                           CUpti_BuffersCallbackCompleteFunc complete) {
    request_buffer = request;
    complete_buffer = complete;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityEnable(CUpti_ActivityKind kind) {
    if (std::getenv("WARPTUNE_TEST_CUPTI_NEEDS_ROOT")) return CUPTI_ERROR_INSUFFICIENT_PRIVILEGES;
    // Under the real one, a call of the driver can wait until records have been handed over.
    if (kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL)
        warptune_test_watch_kernels(add_activity, [] { cuptiActivityFlushAll(0); });
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityGetNextRecord(std::uint8_t* buffer, std::size_t valid_bytes,
                                       CUpti_Activity** record) {
    std::uint8_t* next =
        *record ? reinterpret_cast<std::uint8_t*>(*record) + sizeof(CUpti_ActivityKernel4) : buffer;
    *record = reinterpret_cast<CUpti_Activity*>(next);
    return next < buffer + valid_bytes ? CUPTI_SUCCESS : CUPTI_ERROR_MAX_LIMIT_REACHED;
}

CUptiResult cuptiActivityFlushAll(std::uint32_t) {
    const std::lock_guard whole(activities().handing_over);
    std::unique_lock lock(activities().mutex);
    const std::vector<CUpti_ActivityKernel4> records = std::exchange(activities().records, {});
    lock.unlock();
    for (std::size_t done = 0; done < records.size();) {
        std::uint8_t* buffer = nullptr;
        std::size_t size_bytes = 0, most_records = 0;
        request_buffer(&buffer, &size_bytes, &most_records);
        const std::size_t count = std::min(records.size() - done, size_bytes / sizeof records[0]);
        std::memcpy(buffer, &records[done], count * sizeof records[0]);
        complete_buffer(nullptr, 0, buffer, size_bytes, count * sizeof records[0]);
        done += count;
    }
    return CUPTI_SUCCESS;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
