// The program's calls of the driver, each as a Chain that clients can wrap:
//
//     entry::cuMemFree_v2.wrap([](auto next, cu::Address address) { return next(address); });
//
// This library's own calls, through cuda() or SharedLibrary, go straight to the driver.
#pragma once

#include "tools/preload/hooks/abi.hpp"
#include "tools/preload/hooks/chain.hpp"

namespace warptune::hooks {

namespace entry {
// NOLINTBEGIN(bugprone-macro-parentheses, readability-identifier-naming)
#define WARPTUNE_HOOKED(symbol, since, parameters, names) \
    inline constinit Chain<int parameters> symbol{#symbol, since};
#include "tools/preload/hooks/hooked.inc"
#undef WARPTUNE_HOOKED
// NOLINTEND(bugprone-macro-parentheses, readability-identifier-naming)
}  // namespace entry

// The library defines this, to add its clients' layers. It is called once, when the program first reaches for
// the driver, and must not call the driver. Variables outside functions may not have been constructed yet.
void start_clients();

// From now on every call goes straight to the driver, as in the child of a fork after the driver has started.
void step_aside() noexcept;

// What the program gets for a symbol that dlsym found there: this library's function, if that has layers.
void* stand_in_for(const char* symbol, void* found) noexcept;
bool can_be_hooked(const char* symbol) noexcept;

// For a layer's own work, whose failure must not reach the program. False if it threw.
template <class Work>
bool quietly(Work&& work) noexcept {
    try {
        work();
        return true;
    } catch (...) {
        return false;
    }
}

// For work that follows a call, whose result it passes on.
int on_success(int result, auto work) {
    if (result == cu::success) quietly(work);
    return result;
}

}  // namespace warptune::hooks
