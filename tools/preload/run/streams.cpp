#include "tools/preload/run/streams.hpp"

#include <map>

#include "db/library/gpu.hpp"
#include "tools/preload/hooks/contexts.hpp"
#include "tools/preload/hooks/entry_points.hpp"

namespace warptune::run {
namespace {

// A destroyed stream's work goes on, and its handle can come again, as can a thread's.
constexpr std::uintptr_t no_stream = 0, legacy_stream = 1, destroyed_stream = 2, many_streams = UINTPTR_MAX;

constinit std::atomic<std::uintptr_t> only_stream = no_stream;
constinit std::atomic<std::uint64_t> destructions = 0;
constinit std::mutex copies_mutex;

// By context: when the latest variable has been copied back.
std::map<cu::Context, cu::Event>& copy_ends() {
    static auto* const all = new std::map<cu::Context, cu::Event>;
    return *all;
}

// Odd, unlike a handle.
std::uintptr_t thread_key() {
    static constinit std::atomic<std::uintptr_t> latest = legacy_stream;
    static thread_local const std::uintptr_t key = latest += 2;
    return key;
}

void add_stream(std::uintptr_t key) {
    const std::lock_guard lock(copies_mutex);
    if (only_stream == no_stream || only_stream == key) {
        only_stream = key;
        return;
    }
    const library::BesideCapture beside;
    for (const auto& [context, event] : copy_ends()) hooks::entry::cuEventSynchronize.direct(event);
    only_stream = many_streams;
}

}  // namespace

std::uintptr_t stream_key(cu::Stream stream) {
    if (stream == hooks::per_thread_stream()) return thread_key();
    return stream ? reinterpret_cast<std::uintptr_t>(stream) : legacy_stream;
}

std::uint64_t destroyed_streams() {
    return destructions;
}

void note_stream(cu::Stream stream) {
    const std::uintptr_t only = only_stream.load(std::memory_order_acquire);
    if (only != many_streams && only != stream_key(stream)) add_stream(stream_key(stream));
}

bool has_launched() {
    return only_stream != no_stream;
}

SoleStream::SoleStream() : lock_(copies_mutex) {
    if (only_stream == many_streams) lock_.unlock();
}

void SoleStream::mark_end(cu::Context context, cu::Stream stream) const {
    constexpr unsigned untimed = 2;
    cu::Event& event = copy_ends()[context];
    if (!event) cuda().create_event(&event, untimed);
    cuda().record_event(event, stream);
}

void watch_streams() {
    hooks::wrap_each(
        [](auto next, cu::GraphExec exec, cu::Stream stream) {
            hooks::quietly([&] { note_stream(next.stream(stream)); });
            return next(exec, stream);
        },
        hooks::entry::cuGraphLaunch, hooks::entry::cuGraphLaunch_ptsz);
    hooks::entry::cuStreamDestroy_v2.wrap([](auto next, cu::Stream stream) {
        destructions++;
        if (std::uintptr_t key = stream_key(stream); stream)
            only_stream.compare_exchange_strong(key, destroyed_stream);
        return next(stream);
    });
    hooks::on_context_end([](cu::Context context) {
        const std::lock_guard lock(copies_mutex);
        copy_ends().erase(context);
    });
}

}  // namespace warptune::run
