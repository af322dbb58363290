#include "tools/preload/run/stream_launch.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "tools/preload/run/graph_nodes.hpp"
#include "tools/preload/run/options.hpp"
#include "tools/preload/run/registry.hpp"
#include "tools/preload/run/run.hpp"
#include "tools/preload/run/streams.hpp"
#include "tools/preload/run/verify.hpp"

namespace warptune::run {
namespace {

void queue_variable(const hooks::KernelLaunch& launch, cu::Address to, cu::Address from,
                    std::size_t size_bytes) {
    cuda().queue_copy(to, from, size_bytes, launch.stream);
    announce(*launch.kernel, {.kind = Work::Kind::copy, .size_bytes = size_bytes});
}

bool queue_as_graph(const hooks::KernelLaunch& launch, const Choice& choice) {
    library::SmallArray<cu::KernelNodeV1, 4> steps;
    steps.start_over(choice.steps.size());
    for (std::size_t k = 0; k < steps.size(); k++) {
        if (!choice.steps[k].function) return false;
        steps[k] = as_node(choice.steps[k]);
    }
    return choice.graphs->queue(
        launch, {choice.context, choice.route, choice.variables, {steps.data(), steps.size()}});
}

// False if the winner did not do the launch's work.
bool serve(TunedKernel& tuned, hooks::NextLaunch next, const hooks::KernelLaunch& launch, Choice& choice,
           std::optional<int>& result) {
    std::optional<SoleStream> sole;
    if (std::ranges::any_of(choice.variables,
                            [](const VariablePair& pair) { return !pair.buffer->read_only; }) &&
        !sole.emplace()) {
        choice.reason =
            choice.wants_reason ? "it writes a variable, and the program uses several streams" : "";
        return false;
    }
    bool has_begun = false;
    try {
        if (!queue_as_graph(launch, choice)) {
            queue_steps(launch, choice, has_begun);
            for (const VariablePair& pair : choice.variables)
                if (!pair.buffer->read_only)
                    queue_variable(launch, pair.original, pair.copy, pair.size_bytes);
        }
        result = cu::success;
        if (sole) hooks::quietly([&] { sole->mark_end(choice.context, launch.stream); });
        return true;
    } catch (const CudaError& error) {
        if (has_begun) result = error.code;
        choice.reason = fmt::format("its winner failed: {}", error.what());
        // The original cannot follow part of a winner.
        if (!has_begun) result = next(launch);
        // A launch that the original fails too, as after a fault, says nothing of the winner.
        if (has_begun || result == cu::success) tuned.give_up(choice, choice.reason);
        return false;
    }
}

}  // namespace

void queue_steps(const hooks::KernelLaunch& launch, const Choice& choice, bool& has_begun) {
    for (const VariablePair& pair : choice.variables)
        queue_variable(launch, pair.copy, pair.original, pair.size_bytes);
    for (std::size_t k = 0; k < choice.steps.size(); k++) {
        const library::ReadyLaunch& ready = choice.steps[k];
        const Step& step = choice.route->steps[k];
        if (!ready.function) {
            choice.scratch->queue_clear(step.scratch);
            announce(*launch.kernel,
                     {.kind = Work::Kind::set, .size_bytes = choice.scratch->size_bytes(step.scratch)});
            continue;
        }
        check_cuda(hooks::submit({.function = ready.function,
                                  .geometry = ready.geometry,
                                  .stream = launch.stream,
                                  .arguments = const_cast<void**>(ready.arguments.data()),
                                  .attributes = launch.attributes}),
                   "its launch");
        has_begun = true;
        announce(*launch.kernel, {.symbol = step.entry.symbol, .geometry = ready.geometry});
    }
}

void launch_winner(hooks::NextLaunch next, const hooks::KernelLaunch& launch, std::optional<int>& result) {
    const RunOptions& asked = options();
    TunedKernel& tuned = tuned_kernel(*launch.kernel);
    if (!tuned.may_serve() && !asked.routes) return;
    if (!tuned.has_winners()) return tuned.count("original", tuned.why_none());
    const bool may_repeat = !asked.routes && !asked.verify && tuned.repeats().is_worth_asking();
    const Circumstances circumstances = may_repeat ? Circumstances::now() : Circumstances();
    if (may_repeat && tuned.repeats().launch_again(launch, circumstances)) {
        result = cu::success;
        return;
    }
    Choice choice(asked.routes);
    tuned.choose(launch, {}, choice);
    if (choice.route && asked.verify && tuned.is_due_for_verifying(choice)) {
        verify(tuned, next, launch, choice, result);
        if (result) return;
    }
    const bool was_served = choice.route && serve(tuned, next, launch, choice, result);
    if (was_served && may_repeat) tuned.repeats().remember(launch, circumstances, choice);
    if (asked.routes) tuned.count(was_served ? choice.route->label : "original", choice.reason);
}

}  // namespace warptune::run
