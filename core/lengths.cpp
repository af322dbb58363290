#include "core/lengths.hpp"

#include <algorithm>

#include "core/arguments.hpp"

namespace warptune {
namespace {

bool reads_by_length(const Route& route, const Buffer& buffer) {
    return assumes_length(route, buffer) || std::ranges::any_of(route.bindings, [&](const Binding& binding) {
               return binding.kind == Binding::Kind::texture && binding.texture.buffer == buffer.name;
           });
}

}  // namespace

bool has_sized_shape(const Buffer& buffer) {
    return !product(buffer.shape).names().empty();
}

bool arguments_tell_length(const Call& call, const Buffer& buffer) {
    return has_sized_shape(buffer) &&
           std::ranges::all_of(product(buffer.shape).names(),
                               [&](const std::string& size) { return carrier(call, size) != nullptr; });
}

bool mentions_length(const Expression& assumption, const Buffer& buffer) {
    return assumption.names().contains(buffer.name + ".length");
}

bool assumes_length(const Route& route, const Buffer& buffer) {
    return buffer.place == Buffer::Place::pointer &&
           std::ranges::any_of(route.assumptions, [&](const Expression& assumption) {
               return mentions_length(assumption, buffer);
           });
}

std::map<std::string, Expression> built_in_lengths(const Plan& plan) {
    std::map<std::string, Expression> lengths = plan.lengths;
    // A capture, which shows by its expected output, knows no more of a length than what it saw.
    const bool has_capture = std::ranges::any_of(
        plan.call.buffers, [](const Buffer& buffer) { return !buffer.expected_file.empty(); });
    for (const Buffer& buffer : plan.call.buffers) {
        if (buffer.place != Buffer::Place::pointer || arguments_tell_length(plan.call, buffer)) continue;
        const bool is_captured =
            !owner_of(plan.call, buffer).expected_file.empty() ||
            (has_capture && !has_sized_shape(buffer) && !owner_of(plan.call, buffer).file.empty());
        if (is_captured || std::ranges::any_of(plan.routes, [&](const Route& route) {
                return reads_by_length(route, buffer);
            }))
            lengths.erase(buffer.name);
    }
    return lengths;
}

}  // namespace warptune
