// The order of the library's clients.
#include "tools/preload/record/record.hpp"
#include "tools/preload/run/run.hpp"

void warptune::hooks::start_clients() {
    run::start();
    record::start();
}
