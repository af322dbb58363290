#include "db/library/loaded_route.hpp"

#include <fmt/format.h>

#include "core/input_error.hpp"
#include "core/lengths.hpp"
#include "db/library/failure.hpp"

namespace warptune::library {
namespace {

bool is_sound(const Binding& binding, const Call& call) {
    const TextureBinding& texture = binding.texture;
    if (binding.kind == Binding::Kind::computed) return true;
    if (binding.kind != Binding::Kind::texture) return binding.parameter < call.parameters.size();
    return texture.texel_bytes >= 1 && texture.texel_bytes <= 16 && texture.parts >= 1 &&
           texture.parts <= 4096 && texture.shift >= 0 && texture.shift <= 40 &&
           buffer_named(call, texture.buffer).place != Buffer::Place::symbol;
}

}  // namespace

LoadedRoute::LoadedRoute(const Plan& plan, const Route& route, DeviceModule& module)
    : plan_(plan),
      route_(route),
      module_(module),
      function_(module.function(route.entry)),
      arguments_(route.bindings.size()) {
    const std::vector<Buffer>& buffers = plan.call.buffers;
    for (const auto& [name, bytes] : route.align_bytes) {
        const Buffer::Place place = buffer_named(plan.call, name).place;
        if (bytes <= 1 || place == Buffer::Place::symbol) continue;
        checks_.push_back({BufferCheck::Kind::aligned, index_of(name), bytes,
                           fmt::format("the address{} of '{}' is not a multiple of {} bytes",
                                       place == Buffer::Place::pitched ? " or pitch" : "", name, bytes)});
    }
    for (std::size_t first = 0; route.distinct_buffers && first < buffers.size(); first++)
        for (std::size_t second = first + 1; second < buffers.size(); second++) check_pair(first, second);
    for (const Binding& binding : route.bindings) {
        if (!is_sound(binding, plan.call))
            throw InputError("a stored plan's arguments are damaged; tune again");
        if (binding.kind == Binding::Kind::texture) textured_.insert(index_of(binding.texture.buffer));
    }
}

std::size_t LoadedRoute::index_of(const std::string& buffer) const {
    return static_cast<std::size_t>(&buffer_named(plan_.call, buffer) - plan_.call.buffers.data());
}

void LoadedRoute::check_pair(std::size_t first, std::size_t second) {
    const Buffer& a = plan_.call.buffers[first];
    const Buffer& b = plan_.call.buffers[second];
    if (a.place == Buffer::Place::symbol || b.place == Buffer::Place::symbol) return;
    if (&owner_of(plan_.call, a) == &owner_of(plan_.call, b)) {
        checks_.push_back(
            {BufferCheck::Kind::same, first, second, fmt::format("'{}' and '{}' differ", a.name, b.name)});
    } else if (!a.read_only || !b.read_only) {
        checks_.push_back(
            {BufferCheck::Kind::apart, first, second, fmt::format("'{}' and '{}' overlap", a.name, b.name)});
    }
}

Fit LoadedRoute::fit(const Scope& scope) const try {
    Fit made;
    const std::vector<Buffer>& buffers = plan_.call.buffers;
    for (const Buffer& buffer : buffers)
        if (assumes_length(route_, buffer) && !scope.contains(buffer.name + ".length"))
            return {.refusal = unknown_length(buffer)};
    for (const Expression& assumption : route_.assumptions)
        if (!assumption.evaluate(scope).truthy()) return {.refusal = "it needs " + assumption.text()};
    made.buffer_bytes.resize(buffers.size());
    for (std::size_t k = 0; k < buffers.size(); k++) {
        if (route_.distinct_buffers || textured_.contains(k))
            made.buffer_bytes[k] = buffer_bytes(plan_, buffers[k], scope);
        if (textured_.contains(k) && !made.buffer_bytes[k]) return {.refusal = unknown_length(buffers[k])};
    }
    for (const Binding& binding : route_.bindings)
        made.computed.push_back(binding.kind == Binding::Kind::computed
                                    ? encode(binding.scalar, binding.value.evaluate(scope))
                                    : 0);
    made.geometry = evaluate(route_.launch, scope);
    if (!admit(function_, made.geometry)) made.refusal = "its launch would pass the device's limits";
    return made;
} catch (const InputError& error) {
    return {.refusal = error.what()};
}

const std::string* LoadedRoute::refusal_of(const BufferCheck& check, const Fit& fit,
                                           const warptune_call& call, const std::vector<Place>& places) {
    const std::vector<Buffer>& buffers = plan_.call.buffers;
    const auto unless = [&](bool passes) { return passes ? nullptr : &check.refusal; };
    if (check.kind == BufferCheck::Kind::aligned)
        return unless(places[check.first].pointer % check.second == 0 &&
                      (buffers[check.first].place != Buffer::Place::pitched ||
                       CallReader::field(call, buffers[check.first], 1) % check.second == 0));
    if (check.kind == BufferCheck::Kind::same)
        return unless(places[check.first].start == places[check.second].start);
    // A buffer of unknown length may be any part of its allocation.
    const auto reach = [&](std::size_t k) -> std::optional<Span> {
        if (fit.buffer_bytes[k]) return Span{places[k].start, *fit.buffer_bytes[k]};
        return places[k].room_bytes() > 0 ? places[k].allocation : std::nullopt;
    };
    const std::optional<Span> a = reach(check.first), b = reach(check.second);
    if (a && b &&
        (a->start <= b->start ? b->start - a->start >= a->size_bytes : a->start - b->start >= b->size_bytes))
        return nullptr;
    for (const std::size_t k : {check.first, check.second})
        if (!fit.buffer_bytes[k]) return &(refusal_ = unknown_length(buffers[k]));
    return &check.refusal;
}

const std::string* LoadedRoute::try_launch(const Fit& fit, const warptune_call& call,
                                           const std::vector<Place>& places) {
    if (!fit.refusal.empty()) return &fit.refusal;
    for (const BufferCheck& check : checks_)
        if (const std::string* refusal = refusal_of(check, fit, call, places)) return refusal;
    for (std::size_t k = 0; k < arguments_.size(); k++) {
        const Binding& binding = route_.bindings[k];
        if (binding.kind != Binding::Kind::texture) {
            arguments_[k] = binding.kind == Binding::Kind::computed ? &fit.computed[k]
                                                                    : call.arguments[binding.parameter];
            continue;
        }
        const std::size_t buffer = index_of(binding.texture.buffer);
        arguments_[k] = module_.textures(binding.texture, places[buffer].pointer, *fit.buffer_bytes[buffer]);
        if (!arguments_[k])
            return &(refusal_ = fmt::format("no texture can be made of '{}'", binding.texture.buffer));
    }
    queue_kernel(function_, fit.geometry, call.stream, arguments_.data());
    return nullptr;
}

}  // namespace warptune::library
