#include "tuner/engine/session_options.hpp"

#include "search/strategy.hpp"

namespace warptune {

SessionOptions session_options(const Request& request) {
    // A model has nothing to choose when all is to be tried.
    const Budget& budget = request.budget;
    const bool tries_all = !budget.seconds && !budget.count && !budget.stop_early;
    return {.budget = budget,
            .strategy = request.strategy.value_or(tries_all ? "exhaustive" : strategy_names().front()),
            .seed = request.seed,
            .fresh = request.fresh,
            .cache = request.cache,
            .timeout_s = request.timeout_s,
            .max_memory_bytes = request.max_memory_bytes,
            .objective = request.objective,
            .measure_energy = request.measure_energy};
}

}  // namespace warptune
