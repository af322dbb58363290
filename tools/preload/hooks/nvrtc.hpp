// NVRTC's functions, as programs that open it at run time get them from dlsym.
#pragma once

namespace warptune::hooks {

// The library defines this. It gives its stand-in for the function that dlsym found, or null for none.
void* nvrtc_stand_in(const char* symbol, void* found) noexcept;

}  // namespace warptune::hooks
