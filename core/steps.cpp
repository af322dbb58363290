#include "core/steps.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/arguments.hpp"
#include "core/input_error.hpp"

namespace warptune {
namespace {

// Small enough that sums of sizes cannot overflow.
constexpr std::int64_t most_scratch_bytes = std::int64_t{1} << 44;

auto& first_launch_in(auto& steps) {
    const auto found = std::ranges::find(steps, Step::Kind::launch, &Step::kind);
    if (found == steps.end()) throw InputError("a stored plan launches nothing; tune again");
    return *found;
}

bool is_sound(const Binding& binding, const Call& call, const Route& route) {
    const TextureBinding& texture = binding.texture;
    if (binding.kind == Binding::Kind::computed) return true;
    if (binding.kind == Binding::Kind::scratch) return binding.scratch < route.scratch.size();
    if (binding.kind != Binding::Kind::texture) return binding.parameter < call.parameters.size();
    return texture.texel_bytes >= 1 && texture.texel_bytes <= 16 && texture.parts >= 1 &&
           texture.parts <= 4096 && texture.shift >= 0 && texture.shift <= 40 &&
           buffer_named(call, texture.buffer).place != Buffer::Place::symbol;
}

}  // namespace

const Step& first_launch(const Route& route) {
    return first_launch_in(route.steps);
}

Step& first_launch(Route& route) {
    return first_launch_in(route.steps);
}

bool is_single_launch(const Route& route) {
    return route.steps.size() == 1 && route.scratch.empty();
}

bool passes_parameter(const Binding& binding) {
    return binding.kind != Binding::Kind::computed && binding.kind != Binding::Kind::scratch;
}

std::vector<std::size_t> scratch_sizes_bytes(const Route& route, const Scope& scope) {
    std::vector<std::size_t> sizes_bytes;
    for (const ScratchBuffer& buffer : route.scratch) {
        const std::int64_t size_bytes = buffer.size_bytes.evaluate_int(scope);
        if (size_bytes < 0 || size_bytes > most_scratch_bytes)
            throw InputError(
                fmt::format("the scratch buffer '{}' would have {} bytes", buffer.name, size_bytes));
        sizes_bytes.push_back(static_cast<std::size_t>(size_bytes));
    }
    return sizes_bytes;
}

void require_sound_steps(const Call& call, const Route& route) {
    first_launch(route);
    const auto can_bind = [&](const Binding& binding) { return is_sound(binding, call, route); };
    for (const Step& step : route.steps)
        if (step.kind == Step::Kind::clear ? step.scratch >= route.scratch.size()
                                           : !std::ranges::all_of(step.bindings, can_bind))
            throw InputError("a stored plan's arguments are damaged; tune again");
}

std::set<std::string> names_in_conditions(const Route& route) {
    std::set<std::string> names;
    for (const Check& check : route.checks) names.merge(check.condition.names());
    return names;
}

std::set<std::string> names_in_steps(const Route& route) {
    std::set<std::string> names;
    for (const ScratchBuffer& buffer : route.scratch) names.merge(buffer.size_bytes.names());
    for (const Step& step : route.steps) {
        for (const auto& sizes : {step.launch.grid, step.launch.block})
            for (const Expression& size : sizes) names.merge(size.names());
        names.merge(step.launch.shared_bytes.names());
        for (const Binding& binding : step.bindings) names.merge(binding.value.names());
    }
    return names;
}

}  // namespace warptune
