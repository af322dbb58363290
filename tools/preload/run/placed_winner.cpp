#include "tools/preload/run/placed_winner.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "tools/preload/run/allocations.hpp"

namespace warptune::run {
namespace {

// About what it takes to decide on a launch with new numbers.
constexpr double deciding_us = 5;
// The host's time to queue a step, or the copy of a variable.
constexpr double queueing_us = 4.3;

constexpr const char* invalid_launch = "the program's launch is not valid";

constexpr std::uint64_t none_set = 1;
constinit std::atomic<std::uint64_t> attributes_epoch = none_set;

bool is_written(const VariablePair& pair) {
    return !pair.buffer->read_only;
}

// Loads that are meant to see what others write while the kernel runs.
bool has_live_loads(std::string_view ptx) {
    return std::ranges::any_of(std::array{"ld.volatile.global", "ld.acquire", "ld.relaxed"},
                               [&](const char* load) { return ptx.find(load) != std::string_view::npos; });
}

// Empty if a copy can stand in for it.
std::string why_not_copied(const Plan& plan, const Buffer& variable) {
    if (!variable.read_only && std::ranges::any_of(buffers_and_regions(plan.call), &Buffer::holds_pointers))
        return fmt::format("it writes '{}', which the pointers that it loads may lead to", variable.name);
    if (variable.read_only && has_live_loads(plan.ptx))
        return fmt::format("it has volatile or atomic loads, and would not see '{}' change", variable.name);
    return "";
}

}  // namespace

void** arguments_of(const hooks::KernelLaunch& launch, const Call& call, std::vector<void*>& unpacked) {
    constexpr std::uintptr_t block_key = 1, size_key = 2;
    if (!launch.extra && !call.parameters.empty()) return launch.arguments;
    if (launch.extra && launch.arguments) return nullptr;
    char* block = nullptr;
    std::size_t block_bytes = 0;
    for (void** pair = launch.extra; pair && pair[0]; pair += 2) {
        const auto key = reinterpret_cast<std::uintptr_t>(pair[0]);
        if (key != block_key && key != size_key) return nullptr;
        if (key == block_key) block = static_cast<char*>(pair[1]);
        if (key == size_key && pair[1]) block_bytes = *static_cast<std::size_t*>(pair[1]);
    }
    unpacked.assign(call.parameters.size() + 1, nullptr);
    for (std::size_t k = 0, at = 0; k < call.parameters.size(); k++) {
        const Type& type = call.parameters[k].type;
        const std::size_t align_bytes = std::max<std::size_t>(type.align_bytes, 1);
        at = (at + align_bytes - 1) / align_bytes * align_bytes;
        if (!block || at + type.size_bytes > block_bytes) return nullptr;
        unpacked[k] = block + at;
        at += type.size_bytes;
    }
    return unpacked.data();
}

PlacedWinner::PlacedWinner(const Winner& winner, int device)
    : plan_(winner.plan),
      saving_us_(winner.original_time_us.value - winner.time_us.value),
      tuned_geometry_(evaluate(plan_.call.launch, plan_.call.sizes)),
      declares_clusters_(plan_.ptx.find(".reqnctapercluster") != std::string::npos ||
                         plan_.ptx.find(".explicitcluster") != std::string::npos),
      router_(plan_, remembered_allocation_at, device) {}

void PlacedWinner::reserve_scratch(std::shared_ptr<library::ScratchPool>& pool) {
    if (std::ranges::all_of(plan_.routes, [](const Route& route) { return route.scratch.empty(); })) return;
    std::shared_ptr<library::ScratchPool>& own = router_.module().scratch_pool();
    if (pool)
        own = pool;
    else if (library::Scratch(hooks::per_thread_stream()).take(*own, {1}))
        pool = own;
}

void PlacedWinner::bind(const hooks::Kernel& kernel) {
    const library::BesideCapture beside;
    bound_ = nullptr;
    variables_.assign(plan_.routes.size(), {});
    for (std::size_t k = 0; k < plan_.routes.size(); k++)
        for (const auto& [name, entry] : plan_.routes[k].symbols) {
            const std::optional<hooks::DeviceVariable> own = kernel.variable(name);
            if (!own) {
                variables_[k].refusal = fmt::format("the program's variable '{}' cannot be found", name);
                continue;
            }
            const Buffer& buffer = buffer_named(plan_.call, name);
            variables_[k].pairs.push_back(
                {&buffer, own->address, router_.module().variable(entry, own->size_bytes), own->size_bytes});
            if (variables_[k].refusal.empty()) variables_[k].refusal = why_not_copied(plan_, buffer);
        }
    attributes_epoch_ = 0;
    bound_ = &kernel;
}

void PlacedWinner::read_attributes(const hooks::Kernel& kernel) {
    constexpr int required_cluster_width = 11;
    const library::BesideCapture beside;
    const std::uint64_t epoch = attributes_epoch;
    cu::Function function = kernel.function();
    const auto attribute = [&](int which) {
        int value = 0;
        cuda().function_attribute.unchecked(&value, which, function);
        return static_cast<std::size_t>(value);
    };
    most_threads_ = attribute(cu::most_threads);
    most_shared_bytes_ = attribute(cu::most_dynamic_shared_bytes);
    needs_clusters_ = attribute(required_cluster_width) > 0;
    attributes_epoch_ = epoch;
}

// The program may be counting on an error. Asking for the original's limits makes the driver load it, which a
// launch in the tuned blocks can do without.
const char* PlacedWinner::refusal_by_original(const hooks::KernelLaunch& launch) {
    const auto& [grid, block, shared_bytes] = launch.geometry;
    if (!launchable(launch.geometry) || grid[0] == 0 || grid[1] == 0 || grid[2] == 0) return invalid_launch;
    const std::uint64_t epoch = kernel_attributes_epoch();
    if (epoch == none_set && block == tuned_geometry_.block && shared_bytes == 0 && !declares_clusters_)
        return nullptr;
    if (attributes_epoch_ != epoch) read_attributes(*launch.kernel);
    if (needs_clusters_) return "it runs in clusters";
    const std::size_t threads = volume(block);
    return threads > 0 && threads <= most_threads_ && shared_bytes <= most_shared_bytes_ ? nullptr
                                                                                         : invalid_launch;
}

const char* PlacedWinner::refusal_by_place(std::size_t route, const Limits& limits) const {
    const auto& [pairs, refusal] = variables_[route];
    if (!refusal.empty()) return refusal.c_str();
    for (const VariablePair& pair : pairs)
        for (std::size_t k = 0; k < router_.places().size(); k++)
            if (router_.places()[k].pointer - pair.original <= pair.size_bytes - 1 &&
                (is_written(pair) || !plan_.call.buffers[k].read_only))
                return "an argument points into one of its variables";
    if (!limits.is_in_graph) {
        const auto copies = static_cast<double>(std::ssize(pairs) + std::ranges::count_if(pairs, is_written));
        const auto further = copies + static_cast<double>(plan_.routes[route].steps.size() - 1);
        return further > 0 && saving_us_ < further * queueing_us
                   ? "its further steps and copies of variables would cost the host more than it gains"
                   : nullptr;
    }
    if (plan_.routes[route].steps.size() > 1 || !plan_.routes[route].scratch.empty())
        return "a graph's node cannot hold its several steps";
    if (std::ranges::any_of(pairs, is_written)) return "it writes a variable, and is in a graph";
    const auto is_copied = [&](const VariablePair& pair) {
        return std::ranges::count(*limits.copies, pair) > 0;
    };
    if (limits.copies && !std::ranges::all_of(pairs, is_copied))
        return "this graph cannot copy its variables";
    return nullptr;
}

void PlacedWinner::choose(const hooks::KernelLaunch& launch, const Limits& limits, Choice& choice) {
    if (bound_ != launch.kernel) bind(*launch.kernel);
    if (const char* refusal = refusal_by_original(launch)) return choice.pass_over([&] { return refusal; });
    if (saving_us_ < deciding_us && !limits.is_in_graph && router_.is_mostly_new())
        return choice.pass_over([] { return "its launch changes too often for so small a gain"; });
    warptune_call call = library::call_of(launch.geometry, arguments_of(launch, plan_.call, choice.unpacked),
                                          plan_.call.parameters.size());
    call.stream = launch.stream;
    if (!call.arguments || std::count(call.arguments, call.arguments + call.argument_count, nullptr) > 0)
        return choice.pass_over([] { return invalid_launch; });

    router_.read(call);
    for (std::size_t k = 0; k < plan_.routes.size(); k++) {
        library::LoadedRoute& route = router_.routes()[k];
        const library::Fit& fit = router_.fit(k);
        library::Scratch& scratch = choice.scratch.emplace(launch.stream);
        if (const Check* guard = router_.broken_guard(k)) {
            choice.pass_over([&] { return "it needs " + guard->condition.text(); });
        } else if (!fit.refusal.empty()) {
            choice.pass_over([&] { return fit.refusal; });
        } else if (const char* refusal = refusal_by_place(k, limits)) {
            choice.pass_over([&] { return refusal; });
        } else if (const auto* check = route.failed_check(fit, call, router_.places(), scratch)) {
            choice.pass_over([&] { return route.refusal_of(*check, fit); });
        } else {
            const std::size_t steps = plan_.routes[k].steps.size();
            choice.steps.start_over(steps);
            for (std::size_t step = 0; step < steps; step++)
                route.prepare(step, fit, call, router_.places(), scratch, choice.steps[step]);
            if (!variables_[k].pairs.empty()) choice.variables = variables_[k].pairs;
            choice.plan = &plan_;
            choice.route = &plan_.routes[k];
            return;
        }
    }
}

std::uint64_t kernel_attributes_epoch() {
    return attributes_epoch.load(std::memory_order_acquire);
}

void watch_attributes() {
    hooks::wrap_each(
        [](auto next, auto... arguments) {
            const int result = next(arguments...);
            attributes_epoch++;
            return result;
        },
        hooks::entry::cuFuncSetAttribute, hooks::entry::cuKernelSetAttribute);
}

}  // namespace warptune::run
