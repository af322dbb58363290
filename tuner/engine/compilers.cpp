#include "tuner/engine/compilers.hpp"

#include "core/input_error.hpp"

namespace warptune {

std::unique_ptr<CompilePool> open_pool(const CompileLimits& limits) {
    if (limits.jobs == 0U) throw InputError("compiling needs at least one job");
    if (!(limits.timeout_s > 0)) throw InputError("a compile's timeout must be above 0");
    return std::make_unique<CompilePool>(limits.jobs.value_or(default_pool_size()), limits.timeout_s);
}

}  // namespace warptune
