#include "tools/preload/run/run.hpp"

#include <unistd.h>

#include "tools/preload/hooks/contexts.hpp"
#include "tools/preload/run/allocations.hpp"
#include "tools/preload/run/graphs.hpp"
#include "tools/preload/run/options.hpp"
#include "tools/preload/run/private_graphs.hpp"
#include "tools/preload/run/readying.hpp"
#include "tools/preload/run/registry.hpp"
#include "tools/preload/run/stream_launch.hpp"
#include "tools/preload/run/streams.hpp"

namespace warptune::run {
namespace {

void (*work_listener)(const hooks::Kernel&, const Work&) = nullptr;
constinit pid_t started_in = 0;

// Before the program can change its folder or its environment.
__attribute__((constructor)) void read_options() {
    hooks::quietly(options);
}

__attribute__((destructor)) void report_at_exit() {
    if (started_in == getpid()) hooks::quietly(print_report);
}

int replace_launch(hooks::NextLaunch next, const hooks::KernelLaunch& launch) {
    std::optional<int> result;
    hooks::quietly([&] {
        // What is captured gets its winner when the graph is instantiated.
        if (hooks::is_being_captured(launch.stream)) return;
        note_stream(launch.stream);
        launch_winner(next, launch, result);
    });
    return result ? *result : next(launch);
}

}  // namespace

void start() {
    if (options().is_off) return;
    started_in = getpid();
    hooks::wrap_launches(replace_launch);
    hooks::on_context_end(abandon_context);
    watch_attributes();
    watch_allocations();
    ready_winners_early();
    watch_streams();
    watch_stream_attributes();
    // No unverified winner goes into a graph: see graph_verifier.hpp.
    if (!options().verify) watch_graphs();
}

void prepare_for(const hooks::KernelLaunch& launch) {
    if (options().is_off) return;
    TunedKernel& tuned = tuned_kernel(*launch.kernel);
    Choice choice(false);
    if (tuned.has_winners()) tuned.choose(launch, {}, choice);
}

void on_work(void (*listener)(const hooks::Kernel&, const Work&)) {
    work_listener = listener;
}

void announce(const hooks::Kernel& original, const Work& work) {
    if (work_listener) hooks::quietly([&] { work_listener(original, work); });
}

}  // namespace warptune::run
