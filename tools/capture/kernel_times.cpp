// Adds up each kernel's GPU time, from CUPTI's activity records.
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <thread>

#include "tools/capture/cupti.hpp"
#include "tools/capture/injection.hpp"

namespace warptune::capture {
namespace {

constexpr std::size_t record_buffer_bytes = 1 << 20;
constexpr std::chrono::milliseconds flush_period(500);

void CUPTIAPI give_buffer(std::uint8_t** buffer, std::size_t* size_bytes, std::size_t* most_records) {
    *buffer = static_cast<std::uint8_t*>(std::calloc(1, record_buffer_bytes));
    *size_bytes = *buffer ? record_buffer_bytes : 0;
    *most_records = 0;
}

void CUPTIAPI take_buffer(CUcontext, std::uint32_t, std::uint8_t* buffer, std::size_t,
                          std::size_t valid_bytes) {
    const std::lock_guard lock(timing().mutex);
    timing().attempt([&] {
        for (CUpti_Activity* record = nullptr;
             cupti().next_record(buffer, valid_bytes, &record) == CUPTI_SUCCESS;) {
            if (record->kind != CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL) continue;
            // Later versions of the record keep these three fields where this one has them.
            const auto& kernel = *reinterpret_cast<const CUpti_ActivityKernel4*>(record);
            const std::uint64_t time_ns = kernel.end > kernel.start ? kernel.end - kernel.start : 0;
            if (kernel.name) timing().report.times[kernel.name].add({1, time_ns, time_ns, time_ns});
        }
    });
    timing().save_report();
    std::free(buffer);
}

// Never destroyed, like the injection.
struct Flushing {
    const pid_t process = getpid();
    std::mutex mutex;
    bool has_ended = false;
};

Flushing& flushing() {
    static auto* const only = new Flushing;
    return *only;
}

// CUPTI's own periodic flush hands over only full buffers, so an interrupted program would report nothing.
void flush_until_exit() {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, nullptr);  // they are the program's
    for (;;) {
        std::this_thread::sleep_for(flush_period);
        const std::lock_guard lock(flushing().mutex);
        if (flushing().has_ended) return;
        cupti().flush(0);
    }
}

void flush_at_exit() {
    if (getpid() != flushing().process) return;  // a forked child
    const std::lock_guard lock(flushing().mutex);
    flushing().has_ended = true;
    cupti().flush(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
}

}  // namespace

void start_timing_kernels() {
    cupti().check(cupti().register_buffers(give_buffer, take_buffer), "cuptiActivityRegisterCallbacks");
    cupti().check(cupti().enable_activity(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL), "cuptiActivityEnable");
    flushing();
    std::atexit(flush_at_exit);
    std::thread(flush_until_exit).detach();
}

}  // namespace warptune::capture
