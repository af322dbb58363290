#include "tools/preload/record/cupti_clock.hpp"

#include <cstdlib>
#include <mutex>
#include <utility>
#include <vector>

#include "core/shared_library.hpp"
#include "tools/preload/hooks/entry_points.hpp"
#include "tuner/capture/protocol.hpp"

namespace warptune::record {
namespace {

enum ActivityKind : std::int32_t { copy_activity = 1, set_activity = 2, kernel_activity = 10 };

// What the records of those kinds have in common, in every version since CUDA 9.
struct Activity {
    ActivityKind kind;
    std::uint8_t direction;    // of a copy
    std::uint64_t size_bytes;  // of a copy or a set
    std::uint64_t start_ns;
    std::uint64_t end_ns;
};
struct KernelActivity : Activity {
    std::array<std::uint32_t, 5> before_grid;
    std::array<unsigned, 3> grid;
    std::array<unsigned, 3> block;
    std::array<std::uint32_t, 7> before_name;
    const char* name;
};

using GiveBuffer = void(std::uint8_t**, std::size_t*, std::size_t*);
using TakeBuffer = void(cu::Context, std::uint32_t, std::uint8_t*, std::size_t, std::size_t);

constinit struct {
    int (*register_buffers)(GiveBuffer*, TakeBuffer*) = nullptr;
    int (*enable)(int) = nullptr;
    int (*next_record)(std::uint8_t*, std::size_t, Activity**) = nullptr;
    int (*flush)(std::uint32_t) = nullptr;
    WorkListener listener = nullptr;
} cupti;

void give_buffer(std::uint8_t** buffer, std::size_t* size_bytes, std::size_t* most_records) {
    constexpr std::size_t buffer_bytes = 1 << 20;
    *buffer = static_cast<std::uint8_t*>(std::calloc(1, buffer_bytes));
    *size_bytes = *buffer ? buffer_bytes : 0;
    *most_records = 0;
}

// CUPTI hands records over under a lock that calls of the driver need too, and the listener may wait for a
// thread that is in such a call. So they are only put aside then.
struct Finished {
    struct Record {
        GpuWork work;
        std::uint64_t start_ns = 0;
        std::uint64_t time_ns = 0;
    };

    std::mutex mutex;
    std::vector<Record> records;
};

Finished& finished() {
    static auto* const only = new Finished;
    return *only;
}

void put_aside(const Activity& record) {
    constexpr std::uint8_t within_device = 8;
    if (record.end_ns == 0 || record.end_ns < record.start_ns) return;  // it never finished
    const auto add = [&](GpuWork work) {
        const std::lock_guard lock(finished().mutex);
        finished().records.push_back({std::move(work), record.start_ns, record.end_ns - record.start_ns});
    };
    if (record.kind == kernel_activity) {
        const auto& kernel = static_cast<const KernelActivity&>(record);
        if (kernel.name) add({.symbol = kernel.name, .grid = kernel.grid, .block = kernel.block});
    } else if (record.kind == set_activity) {
        add({.kind = GpuWork::Kind::set, .size_bytes = record.size_bytes});
    } else if (record.kind == copy_activity && record.direction == within_device) {
        add({.kind = GpuWork::Kind::copy, .size_bytes = record.size_bytes});
    }
}

void take_buffer(cu::Context, std::uint32_t, std::uint8_t* buffer, std::size_t, std::size_t valid_bytes) {
    for (Activity* record = nullptr; cupti.next_record(buffer, valid_bytes, &record) == 0;)
        hooks::quietly([&] { put_aside(*record); });
    std::free(buffer);
}

}  // namespace

bool start_cupti_clock(WorkListener listener, bool with_sets_and_copies) {
    const bool is_open = hooks::quietly([] {
        const SharedLibrary library = SharedLibrary::open(capture::cupti_variable, {"libcupti.so"}).value();
        library.require("cuptiActivityRegisterCallbacks", cupti.register_buffers);
        library.require("cuptiActivityEnable", cupti.enable);
        library.require("cuptiActivityGetNextRecord", cupti.next_record);
        library.require("cuptiActivityFlushAll", cupti.flush);
    });
    cupti.listener = listener;
    if (!is_open || cupti.register_buffers(give_buffer, take_buffer) != 0) return false;
    if (with_sets_and_copies && (cupti.enable(set_activity) != 0 || cupti.enable(copy_activity) != 0))
        return false;
    return cupti.enable(kernel_activity) == 0;
}

void flush_cupti_clock(bool is_last) {
    constexpr std::uint32_t forced = 1;
    cupti.flush(is_last ? forced : 0);
    std::unique_lock lock(finished().mutex);
    const std::vector<Finished::Record> records = std::exchange(finished().records, {});
    lock.unlock();
    for (const auto& [work, start_ns, time_ns] : records) cupti.listener(work, start_ns, time_ns);
}

}  // namespace warptune::record
