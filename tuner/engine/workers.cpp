#include "tuner/engine/workers.hpp"

#include <fmt/format.h>

#include <stdexcept>

#include "tuner/compile/pool.hpp"
#include "tuner/device/gpu_bench.hpp"
#include "tuner/syntax/tree_worker.hpp"
#include "tuner/worker/worker.hpp"
#include "tuner/worker/worker_program.hpp"

namespace warptune {
namespace {

[[noreturn]] void refuse_every_request(const std::string& why) {
    serve([&](const Message&) -> Message { throw std::runtime_error(why); });
}

[[noreturn]] void serve_role(const std::string& role, const std::string& engine_version) {
    // Their messages are no stable interface.
    if (engine_version != WARPTUNE_VERSION)
        refuse_every_request(fmt::format("the engine is of warptune {}, and its worker program of {}",
                                         engine_version, WARPTUNE_VERSION));
    if (role == "compile") serve_compiles();
    if (role == "gpu") serve_gpu();
    if (role == "syntax") syntax::serve_trees();
    refuse_every_request(fmt::format("the worker program has no '{}' worker", role));
}

}  // namespace

void serve_own_workers(const std::vector<std::string>& words) {
    if (words.size() == 3 && words[0] == "worker") serve_role(words[1], words[2]);
    // The link, and not its target, which a rebuild or an upgrade may replace in the middle of a run.
    use_worker_program("/proc/self/exe");
}

}  // namespace warptune
