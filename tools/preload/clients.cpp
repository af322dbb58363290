// The order of the library's clients.
#include "tools/preload/run/run.hpp"

void warptune::hooks::start_clients() {
    run::start();
}
