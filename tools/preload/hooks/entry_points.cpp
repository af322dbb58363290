#include "tools/preload/hooks/entry_points.hpp"

#include <pthread.h>

#include <cstring>

#include "core/driver.hpp"
#include "tools/preload/hooks/contexts.hpp"

namespace warptune::hooks {
namespace {

constinit std::atomic<bool> has_stepped_aside = false;
constinit std::atomic<bool> has_called_driver = false;

void start_hooks() noexcept;

template <class Wrapped, class... Arguments>
int call_through(const Wrapped& chain, Arguments... arguments) noexcept {
    if (has_stepped_aside.load(std::memory_order_relaxed)) return chain.direct(arguments...);
    start_hooks();
    if (!has_called_driver.load(std::memory_order_relaxed)) has_called_driver = true;
    return chain(arguments...);
}

}  // namespace

// Programs that are linked to the driver find these first. The labels keep them apart from cuda.h's.
// NOLINTBEGIN(bugprone-macro-parentheses, readability-identifier-naming)
#define WARPTUNE_AFTER(...) __VA_OPT__(, ) __VA_ARGS__
#define WARPTUNE_HOOKED(symbol, since, parameters, names)                                     \
    __attribute__((visibility("default"))) int exported_##symbol parameters __asm__(#symbol); \
    int exported_##symbol parameters {                                                        \
        return call_through(entry::symbol WARPTUNE_AFTER names);                              \
    }
#include "tools/preload/hooks/hooked.inc"
#undef WARPTUNE_HOOKED
#undef WARPTUNE_AFTER
// NOLINTEND(bugprone-macro-parentheses, readability-identifier-naming)

namespace {

struct StandIn {
    const ChainFacts* facts;
    void* function;
};

const auto& stand_ins() {
    static const std::array all{
#define WARPTUNE_HOOKED(symbol, since, parameters, names) \
    StandIn{&entry::symbol, reinterpret_cast<void*>(&exported_##symbol)},
#include "tools/preload/hooks/hooked.inc"
#undef WARPTUNE_HOOKED
    };
    return all;
}

const StandIn* stand_in_named(const char* symbol) {
    for (const StandIn& each : stand_ins())
        if (std::strcmp(each.facts->symbol, symbol) == 0) return &each;
    return nullptr;
}

// A name stands for several functions, by version and default stream. One is wrapped only if the driver gives
// the same address for a version that is known here, so a later one with other parameters never is.
int look_up(auto next, const char* name, void** address, int version, std::uint64_t flags, auto... status) {
    constexpr std::uint64_t legacy_stream = 1, own_stream = 2;
    const int result = next(name, address, version, flags, status...);
    if (result != cu::success || !*address) return result;
    for (const auto& [facts, function] : stand_ins()) {
        const std::string_view symbol = facts->symbol;
        if (facts->depth == 0 || symbol.substr(0, symbol.find('_')) != name) continue;
        void* known = nullptr;
        next(name, &known, facts->since, facts->is_per_thread ? own_stream : legacy_stream,
             decltype(status){}...);
        if (known != *address || !facts->find()) continue;
        *address = function;
        break;
    }
    return result;
}

void start_hooks() noexcept {
    [[maybe_unused]] static const bool started = quietly([] {
        // A child cannot use the CUDA that its parent started, and other threads' locks stay locked in it.
        pthread_atfork(nullptr, nullptr, [] {
            if (has_called_driver) step_aside();
        });
        wrap_each([](auto next, auto... arguments) { return look_up(next, arguments...); },
                  entry::cuGetProcAddress, entry::cuGetProcAddress_v2);
        watch_contexts();
        start_clients();
    });
}

}  // namespace

void step_aside() noexcept {
    has_stepped_aside = true;
}

void* driver_address(const char* symbol) noexcept {
    void* address = nullptr;
    quietly([&] { cuda().library.find(symbol, address); });
    return address;
}

bool can_be_hooked(const char* symbol) noexcept {
    return stand_in_named(symbol) != nullptr;
}

void* stand_in_for(const char* symbol, void* found) noexcept {
    // Another library's function of that name may itself call the driver's.
    if (!found || found != driver_address(symbol)) return found;
    start_hooks();
    const StandIn* stand_in = stand_in_named(symbol);
    return stand_in && stand_in->facts->depth > 0 ? stand_in->function : found;
}

}  // namespace warptune::hooks
