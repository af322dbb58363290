#include "core/checks.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/arguments.hpp"
#include "core/expression/node.hpp"
#include "core/input_error.hpp"
#include "core/steps.hpp"

namespace warptune {
namespace {

// A route that is right only for some lengths of a buffer may read all of it, even in a call where the
// original reads none.
std::vector<Check> length_checks(const Call& call, const Route& route) {
    const std::set<std::string> names = names_in_conditions(route);
    std::vector<Check> checks;
    for (const Buffer& buffer : call.buffers)
        if (buffer.place == Buffer::Place::pointer && names.contains(buffer.name + ".length"))
            checks.push_back({.kind = Check::Kind::known_length, .buffer = buffer.name});
    return checks;
}

// A variable has no address in a call.
bool can_fail(const Check& check, const Call& call) {
    return check.kind != Check::Kind::aligned ||
           (check.align_bytes > 1 && buffer_named(call, check.buffer).place != Buffer::Place::symbol);
}

// A pitched or re-laid buffer can be longer than this sees, so its route states a condition too.
bool textures_reach(const TextureBinding& texture, const Call& call, const Scope& scope) {
    const auto length = scope.find(texture.buffer + ".length");
    const auto element_bytes = static_cast<double>(buffer_named(call, texture.buffer).element.size_bytes);
    return length == scope.end() || length->second.as_float() * element_bytes <=
                                        std::ldexp(1.0 * texture.parts * texture.texel_bytes, texture.shift);
}

bool can_launch(const Step& step, const Scope& scope) {
    for (const Binding& binding : step.bindings)
        if (binding.kind == Binding::Kind::computed) encode(binding.scalar, binding.value.evaluate(scope));
    return launchable(evaluate(step.launch, scope));
}

}  // namespace

std::vector<Check> checks_of(const Call& call, const Route& route) {
    require_sound_steps(call, route);
    std::vector<Check> checks = length_checks(call, route);
    for (const Check& check : route.checks) {
        // The later kinds name parts of the steps, and so come only from those.
        if (check.kind >= Check::Kind::texture)
            throw InputError("a stored plan's checks are damaged; tune again");
        if (can_fail(check, call)) checks.push_back(check);
    }
    for (std::size_t k = 0; k < route.steps.size(); k++) {
        if (route.steps[k].kind != Step::Kind::launch) continue;
        for (const Binding& binding : route.steps[k].bindings)
            if (binding.kind == Binding::Kind::texture)
                checks.push_back({.kind = Check::Kind::texture,
                                  .buffer = binding.texture.buffer,
                                  .texture = binding.texture});
        checks.push_back({.kind = Check::Kind::launch, .step = k});
    }
    if (!route.scratch.empty()) checks.push_back({.kind = Check::Kind::scratch});
    std::ranges::stable_sort(checks, {}, &Check::kind);
    return checks;
}

std::optional<std::string> refusal_by_numbers(const Check& check, const Call& call, const Route& route,
                                              const Scope& scope) try {
    switch (check.kind) {
        case Check::Kind::known_length:
            if (!scope.contains(check.buffer + ".length")) return unknown_length(check.buffer);
            break;
        case Check::Kind::condition:
            if (!check.condition.evaluate(scope).truthy()) return "it needs " + check.condition.text();
            break;
        case Check::Kind::texture:
            if (!textures_reach(check.texture, call, scope))
                return fmt::format("no texture can be made of '{}'", check.buffer);
            break;
        case Check::Kind::launch:
            if (!can_launch(route.steps[check.step], scope))
                return "its launch would pass the device's limits";
            break;
        case Check::Kind::scratch: scratch_sizes_bytes(route, scope); break;
        case Check::Kind::aligned:
        case Check::Kind::same_start:
        case Check::Kind::apart: break;
    }
    return std::nullopt;
} catch (const InputError& error) {
    return error.what();
}

bool serves(const Route& route, const Call& call, const Scope& scope) {
    return std::ranges::none_of(checks_of(call, route), [&](const Check& check) {
        return refusal_by_numbers(check, call, route, scope).has_value();
    });
}

std::string unknown_length(const std::string& buffer) {
    return fmt::format("the length of '{}' is not known; give it with the call", buffer);
}

Check condition_check(const Expression& condition) {
    const ExpressionNode& root = condition.root();
    const bool fixes = root.comparisons == std::vector{Operator::equal} &&
                       root[0].kind == ExpressionNode::Kind::name &&
                       Expression(root.children[1], "").names().empty();
    return {.condition = condition, .fixes = fixes ? root[0].name : ""};
}

std::vector<Check> overlap_checks(const Call& call) {
    std::vector<Check> checks;
    for (auto a = call.buffers.begin(); a != call.buffers.end(); ++a)
        for (auto b = a + 1; b != call.buffers.end(); ++b) {
            if (a->place == Buffer::Place::symbol || b->place == Buffer::Place::symbol) continue;
            if (&owner_of(call, *a) == &owner_of(call, *b))
                checks.push_back({.kind = Check::Kind::same_start, .buffer = a->name, .other = b->name});
            else if (!a->read_only || !b->read_only)
                checks.push_back({.kind = Check::Kind::apart, .buffer = a->name, .other = b->name});
        }
    return checks;
}

bool is_about_overlap(const Check& check) {
    return check.kind == Check::Kind::same_start || check.kind == Check::Kind::apart;
}

bool has_check(const std::vector<Check>& checks, Check::Kind kind, const std::string& buffer) {
    return std::ranges::any_of(checks, [&](const Check& check) {
        return check.kind == kind && (check.buffer == buffer || check.other == buffer);
    });
}

std::vector<std::string> fixed_scalars(const Plan& plan) {
    std::vector<std::string> names;
    if (plan.routes.empty()) return names;
    for (const Setting& setting : plan.call.settings)
        if (setting.scalar != Scalar::pointer &&
            std::ranges::count(plan.routes.front().checks, setting.name, &Check::fixes) > 0)
            names.push_back(setting.name);
    return names;
}

}  // namespace warptune
