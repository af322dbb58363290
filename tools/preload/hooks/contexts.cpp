#include "tools/preload/hooks/contexts.hpp"

#include <vector>

#include "core/driver.hpp"
#include "tools/preload/hooks/entry_points.hpp"

namespace warptune::hooks {
namespace {

std::vector<void (*)(cu::Context)>& listeners() {
    static auto* const all = new std::vector<void (*)(cu::Context)>;
    return *all;
}

void announce_end(cu::Context context) {
    for (const auto listener : listeners()) quietly([&] { listener(context); });
}

bool is_primary_active(int device) {
    static constinit Chain<int(int, unsigned*, int*)> state{"cuDevicePrimaryCtxGetState", 7000};
    unsigned flags = 0;
    int active = 0;
    return state(device, &flags, &active) == cu::success && active != 0;
}

// Null if it is not running, since asking for it would start it.
cu::Context active_primary(int device) {
    cu::Context context = nullptr;
    if (!is_primary_active(device) || cuda().retain_context.unchecked(&context, device) != cu::success)
        return nullptr;
    entry::cuDevicePrimaryCtxRelease.direct(device);
    return context;
}

}  // namespace

void on_context_end(void (*listener)(cu::Context)) {
    listeners().push_back(listener);
}

cu::Context current_context() {
    cu::Context context = nullptr;
    cuda().current_context.unchecked(&context);
    return context;
}

void watch_contexts() {
    entry::cuCtxDestroy_v2.wrap([](auto next, cu::Context context) {
        const int result = next(context);
        if (result == cu::success) announce_end(context);
        return result;
    });
    wrap_each(
        [](auto next, int device) {
            cu::Context context = active_primary(device);
            const int result = next(device);
            if (context && !is_primary_active(device)) announce_end(context);
            return result;
        },
        entry::cuDevicePrimaryCtxRelease, entry::cuDevicePrimaryCtxRelease_v2);
    wrap_each(
        [](auto next, int device) {
            cu::Context context = active_primary(device);
            const int result = next(device);
            if (context && result == cu::success) announce_end(context);
            return result;
        },
        entry::cuDevicePrimaryCtxReset, entry::cuDevicePrimaryCtxReset_v2);
}

}  // namespace warptune::hooks
