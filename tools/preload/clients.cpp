// The order of the library's clients.
#include "tools/preload/hooks/entry_points.hpp"

void warptune::hooks::start_clients() {}
