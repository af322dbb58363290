#include "core/arguments.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "core/input_error.hpp"

namespace warptune {
namespace {

std::string position_of(const Expression& expression) {
    return expression.where().empty() ? "" : expression.where() + ": ";
}

unsigned launch_number(const Expression& expression, const Scope& scope, std::string_view what,
                       std::int64_t least) {
    constexpr unsigned most = std::numeric_limits<unsigned>::max();
    const std::int64_t value = expression.evaluate_int(scope);
    if (value < least || value > most)
        throw InputError(
            fmt::format("{}the launch's {} ({}) is {}, and must be from {} to {}; check the sizes",
                        position_of(expression), what, expression.text(), value, least, most));
    return static_cast<unsigned>(value);
}

Value as_passed(const Setting& setting, const Scope& sizes) {
    const Value value = setting.value.evaluate(sizes);
    try {
        const std::uint64_t bits = encode(setting.scalar, value);
        return decode(setting.scalar, &bits);
    } catch (const InputError& error) {
        throw InputError(
            fmt::format("{}argument '{}': {}", position_of(setting.value), setting.name, error.what()));
    }
}

void add_pitched_fields(const Buffer& buffer, const Scope& sizes, Scope& scope) {
    const auto from_last = [&](std::size_t back) {
        return back < buffer.shape.size() ? buffer.shape.rbegin()[static_cast<long>(back)].evaluate_int(sizes)
                                          : 1;
    };
    const std::int64_t row_bytes = from_last(0) * static_cast<std::int64_t>(buffer.element.size_bytes);
    scope[buffer.name + ".xsize"] = row_bytes;
    scope[buffer.name + ".ysize"] = from_last(1);
    scope[buffer.name + ".pitch"] = (row_bytes + 511) / 512 * 512;
}

}  // namespace

Geometry evaluate(const Launch& launch, const Scope& scope) {
    static constexpr std::array grid_names{"grid.x", "grid.y", "grid.z"};
    static constexpr std::array block_names{"block.x", "block.y", "block.z"};
    Geometry geometry;
    for (std::size_t axis = 0; axis < 3; axis++) {
        geometry.grid[axis] = launch_number(launch.grid[axis], scope, grid_names[axis], 1);
        geometry.block[axis] = launch_number(launch.block[axis], scope, block_names[axis], 1);
    }
    geometry.shared_bytes = launch_number(launch.shared_bytes, scope, "shared_bytes", 0);
    return geometry;
}

bool launchable(const Geometry& geometry) {
    for (std::size_t axis = 0; axis < 3; axis++)
        if (geometry.grid[axis] > max_grid[axis] || geometry.block[axis] > max_block[axis]) return false;
    return volume(geometry.block) <= max_block_threads;
}

Scope launcher_scope(const Call& call, const Scope& sizes) {
    Scope scope;
    for (const Setting& setting : call.settings) scope[setting.name] = as_passed(setting, sizes);
    const Geometry geometry = evaluate(call.launch, sizes);
    for (std::size_t axis = 0; axis < 3; axis++) {
        scope[std::string("gridDim.") + "xyz"[axis]] = std::int64_t{geometry.grid[axis]};
        scope[std::string("blockDim.") + "xyz"[axis]] = std::int64_t{geometry.block[axis]};
    }
    scope["launch.shared_bytes"] = static_cast<std::int64_t>(geometry.shared_bytes);
    for (const Buffer& buffer : call.buffers) {
        const std::int64_t elements = length(buffer, sizes);
        if (buffer.place == Buffer::Place::pitched)
            add_pitched_fields(buffer, sizes, scope);
        else
            scope[buffer.name + ".length"] = elements;
    }
    return scope;
}

const Setting* carrier(const Call& call, const std::string& size) {
    for (const Setting& setting : call.settings)
        if (setting.value.as_name() == size) return &setting;
    return nullptr;
}

const Route* general_route(const Plan& plan) {
    return plan.routes.size() > 1 ? &plan.routes[1] : nullptr;
}

Expression::Replacements as_replacements(const Scope& values) {
    Expression::Replacements replacements;
    for (const auto& [name, value] : values) replacements.emplace(name, Expression(value));
    return replacements;
}

Expression::Replacements launcher_sizes(const Call& call, const std::set<std::string>& variable) {
    Expression::Replacements sizes = as_replacements(call.sizes);
    for (const std::string& size : variable)
        if (const Setting* setting = carrier(call, size)) sizes[size] = Expression::parse(setting->name);
    return sizes;
}

Expression product(const std::vector<Expression>& factors) {
    static const Expression times = Expression::parse("a * b");
    Expression result{Value(1)};
    for (const Expression& factor : factors) result = times.replace({{"a", result}, {"b", factor}});
    return result;
}

const Buffer& buffer_named(const Call& call, const std::string& name) {
    for (const Buffer& buffer : call.buffers)
        if (buffer.name == name) return buffer;
    throw InputError(fmt::format("the plan for '{}' names a buffer '{}' that it lacks", call.kernel, name));
}

std::size_t buffer_index(const Call& call, const std::string& name) {
    return static_cast<std::size_t>(&buffer_named(call, name) - call.buffers.data());
}

const Buffer& owner_of(const Call& call, const Buffer& buffer) {
    if (buffer.same_as.empty()) return buffer;
    const Buffer& earlier = buffer_named(call, buffer.same_as);
    return &earlier < &buffer ? owner_of(call, earlier) : buffer;
}

}  // namespace warptune
