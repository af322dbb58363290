#include "db/library/call_reader.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "core/checks.hpp"
#include "core/input_error.hpp"
#include "core/lengths.hpp"
#include "core/steps.hpp"
#include "db/library/failure.hpp"

namespace warptune::library {
namespace {

constexpr std::array pitched_fields{".pitch", ".xsize", ".ysize"};

std::set<std::string> names_used(const Plan& plan) {
    std::set<std::string> names;
    const auto add = [&](const auto& expressions) {
        for (const Expression& expression : expressions) names.merge(expression.names());
    };
    const auto add_route = [&](const Route& route) {
        names.merge(names_in_conditions(route));
        names.merge(names_in_steps(route));
    };
    std::ranges::for_each(plan.routes, add_route);
    add_route(plan.original);
    for (const Layout& layout : plan.layouts) {
        add(std::array{layout.rows, layout.columns, layout.length});
        add(layout.arguments);
    }
    for (const auto& [buffer, length] : plan.lengths) names.merge(length.names());
    for (const auto& [size, value] : plan.call.sizes)
        if (const Setting* setting = carrier(plan.call, size)) names.insert(setting->name);
    return names;
}

std::string extent_name(const Buffer& buffer) {
    return buffer.name + (buffer.place == Buffer::Place::pitched ? ".rows" : ".length");
}

// For what may not be computable from a caller's numbers: a route that needs it is then passed over.
template <class Compute>
void where_possible(Compute compute) {
    try {
        compute();
    } catch (const InputError&) {
        return;
    }
}

[[noreturn]] void refuse_as_damaged(const Call& call) {
    throw Failure(WARPTUNE_ERROR_DATABASE,
                  fmt::format("the stored plan for {} is damaged; tune again", call.kernel));
}

void check_within(const Call& call, std::size_t parameter, std::size_t offset_bytes, std::size_t count) {
    if (parameter >= call.parameters.size() || offset_bytes > call.parameters[parameter].type.size_bytes ||
        count > call.parameters[parameter].type.size_bytes - offset_bytes)
        refuse_as_damaged(call);
}

bool is_told_length(const Plan& plan, const Buffer& buffer) {
    return plan.lengths.contains(buffer.name) && arguments_tell_length(plan.call, buffer);
}

}  // namespace

Place::Place(const Buffer& buffer, cu::Address address, FindAllocation find)
    : pointer(address), start(address - buffer.lead_bytes) {
    if (find) allocation = find(start);
}

// A kernel's parameters take at most 32 KiB.
ArgumentField ArgumentField::of(const Setting& setting) {
    return {static_cast<std::uint32_t>(setting.parameter), static_cast<std::uint16_t>(setting.offset_bytes),
            static_cast<std::uint16_t>(warptune::size_bytes(setting.scalar))};
}

ArgumentField ArgumentField::of(const Buffer& buffer, std::size_t word) {
    return {static_cast<std::uint32_t>(buffer.parameter),
            static_cast<std::uint16_t>(buffer.offset_bytes + 8 * word), 8};
}

CallReader::CallReader(const Plan& plan, Scope stated) : plan_(plan), stated_(std::move(stated)) {
    check_places();
    const std::set<std::string> used = names_used(plan);
    for (const Setting& setting : plan.call.settings)
        if (!is_float(setting.scalar) || used.contains(setting.name)) settings_.push_back(&setting);
    for (const Setting* setting : settings_) fields_read_.push_back(ArgumentField::of(*setting));
    for (const Route& route : plan.routes)
        std::ranges::move(checks_of(plan.call, route), std::back_inserter(checks_));
    for (const Buffer& buffer : plan.call.buffers) {
        const auto is_checked = [&](Check::Kind kind) { return has_check(checks_, kind, buffer.name); };
        asks_driver_.push_back(is_checked(Check::Kind::known_length) ||
                               ((is_checked(Check::Kind::apart) || is_checked(Check::Kind::texture)) &&
                                !is_told_length(plan, buffer)));
    }
}

CallReader::CallReader(const Plan& plan, FindAllocation find)
    : plan_(plan), find_(find), only_measures_(true) {
    check_places();
    std::set<std::string> in_steps, in_conditions;
    for (const Route& route : plan.routes) {
        in_steps.merge(names_in_steps(route));
        in_conditions.merge(names_in_conditions(route));
        std::ranges::move(checks_of(plan.call, route), std::back_inserter(checks_));
    }
    for (const Setting& setting : plan.call.settings) {
        if (in_steps.contains(setting.name))
            settings_.push_back(&setting);
        else if (in_conditions.contains(setting.name))
            guards_.push_back(&setting);
    }
    for (const auto* settings : {&settings_, &guards_})
        for (const Setting* setting : *settings) fields_read_.push_back(ArgumentField::of(*setting));
    for (const Buffer& buffer : plan.call.buffers) {
        const std::size_t words =
            buffer.place == Buffer::Place::pitched ? 4 : buffer.place != Buffer::Place::symbol;
        for (std::size_t word = 0; word < words; word++)
            fields_read_.push_back(ArgumentField::of(buffer, word));
        const auto is_checked = [&](Check::Kind kind) { return has_check(checks_, kind, buffer.name); };
        asks_driver_.push_back(is_checked(Check::Kind::known_length) || is_checked(Check::Kind::apart) ||
                               is_checked(Check::Kind::texture) || in_steps.contains(extent_name(buffer)));
    }
}

// A pointer lies inside its allocation, unless it was tuned as the mark of the end.
std::vector<std::size_t> CallReader::least_rooms_bytes(const Call& call) {
    std::vector<std::size_t> rooms_bytes;
    for (const Buffer& buffer : call.buffers) {
        bool marks_end = false;
        if (buffer.lead_bytes > 0)
            where_possible([&] {
                const Buffer& owner = owner_of(call, buffer);
                marks_end = buffer.lead_bytes >=
                            static_cast<std::size_t>(length(owner, call.sizes)) * owner.element.size_bytes;
            });
        rooms_bytes.push_back(buffer.lead_bytes + (marks_end ? 0 : 1));
    }
    return rooms_bytes;
}

void CallReader::check_places() const {
    constexpr std::size_t most_parameter_bytes = 32 << 10;
    for (const Parameter& parameter : plan_.call.parameters)
        if (parameter.type.size_bytes > most_parameter_bytes) refuse_as_damaged(plan_.call);
    for (const Setting& setting : plan_.call.settings)
        check_within(plan_.call, setting.parameter, setting.offset_bytes, size_bytes(setting.scalar));
    for (const Buffer& buffer : plan_.call.buffers)
        if (buffer.place != Buffer::Place::symbol)
            check_within(plan_.call, buffer.parameter, buffer.offset_bytes,
                         buffer.place == Buffer::Place::pitched ? 32 : 8);
}

void CallReader::check(const warptune_call& call) const {
    const std::vector<Parameter>& parameters = plan_.call.parameters;
    if (call.argument_count != parameters.size())
        throw Failure(WARPTUNE_ERROR_ARGUMENT,
                      fmt::format("{} takes {} arguments, and was given {}", plan_.call.kernel,
                                  parameters.size(), call.argument_count));
    for (std::size_t k = 0; k < parameters.size(); k++) {
        require(call.arguments && call.arguments[k], "an argument's address is null");
        const Type& type = parameters[k].type;
        if (call.argument_bytes && call.argument_bytes[k] != type.size_bytes)
            throw Failure(
                WARPTUNE_ERROR_ARGUMENT,
                fmt::format("{} takes '{}' as {}, of {} bytes, and was given {}; cast it", plan_.call.kernel,
                            parameters[k].name, type.spelling, type.size_bytes, call.argument_bytes[k]));
    }
    require(call.lengths || call.length_count == 0, "the call's lengths are null");
    for (std::size_t k = 0; k < call.length_count; k++)
        require(call.lengths[k].name && call.lengths[k].value >= 0, "a length has no name, or is negative");
}

std::size_t CallReader::buffer_index(const char* name) const {
    const std::vector<Buffer>& buffers = plan_.call.buffers;
    const auto found = std::ranges::find(buffers, std::string_view(name), &Buffer::name);
    if (found == buffers.end())
        throw Failure(WARPTUNE_ERROR_ARGUMENT, fmt::format("{} has no buffer '{}'", plan_.call.kernel, name));
    return static_cast<std::size_t>(found - buffers.begin());
}

std::uint64_t CallReader::field(const warptune_call& call, const Buffer& buffer, std::size_t word) {
    return ArgumentField::of(buffer, word).bits(call.arguments);
}

void CallReader::read_places(const warptune_call& call, std::vector<Place>& places) const {
    const std::vector<Buffer>& buffers = plan_.call.buffers;
    places.resize(buffers.size());
    for (std::size_t k = 0; k < buffers.size(); k++) {
        if (buffers[k].place == Buffer::Place::symbol) continue;
        Place& place = places[k] =
            Place(buffers[k], field(call, buffers[k]), asks_driver_[k] ? find_ : nullptr);
        // With less before the pointer than was tuned, `start` can lie in the allocation next door.
        if (place.allocation && place.room_bytes() < least_room_bytes_[k]) place.allocation = Span();
    }
}

std::vector<Place> CallReader::tuned_places() const {
    constexpr cu::Address any_start = 1 << 20;
    const Call& call = plan_.call;
    std::vector<Place> places(call.buffers.size());
    for (std::size_t k = 0; k < places.size(); k++) {
        const Buffer& buffer = call.buffers[k];
        if (buffer.place == Buffer::Place::symbol) continue;
        places[k] = Place(buffer, any_start + buffer.lead_bytes, nullptr);
        const Buffer& owner = owner_of(call, buffer);
        if (asks_driver_[k])
            places[k].allocation = Span{
                any_start, static_cast<std::size_t>(length(owner, call.sizes)) * owner.element.size_bytes};
    }
    return places;
}

void CallReader::read_numbers(const warptune_call& call, const std::vector<Place>& places,
                              std::vector<std::uint64_t>& numbers) const {
    const auto& [grid, block, shared_bytes] = call.geometry;
    numbers = {grid[0], grid[1], grid[2], block[0], block[1], block[2], shared_bytes};
    for (std::size_t k = 0; k < settings_.size(); k++)
        numbers.push_back(fields_read_[k].bits(call.arguments));
    for (const Buffer& buffer : plan_.call.buffers)
        if (buffer.place == Buffer::Place::pitched)
            numbers.insert(numbers.end(),
                           {field(call, buffer, 1), field(call, buffer, 2), field(call, buffer, 3)});
    for (const Place& place : places) {
        const bool starts = place.starts_allocation();
        numbers.push_back(place.pointer == 0 ? 2 : starts);
        // From within an allocation, the room only bounds a length that is known otherwise.
        numbers.push_back(starts || !only_measures_ ? place.room_bytes() : 0);
    }
    for (std::size_t k = 0; k < call.length_count; k++)
        numbers.insert(numbers.end(), {buffer_index(call.lengths[k].name),
                                       static_cast<std::uint64_t>(call.lengths[k].value)});
}

Scope CallReader::scope(const warptune_call& call, const std::vector<Place>& places, bool are_plain) const {
    Scope scope{{"launch.shared_bytes", static_cast<std::int64_t>(call.geometry.shared_bytes)}};
    for (std::size_t axis = 0; axis < 3; axis++) {
        scope[std::string("gridDim.") + "xyz"[axis]] = std::int64_t{call.geometry.grid[axis]};
        scope[std::string("blockDim.") + "xyz"[axis]] = std::int64_t{call.geometry.block[axis]};
    }
    for (const Setting* setting : settings_) {
        const std::uint64_t bits = ArgumentField::of(*setting).bits(call.arguments);
        where_possible([&] { scope.emplace(setting->name, decode(setting->scalar, &bits)); });
    }
    for (const Buffer& buffer : plan_.call.buffers) {
        if (buffer.place == Buffer::Place::symbol)
            scope[extent_name(buffer)] = length(buffer, plan_.call.sizes);
        for (std::size_t k = 0; buffer.place == Buffer::Place::pitched && k < pitched_fields.size(); k++)
            scope[buffer.name + pitched_fields[k]] = static_cast<std::int64_t>(field(call, buffer, k + 1));
    }
    const std::vector<Buffer>& buffers = plan_.call.buffers;
    for (std::size_t k = 0; k < call.length_count; k++)
        scope.emplace(extent_name(buffers[buffer_index(call.lengths[k].name)]), call.lengths[k].value);
    for (const Buffer& buffer : buffers)
        if (!only_measures_ && is_told_length(plan_, buffer))
            where_possible([&] {
                scope.emplace(extent_name(buffer), plan_.lengths.at(buffer.name).evaluate_int(scope));
            });
    if (!only_measures_) where_possible([&] { infer_lengths(scope); });
    for (std::size_t k = 0; k < places.size(); k++)
        if (buffers[k].place != Buffer::Place::symbol)
            measure_length(buffers[k], places[k], are_plain, scope);
    return scope;
}

// A buffer that starts an allocation is at most as long as that. From within one, a kernel may read
// backwards.
void CallReader::measure_length(const Buffer& buffer, const Place& place, bool is_plain, Scope& scope) const {
    const std::string name = extent_name(buffer);
    const std::int64_t each_bytes = buffer.place == Buffer::Place::pitched
                                        ? scope.at(buffer.name + ".pitch").as_int()
                                        : static_cast<std::int64_t>(buffer.element.size_bytes);
    if (each_bytes <= 0) return;
    auto room_bytes = static_cast<std::int64_t>(place.room_bytes());
    // A layout's padding holds no elements.
    for (const Layout& layout : plan_.layouts)
        if (!is_plain && layout.buffer == buffer.name)
            where_possible([&] {
                const std::int64_t padding =
                    layout.length.evaluate_int(scope) -
                    layout.rows.evaluate_int(scope) * layout.columns.evaluate_int(scope);
                room_bytes -= std::min(room_bytes, padding * static_cast<std::int64_t>(layout.unit_bytes));
            });
    if (place.pointer == 0) {
        scope[name] = 0;
    } else if (!scope.contains(name)) {
        // The last row of a pitched buffer needs no padding.
        const std::int64_t spare_bytes = buffer.place == Buffer::Place::pitched ? each_bytes - 1 : 0;
        if (place.starts_allocation()) scope[name] = (room_bytes + spare_bytes) / each_bytes;
    } else if (std::ranges::count(plan_.layouts, buffer.name, &Layout::buffer) == 0 &&
               has_check(checks_, Check::Kind::known_length, buffer.name) &&
               scope.at(name).as_int() > room_bytes / each_bytes) {
        // A table that this call does not use may be shorter than it is said to be, or not be there.
        scope.erase(name);
    }
}

// If the call is the problem's own at the sizes that the caller passed or stated, so are its buffers' shapes.
void CallReader::infer_lengths(Scope& scope) const {
    const Call& call = plan_.call;
    if (std::ranges::all_of(call.buffers,
                            [&](const Buffer& buffer) { return scope.contains(extent_name(buffer)); }))
        return;
    Scope known = stated_;
    for (const auto& size : call.sizes)
        if (const Setting* setting = carrier(call, size.first); setting && scope.contains(setting->name))
            known[size.first] = scope.at(setting->name);
    Scope sizes = known;
    sizes.insert(call.sizes.begin(), call.sizes.end());
    for (const auto& [name, expected] : launcher_scope(call, sizes)) {
        const bool is_free =
            expected.is_float() || std::ranges::any_of(pitched_fields, [&key = name](const char* suffix) {
                return key.ends_with(suffix);
            });
        if (const auto given = scope.find(name);
            !is_free && given != scope.end() && given->second != expected)
            return;
    }
    for (Buffer buffer : call.buffers) {
        if (buffer.place == Buffer::Place::pitched && !buffer.shape.empty()) buffer.shape.pop_back();
        if (has_sized_shape(buffer))
            where_possible([&] { scope.emplace(extent_name(buffer), length(buffer, known)); });
    }
}

std::optional<std::size_t> buffer_bytes(const Plan& plan, const Buffer& buffer, const Scope& scope) {
    std::int64_t count = 0;
    auto each_bytes = static_cast<std::int64_t>(buffer.element.size_bytes);
    if (const auto layout = std::ranges::find(plan.layouts, buffer.name, &Layout::buffer);
        layout != plan.layouts.end()) {
        count = layout->length.evaluate_int(scope);
        each_bytes = static_cast<std::int64_t>(layout->unit_bytes);
    } else if (const auto extent = scope.find(extent_name(buffer)); extent != scope.end()) {
        count = extent->second.as_int();
        if (buffer.place == Buffer::Place::pitched) each_bytes = scope.at(buffer.name + ".pitch").as_int();
    } else {
        return std::nullopt;
    }
    std::int64_t bytes = 0;
    if (count < 0 || each_bytes < 0 || __builtin_mul_overflow(count, each_bytes, &bytes))
        throw InputError(fmt::format("the length of '{}' is out of range", buffer.name));
    return static_cast<std::size_t>(bytes);
}

}  // namespace warptune::library
