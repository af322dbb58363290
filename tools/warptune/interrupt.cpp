#include "tools/warptune/interrupt.hpp"

#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstdint>
#include <ctime>

namespace warptune {
namespace {

std::atomic<bool> signalled = false;

// The first Ctrl-C ends the search, and a second the process. One that follows at once is the same
// request: `timeout` signals both its child and the child's group.
void on_signal(int signal) {
    static std::atomic<std::int64_t> first_ms = 0;
    timespec now{};
    clock_gettime(CLOCK_MONOTONIC, &now);
    const std::int64_t now_ms = now.tv_sec * 1000 + now.tv_nsec / 1'000'000;
    if (!signalled.exchange(true)) first_ms = now_ms;
    if (now_ms > first_ms + 200) _exit(128 + signal);
}

}  // namespace

void end_search_on(std::initializer_list<int> signals) {
    struct sigaction action {};
    action.sa_handler = on_signal;
    action.sa_flags = SA_RESTART;
    for (const int signal : signals) sigaction(signal, &action, nullptr);
}

bool interrupted() {
    return signalled;
}

}  // namespace warptune
