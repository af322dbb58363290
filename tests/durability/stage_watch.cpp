// Preloaded into the tuner: arms each fault as its stage begins, and spares a test the wait for a deadline.
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <fstream>
#include <mutex>
#include <sstream>
#include <utility>

#include "tests/durability/staged_faults.hpp"

namespace warptune::staged {
namespace {

// Of the hang that this thread's request will run into.
thread_local std::string awaited_file;
thread_local bool clock_leaps = false;

// A message is the number of its parts, and then each with its size. A request's first part is its verb.
bool is_awaited(std::string_view message, const std::string& wanted) {
    const std::size_t slash = wanted.find('/');
    if (slash != std::string::npos && message.find(wanted.substr(slash + 1)) == std::string_view::npos)
        return false;
    const std::string verb = wanted.substr(0, slash);
    const std::uint64_t size = verb.size();
    return message.size() >= 16 && std::memcmp(message.data() + 8, &size, 8) == 0 &&
           message.substr(16).starts_with(verb);
}

void watch_request(std::string_view message) {
    static std::mutex mutex;
    static std::istringstream steps(std::getenv("WARPTUNE_TEST_STAGES"));
    static std::string step;
    const std::lock_guard lock(mutex);
    if (step.empty() && !(steps >> step)) return;
    std::replace(step.begin(), step.end(), ':', ' ');
    std::string verb, entry, call, action;
    std::istringstream(step) >> verb >> entry >> call >> action;
    if (!is_awaited(message, verb)) return;
    step.clear();
    if (!entry.empty()) std::ofstream(armed_file(entry)) << call << ' ' << action << '\n';
    if (action == "hang") awaited_file = armed_file(entry);
}

}  // namespace

extern "C" ssize_t send(int socket, const void* bytes, std::size_t size, int flags) {
    static auto* const next = real(send, "send");
    watch_request({static_cast<const char*>(bytes), size});
    return next(socket, bytes, size, flags);
}

// Once the worker hangs, the tuner's next look at the clock finds that a day has passed.
extern "C" int poll(pollfd* watched, nfds_t count, int timeout_ms) {
    static auto* const next = real(poll, "poll");
    const int ready = next(watched, count, timeout_ms);
    if (ready == 0 && !awaited_file.empty() && access(awaited_file.c_str(), F_OK) != 0) {
        awaited_file.clear();
        clock_leaps = true;
    }
    return ready;
}

extern "C" int clock_gettime(clockid_t clock, timespec* now) noexcept {
    static auto* const next = real(clock_gettime, "clock_gettime");
    const int result = next(clock, now);
    if (std::exchange(clock_leaps, false)) now->tv_sec += 86400;
    return result;
}

}  // namespace warptune::staged
