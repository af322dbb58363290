#include "tools/preload/run/repeats.hpp"

#include <algorithm>
#include <utility>

#include "tools/preload/hooks/contexts.hpp"
#include "tools/preload/run/allocations.hpp"
#include "tools/preload/run/run.hpp"

namespace warptune::run {
namespace {

std::uint64_t add_one(std::atomic<std::uint64_t>& counter) {
    const std::uint64_t before = counter.load(std::memory_order_relaxed);
    counter.store(before + 1, std::memory_order_relaxed);
    return before;
}

bool is_plain(const hooks::KernelLaunch& launch) {
    return launch.arguments && !launch.extra && launch.attributes.empty() && !launch.is_cooperative;
}

bool is_one_launch(const Choice& choice) {
    const auto is_at_hand = [](const Binding& binding) {
        return binding.kind != Binding::Kind::scratch && binding.kind != Binding::Kind::texture;
    };
    return choice.steps.size() == 1 && choice.steps[0].function && choice.variables.empty() &&
           choice.route->scratch.empty() && std::ranges::all_of(choice.route->steps[0].bindings, is_at_hand);
}

}  // namespace

// Both epochs only grow, so their sum changes with either.
Circumstances Circumstances::now() {
    const std::uint64_t allocations = allocations_epoch();
    return {hooks::current_context(), allocations == 0 ? 0 : allocations + kernel_attributes_epoch()};
}

// What most often differs comes first.
bool Repeats::Served::is(const hooks::KernelLaunch& launch, const Circumstances& given) const {
    const auto is_same = [&](const Watched& one) {
        return launch.arguments[one.field.parameter] && one.field.bits(launch.arguments) == one.bits;
    };
    return kernel == launch.kernel && std::ranges::all_of(watched, is_same) && circumstances == given &&
           written == launch.geometry &&
           std::count(launch.arguments, launch.arguments + parameters, nullptr) == 0;
}

// A launch is most often the last one again, or the one that followed that before.
const Repeats::Served* Repeats::find(const hooks::KernelLaunch& launch, const Circumstances& circumstances) {
    for (std::size_t k = 0; k < served_.size(); k++)
        if (const std::size_t at = (latest_ + k) % served_.size(); served_[at].is(launch, circumstances))
            return &served_[latest_ = at];
    return nullptr;
}

bool Repeats::is_worth_asking() {
    constexpr std::uint64_t of_each = 2048;
    return add_one(since_last_) % of_each <= served_.size();
}

bool Repeats::launch_again(const hooks::KernelLaunch& launch, const Circumstances& circumstances) {
    if (!is_plain(launch)) return false;
    std::array<std::uint64_t, most_arguments> computed;  // NOLINT(*-member-init): only those in use are set
    std::array<void*, most_arguments> arguments;         // NOLINT(*-member-init)
    std::unique_lock lock(mutex_);
    const Served* const same = find(launch, circumstances);
    if (!same) return false;
    for (std::size_t k = 0; k < same->arguments.size(); k++) {
        const auto [is_computed, value] = same->arguments[k];
        computed[k] = value;
        arguments[k] = is_computed ? &computed[k] : launch.arguments[value];
    }
    const hooks::KernelLaunch again{.function = same->function,
                                    .geometry = same->geometry,
                                    .stream = launch.stream,
                                    .arguments = arguments.data()};
    const Route& route = *same->route;
    PrivateGraphs& graphs = *same->graphs;
    add_one(count_);
    since_last_.store(0, std::memory_order_relaxed);
    lock.unlock();
    const cu::KernelNodeV1 node = hooks::node_of(again.function, again.geometry, again.arguments);
    if (graphs.queue(launch, {.context = circumstances.context, .route = &route, .steps = {&node, 1}}))
        return true;
    if (hooks::submit(again) != cu::success) return false;
    announce(*launch.kernel, {.symbol = route.steps[0].entry.symbol, .geometry = again.geometry});
    return true;
}

void Repeats::remember(const hooks::KernelLaunch& launch, const Circumstances& circumstances,
                       const Choice& choice) {
    if (circumstances.epoch == 0 || !is_plain(launch) || !is_one_launch(choice)) return;
    const library::ReadyLaunch& ready = choice.steps[0];
    const Step& step = choice.route->steps[0];
    if (step.bindings.size() > most_arguments) return;
    const std::lock_guard lock(mutex_);
    Served& served = served_[oldest_++ % served_.size()];
    served.kernel = nullptr;  // until it is whole
    served.watched.resize(choice.fields_read.size());
    for (std::size_t k = 0; k < served.watched.size(); k++)
        served.watched[k] = {choice.fields_read[k], choice.fields_read[k].bits(launch.arguments)};
    served.arguments.resize(step.bindings.size());
    for (std::size_t k = 0; k < served.arguments.size(); k++) {
        const bool is_computed = step.bindings[k].kind == Binding::Kind::computed;
        served.arguments[k] = {is_computed, is_computed ? ready.computed[k] : step.bindings[k].parameter};
    }
    served.circumstances = circumstances;
    served.written = launch.geometry;
    served.parameters = choice.plan->call.parameters.size();
    served.function = ready.function;
    served.geometry = ready.geometry;
    served.route = choice.route;
    served.graphs = choice.graphs;
    served.kernel = launch.kernel;
}

void Repeats::forget() {
    const std::lock_guard lock(mutex_);
    for (Served& served : served_) served.kernel = nullptr;
}

std::uint64_t Repeats::take_count() {
    return count_.load(std::memory_order_relaxed) == 0 ? 0 : count_.exchange(0);
}

}  // namespace warptune::run
