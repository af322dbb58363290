// Tells of the end of a context, after which its handles and addresses can mean other things.
#pragma once

#include "core/driver_types.hpp"

namespace warptune::hooks {

// Only from start_clients. It is told afterwards, when all that the context held is gone.
void on_context_end(void (*listener)(cu::Context));

// Null if the thread has none.
cu::Context current_context();

void watch_contexts();

}  // namespace warptune::hooks
