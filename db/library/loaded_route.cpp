#include "db/library/loaded_route.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/checks.hpp"
#include "core/input_error.hpp"
#include "core/steps.hpp"
#include "db/library/gpu.hpp"

namespace warptune::library {
namespace {

// A buffer of unknown length may be any part of its allocation.
std::optional<Span> reach(const Place& place, const std::optional<std::size_t>& size_bytes) {
    if (size_bytes) return Span{place.start, *size_bytes};
    return place.room_bytes() > 0 ? place.allocation : std::nullopt;
}

bool are_apart(const std::optional<Span>& a, const std::optional<Span>& b) {
    return a && b &&
           (a->start <= b->start ? b->start - a->start >= a->size_bytes
                                 : a->start - b->start >= b->size_bytes);
}

}  // namespace

LoadedRoute::LoadedRoute(const Plan& plan, const Route& route, DeviceModule& module,
                         const std::vector<const Setting*>& guards)
    : plan_(plan), route_(route), module_(module) {
    for (const Check& check : checks_of(plan.call, route)) {
        const std::set<std::string> names = check.condition.names();
        if (std::ranges::any_of(guards, [&](const Setting* guard) { return names.contains(guard->name); }))
            guard_checks_.push_back(check);
        else
            checks_.push_back({check, check.buffer.empty() ? 0 : buffer_index(plan_.call, check.buffer),
                               check.other.empty() ? 0 : buffer_index(plan_.call, check.other)});
    }
    for (std::size_t k = 0; k < checks_.size(); k++)
        if (checks_[k].kind != Check::Kind::condition && checks_[k].kind != Check::Kind::launch)
            checks_of_places_.push_back(k);
    for (const Step& step : route.steps) {
        functions_.push_back(step.kind == Step::Kind::launch ? module.function(step.entry) : nullptr);
        if (step.carveout_percent)
            driver().set_function_attribute.unchecked(functions_.back(), cu::carveout_percent,
                                                      *step.carveout_percent);
    }
}

Fit LoadedRoute::fit(const Scope& scope) const try {
    Fit made;
    made.launches.resize(route_.steps.size());
    made.buffer_bytes.resize(plan_.call.buffers.size());
    for (const LoadedCheck& check : checks_) {
        std::optional<std::string> refusal = refusal_by_numbers(check, plan_.call, route_, scope);
        if (!refusal) refusal = add_to_fit(check, scope, made);
        if (refusal) return {.refusal = *refusal};
    }
    return made;
} catch (const InputError& error) {
    return {.refusal = error.what()};
}

// Works out the numbers that the check needs for each call, or says why none can pass it.
std::optional<std::string> LoadedRoute::add_to_fit(const LoadedCheck& check, const Scope& scope,
                                                   Fit& fit) const {
    const auto measure = [&](std::size_t buffer) {
        return fit.buffer_bytes[buffer] = buffer_bytes(plan_, plan_.call.buffers.at(buffer), scope);
    };
    if (check.kind == Check::Kind::apart) {
        measure(check.first);
        measure(check.second);
    } else if (check.kind == Check::Kind::texture) {
        if (!measure(check.first)) return unknown_length(check.buffer);
    } else if (check.kind == Check::Kind::launch) {
        const Step& step = route_.steps[check.step];
        Fit::Launch& launch = fit.launches[check.step];
        launch.geometry = evaluate(step.launch, scope);
        for (const Binding& binding : step.bindings)
            launch.computed.push_back(binding.kind == Binding::Kind::computed
                                          ? encode(binding.scalar, binding.value.evaluate(scope))
                                          : 0);
        if (!admit(functions_[check.step], launch.geometry)) return refusal_of(check, fit);
    } else if (check.kind == Check::Kind::scratch) {
        fit.scratch_bytes = scratch_sizes_bytes(route_, scope);
    }
    return std::nullopt;
}

bool LoadedRoute::passes(const LoadedCheck& check, const Fit& fit, const warptune_call& call,
                         const std::vector<Place>& places, Scratch& scratch) {
    switch (check.kind) {
        case Check::Kind::condition:
        case Check::Kind::launch: return true;
        case Check::Kind::known_length: return places[check.first].pointer != 0;
        case Check::Kind::aligned: {
            const Buffer& buffer = plan_.call.buffers[check.first];
            return places[check.first].pointer % check.align_bytes == 0 &&
                   (buffer.place != Buffer::Place::pitched ||
                    CallReader::field(call, buffer, 1) % check.align_bytes == 0);
        }
        case Check::Kind::same_start: return places[check.first].start == places[check.second].start;
        case Check::Kind::apart:
            return are_apart(reach(places[check.first], fit.buffer_bytes[check.first]),
                             reach(places[check.second], fit.buffer_bytes[check.second]));
        case Check::Kind::texture:
            return module_.textures(check.texture, places[check.first].pointer,
                                    *fit.buffer_bytes[check.first]) != nullptr;
        case Check::Kind::scratch: return scratch.take(*module_.scratch_pool(), fit.scratch_bytes);
    }
    return false;
}

std::string LoadedRoute::refusal_of(const LoadedCheck& check, const Fit& fit) const {
    switch (check.kind) {
        case Check::Kind::known_length: return fmt::format("'{}' is null", check.buffer);
        case Check::Kind::aligned:
            return fmt::format(
                "the address{} of '{}' is not a multiple of {} bytes",
                plan_.call.buffers[check.first].place == Buffer::Place::pitched ? " or pitch" : "",
                check.buffer, check.align_bytes);
        case Check::Kind::same_start: return fmt::format("'{}' and '{}' differ", check.buffer, check.other);
        case Check::Kind::apart:
            if (!fit.buffer_bytes[check.first]) return unknown_length(check.buffer);
            if (!fit.buffer_bytes[check.second]) return unknown_length(check.other);
            return fmt::format("'{}' and '{}' overlap", check.buffer, check.other);
        case Check::Kind::texture: return fmt::format("no texture can be made of '{}'", check.buffer);
        case Check::Kind::scratch:
            return "it needs scratch memory, and the stream is being captured or the device has none to give";
        default: return "its launch would pass the device's limits";
    }
}

const LoadedRoute::LoadedCheck* LoadedRoute::failed_check(const Fit& fit, const warptune_call& call,
                                                          const std::vector<Place>& places,
                                                          Scratch& scratch) {
    for (const std::size_t k : checks_of_places_)
        if (!passes(checks_[k], fit, call, places, scratch)) return &checks_[k];
    return nullptr;
}

void LoadedRoute::prepare(std::size_t step, const Fit& fit, const warptune_call& call,
                          const std::vector<Place>& places, const Scratch& scratch, ReadyLaunch& ready) {
    const Fit::Launch& launch = fit.launches[step];
    ready.function = functions_[step];
    if (!ready.function) return;
    const std::vector<Binding>& bindings = route_.steps[step].bindings;
    ready.geometry = launch.geometry;
    ready.computed.start_over(bindings.size());
    ready.arguments.start_over(bindings.size());
    const void** const arguments = ready.arguments.data();
    for (std::size_t k = 0; const Binding& binding : bindings) {
        if (binding.kind == Binding::Kind::computed) {
            arguments[k] = &(ready.computed[k] = launch.computed[k]);
        } else if (binding.kind == Binding::Kind::scratch) {
            arguments[k] = &scratch.address(binding.scratch);
        } else if (binding.kind == Binding::Kind::texture) {
            const std::size_t buffer = buffer_index(plan_.call, binding.texture.buffer);
            arguments[k] =
                module_.textures(binding.texture, places[buffer].pointer, *fit.buffer_bytes[buffer]);
        } else {
            arguments[k] = call.arguments[binding.parameter];
        }
        k++;
    }
}

const std::string* LoadedRoute::try_launch(const Fit& fit, const warptune_call& call,
                                           const std::vector<Place>& places) {
    if (!fit.refusal.empty()) return &fit.refusal;
    Scratch scratch(call.stream);
    if (const LoadedCheck* check = failed_check(fit, call, places, scratch))
        return &(refusal_ = refusal_of(*check, fit));
    for (std::size_t step = 0; step < route_.steps.size(); step++) {
        prepare(step, fit, call, places, scratch, ready_);
        if (ready_.function)
            queue_kernel(ready_.function, ready_.geometry, call.stream, ready_.arguments.data());
        else
            scratch.queue_clear(route_.steps[step].scratch);
    }
    return nullptr;
}

}  // namespace warptune::library
