#include "tuner/session/other_calls.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "core/arguments.hpp"
#include "core/checks.hpp"
#include "core/input_error.hpp"

namespace warptune {
namespace {

// A smaller number is more often a mode or a stride than an amount of work.
constexpr std::int64_t least_amount = 8;
constexpr std::size_t most_scalar_descents = 6;

bool is_amount(const Value& value) {
    return value.is_int() && value.as_int() >= least_amount;
}

// Those that the kernel learns from its arguments alone.
std::vector<std::string> free_sizes(const Call& call) {
    std::vector<std::string> names;
    for (const auto& [name, value] : call.sizes)
        if (is_amount(value) && carrier(call, name) && std::ranges::count(call.built_in_sizes, name) == 0)
            names.push_back(name);
    return names;
}

bool is_sound(const Call& call, const Problem& problem) try {
    const auto is_met = [&](const Expression& condition) { return condition.evaluate(call.sizes).truthy(); };
    const auto has_room = [&](const Buffer& buffer) {
        const auto elements = static_cast<std::size_t>(length(buffer, call.sizes));
        return elements > 0 && elements * buffer.element.size_bytes >= buffer.lead_bytes;
    };
    launcher_scope(call, call.sizes);
    return std::ranges::all_of(problem.size_constraints, is_met) &&
           std::ranges::all_of(call.buffers, has_room) && launchable(evaluate(call.launch, call.sizes));
} catch (const InputError&) {
    return false;
}

Call with_grid(Call call, const std::array<unsigned, 3>& grid) {
    for (std::size_t axis = 0; axis < 3; axis++)
        call.launch.grid[axis] = Expression(std::int64_t{grid[axis]});
    return call;
}

// An odd number of `step`s, at about five eighths of the value.
std::int64_t odd_share(std::int64_t value, std::int64_t step = 1) {
    return value < 2 * step ? value : (value / step * 5 / 8 | 1) * step;
}

// Data from a file suits only its own sizes, and a symbol or a texture has one length.
bool can_resize(const Call& tuned, const Call& other) {
    return !has_indirect_memory(tuned) && std::ranges::all_of(tuned.buffers, [&](const Buffer& buffer) {
        return (buffer.file.empty() && buffer.place != Buffer::Place::symbol) ||
               length(buffer, tuned.sizes) == length(buffer, other.sizes);
    });
}

// Nothing if it has no float that this changes.
std::optional<Call> with_other_floats(Call call) {
    bool changed = false;
    for (Setting& setting : call.settings) {
        const std::optional<Value> value = setting.value.constant();
        if (!is_float(setting.scalar) || !value || !std::isnormal(value->as_float())) continue;
        setting.value = Expression(Value(value->as_float() * 0.99973));
        changed = true;
    }
    return changed ? std::optional(std::move(call)) : std::nullopt;
}

// Multiples of 16 stay so, for the variants that need them.
std::int64_t divided(std::int64_t value, std::int64_t divisor) {
    return value / divisor < 32 ? value / divisor : value / divisor / 16 * 16;
}

std::set<std::string> sizes_of_grid(const Call& call) {
    std::set<std::string> sizes;
    for (const std::string& size : free_sizes(call))
        for (const Expression& blocks : call.launch.grid)
            if (blocks.names().contains(size)) sizes.insert(size);
    return sizes;
}

Descent launch_descent(const Call& tuned) {
    Descent descent{Expression::parse("gridDim.x * gridDim.y * gridDim.z"), {}, true};
    const std::set<std::string> sizes = sizes_of_grid(tuned);
    if (sizes.empty()) {
        for (auto grid = evaluate(tuned.launch, tuned.sizes).grid; std::ranges::max(grid) > 1;) {
            *std::ranges::max_element(grid) /= 2;
            descent.calls.push_back(with_grid(tuned, grid));
        }
        return descent;
    }
    for (Call call = tuned;; descent.calls.push_back(call)) {
        Value& largest = call.sizes.at(std::ranges::max(
            sizes, {}, [&](const std::string& size) { return call.sizes.at(size).as_int(); }));
        if (!is_amount(largest)) return descent;
        largest = divided(largest.as_int(), 2);
    }
}

// Such a scalar falls with the grid in a real call.
bool bounds_the_launch(std::int64_t value, const Geometry& geometry) {
    std::int64_t threads = 1;
    for (std::size_t axis = 0; axis < 3; axis++) {
        const std::int64_t extent = std::int64_t{geometry.grid[axis]} * geometry.block[axis];
        if (value <= extent && value > extent - geometry.block[axis]) return true;
        if (__builtin_mul_overflow(threads, extent, &threads)) return false;
    }
    return value == threads;
}

}  // namespace

std::vector<Call> second_calls(const Generator& generator) {
    Call tuned = generator.call();
    for (Buffer& buffer : tuned.buffers) buffer.expected_file.clear();
    for (Buffer& region : tuned.regions) region.expected_file.clear();
    std::vector<Call> shapes;
    for (const std::int64_t step : {1, 4, 32}) {
        Call call = tuned;
        for (const std::string& size : free_sizes(tuned))
            call.sizes[size] = odd_share(tuned.sizes.at(size).as_int(), step);
        if (call.sizes != tuned.sizes && is_sound(call, generator.problem()) && can_resize(tuned, call))
            shapes.push_back(std::move(call));
    }
    // Blocks that cooperate may wait for a number of others.
    if (generator.examined().facts.cooperation.empty()) {
        std::array<unsigned, 3> grid = evaluate(tuned.launch, tuned.sizes).grid;
        for (unsigned& blocks : grid) blocks = static_cast<unsigned>(odd_share(blocks));
        shapes.push_back(with_grid(tuned, grid));
    }
    shapes.push_back(tuned);

    std::vector<Call> calls;
    for (Call& shape : shapes) {
        if (auto other = with_other_floats(shape); other && is_sound(*other, generator.problem()))
            calls.push_back(std::move(*other));
        calls.push_back(std::move(shape));
    }
    return calls;
}

std::vector<Call> partial_calls(const Generator& generator, double share) {
    const Call& tuned = generator.call();
    const Geometry geometry = evaluate(tuned.launch, tuned.sizes);
    const double wanted_blocks = share * block_count(geometry);
    std::vector<Call> calls;
    // A kernel that knows its grid may give fewer blocks more work each, and blocks may wait for each other.
    const PtxFacts& facts = generator.examined().facts;
    const bool knows_grid = std::ranges::any_of(
        facts.special_registers, [](const std::string& name) { return name.starts_with("nctaid"); });
    if (!knows_grid && !facts.uses_atomic_results) {
        Geometry part = geometry;
        for (std::size_t axis = 3; axis-- > 0;)
            part.grid[axis] = static_cast<unsigned>(
                std::ceil(part.grid[axis] * std::min(1.0, wanted_blocks / block_count(part))));
        calls.push_back(with_grid(tuned, part.grid));
    }
    if (sizes_of_grid(tuned).empty()) return calls;
    for (Call& call : launch_descent(tuned).calls)
        if (is_sound(call, generator.problem()) &&
            block_count(evaluate(call.launch, call.sizes)) < 2 * wanted_blocks) {
            calls.push_back(std::move(call));
            break;
        }
    return calls;
}

double block_count(const Geometry& geometry) {
    return static_cast<double>(volume(geometry.grid));
}

std::vector<Descent> descents(const Generator& generator) {
    const Call& tuned = generator.call();
    std::vector<Descent> all{launch_descent(tuned)};
    const std::set<std::string> of_grid = sizes_of_grid(tuned);
    const std::vector<std::string> sizes = free_sizes(tuned);
    for (std::size_t k = 0; k < tuned.settings.size() && all.size() <= most_scalar_descents; k++) {
        const Setting& setting = tuned.settings[k];
        const Value& value = generator.tuned_scope().at(setting.name);
        const std::string size = setting.value.as_name().value_or("");
        if (!is_amount(value) || of_grid.contains(size) ||
            (of_grid.empty() && bounds_the_launch(value.as_int(), evaluate(tuned.launch, tuned.sizes))))
            continue;
        Descent& descent = all.emplace_back(Descent{Expression::parse(setting.name)});
        for (std::int64_t less = divided(value.as_int(), 4); less > 0; less = divided(less, 4)) {
            Call& call = descent.calls.emplace_back(tuned);
            if (std::ranges::count(sizes, size) > 0)
                call.sizes[size] = less;
            else
                call.settings[k].value = Expression(less);
        }
    }
    for (Descent& descent : all)
        std::erase_if(descent.calls, [&](const Call& call) { return !is_sound(call, generator.problem()); });
    return all;
}

bool serves(const Route& route, const Call& call) try {
    const auto holds_here = [&](const Check& check) {
        if (check.kind != Check::Kind::aligned && !is_about_overlap(check)) return true;
        const Buffer& buffer = buffer_named(call, check.buffer);
        const Buffer& owner = owner_of(call, buffer);
        if (check.kind == Check::Kind::aligned)
            return (owner.page_offset_bytes + buffer.lead_bytes) % check.align_bytes == 0;
        return (&owner == &owner_of(call, buffer_named(call, check.other))) ==
               (check.kind == Check::Kind::same_start);
    };
    return serves(route, call, launcher_scope(call, call.sizes)) &&
           std::ranges::all_of(checks_of(call, route), holds_here);
} catch (const InputError&) {
    return false;
}

}  // namespace warptune
