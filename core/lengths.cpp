#include "core/lengths.hpp"

#include <algorithm>

#include "core/arguments.hpp"
#include "core/checks.hpp"

namespace warptune {

bool has_sized_shape(const Buffer& buffer) {
    return !product(buffer.shape).names().empty();
}

bool arguments_tell_length(const Call& call, const Buffer& buffer) {
    return has_sized_shape(buffer) &&
           std::ranges::all_of(product(buffer.shape).names(),
                               [&](const std::string& size) { return carrier(call, size) != nullptr; });
}

bool relies_on_length(const Plan& plan, const Buffer& buffer) {
    return std::ranges::any_of(plan.routes, [&](const Route& route) {
        const std::vector<Check> checks = checks_of(plan.call, route);
        return has_check(checks, Check::Kind::known_length, buffer.name) ||
               has_check(checks, Check::Kind::texture, buffer.name);
    });
}

std::set<std::string> captured_lengths(const Call& call) {
    const auto is_expected = [&](const Buffer& buffer) {
        return !owner_of(call, buffer).expected_file.empty();
    };
    std::set<std::string> names;
    if (std::ranges::none_of(call.buffers, is_expected)) return names;
    for (const Buffer& buffer : call.buffers)
        if (is_expected(buffer) || (!has_sized_shape(buffer) && !owner_of(call, buffer).file.empty()))
            names.insert(buffer.name);
    return names;
}

std::map<std::string, Expression> built_in_lengths(const Plan& plan) {
    std::map<std::string, Expression> lengths = plan.lengths;
    for (const Buffer& buffer : plan.call.buffers)
        if (buffer.place == Buffer::Place::pointer && !arguments_tell_length(plan.call, buffer) &&
            (plan.captured_lengths.contains(buffer.name) || relies_on_length(plan, buffer)))
            lengths.erase(buffer.name);
    return lengths;
}

}  // namespace warptune
