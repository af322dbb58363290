// The order of the library's clients.
#include "tools/preload/graph_verifier.hpp"
#include "tools/preload/record/record.hpp"
#include "tools/preload/run/run.hpp"

void warptune::hooks::start_clients() {
    run::start();
    graph_verifier::start();
    record::start();
}
