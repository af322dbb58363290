#include "tests/differential/random_kernel.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <bit>

#include "tests/differential/draft.hpp"
#include "tests/support/scratch.hpp"

namespace warptune::differential {
namespace {

bool can_share(const Array& host, const Array& guest) {
    if (guest.contents != Array::Contents::any_bits) return false;
    if (!host.written && !guest.written) return true;
    return host.contents == Array::Contents::any_bits && !host.run.empty() && host.run == guest.run &&
           host.element.type == guest.element.type && !host.restricted && !guest.restricted;
}

// Tuned sizes are often powers of two, which hide what odd ones show.
Value tuned_value(const Number& number, Dice& dice) {
    if (number.role == Number::Role::flag && dice.percent(85)) return number.unit;
    if (number.role == Number::Role::flag || number.role == Number::Role::scalar) return number.draw(dice);
    const auto size = static_cast<std::uint64_t>(dice.between(number.high / 3 + 1, number.high * 2 / 3 + 1));
    return static_cast<std::int64_t>(dice.percent(50) ? std::bit_floor(size) : size);
}

void choose_tuned_call(RandomKernel& kernel, Dice& dice) {
    std::optional<Geometry> geometry;
    while (!geometry) {
        for (const Number& number : kernel.numbers) kernel.tuned[number.name] = tuned_value(number, dice);
        geometry = kernel.geometry(kernel.tuned, kernel.draw_block(dice));
    }
    kernel.tuned_geometry = *geometry;
    std::vector<Alias> in_place = kernel.aliases();
    std::erase_if(in_place, [&](const Alias& alias) {
        return alias.host > alias.guest || !kernel.arrays[alias.guest].written;
    });
    if (!in_place.empty() && dice.percent(20)) kernel.tuned_alias = random_item(dice.engine, in_place);
}

// With [sizes], as a person writes one, or with every number written out, as a capture does.
class ProblemWriter {
public:
    ProblemWriter(const RandomKernel& kernel, Dice& dice) : kernel_(kernel), literals_(kernel.tuned) {
        const bool has_sizes = dice.percent(50);
        const bool has_table_sizes = has_sizes && dice.percent(50);
        for (const Number& number : kernel.numbers)
            if (number.role == Number::Role::size
                    ? has_sizes
                    : number.role == Number::Role::table_size && has_table_sizes)
                sizes_.insert(literals_.extract(number.name));
        any_size_ = has_sizes && dice.percent(30);
        for (std::size_t axis = 0; axis < 3; axis++)
            literals_[std::string("b") + "xyz"[axis]] = std::int64_t{kernel.tuned_geometry.block[axis]};
    }

    std::string text() const {
        std::string text = "source = \"k.cu\"\nkernel = \"k\"\n";
        text +=
            sizes_.empty() ? "input = \"captured\"\n" : fmt::format("any_size = {}\n[sizes]\n", any_size_);
        for (const auto& [name, value] : sizes_) text += fmt::format("{} = {}\n", name, value.repr());
        text += fmt::format("[launch]\ngrid = {}\nblock = [{}]\n[args]\n", list(kernel_.frame.grid),
                            fmt::join(kernel_.tuned_geometry.block, ", "));
        for (const Number& number : kernel_.numbers)
            if (!number.argument.empty())
                text += fmt::format("{} = {}\n", number.argument, value(number.name));
        for (std::size_t k = 0; k < kernel_.arrays.size(); k++)
            text += fmt::format("{} = {}\n", kernel_.arrays[k].name, buffer(k));
        return text;
    }

private:
    std::string value(const std::string& expression) const {
        const Expression known = Expression::parse(expression).substitute(literals_);
        return known.names().empty() ? known.evaluate({}).repr() : '"' + known.text() + '"';
    }

    std::string list(std::vector<std::string> expressions) const {
        for (std::string& expression : expressions) expression = value(expression);
        return fmt::format("[{}]", fmt::join(expressions, ", "));
    }

    // Nothing is run on these contents.
    std::string buffer(std::size_t index) const {
        const Array& array = kernel_.arrays[index];
        if (!array.is_needed(kernel_.tuned)) return "\"null\"";
        if (const auto& alias = kernel_.tuned_alias; alias && alias->guest == index)
            return fmt::format("{{ same_as = \"{}\" }}", kernel_.arrays[alias->host].name);
        return fmt::format("{{ shape = {}, fill = 0 }}", list(array.shape));
    }

    const RandomKernel& kernel_;
    Scope literals_;
    Scope sizes_;
    bool any_size_ = false;
};

}  // namespace

Value Number::draw(Dice& dice) const {
    const std::int64_t units = dice.between(low, high);
    return unit.is_float() ? Value(static_cast<double>(units) * unit.as_float())
                           : Value(units * unit.as_int());
}

std::int64_t Array::length(const Scope& numbers) const {
    std::int64_t elements = 1;
    for (const std::string& dimension : shape) elements *= Expression::parse(dimension).evaluate_int(numbers);
    return elements;
}

bool Array::is_needed(const Scope& numbers) const {
    return Expression::parse(needed_if).evaluate(numbers).truthy();
}

std::vector<Alias> RandomKernel::aliases() const {
    std::vector<Alias> all;
    for (std::size_t host = 0; host < arrays.size(); host++)
        for (std::size_t guest = 0; guest < arrays.size(); guest++)
            if (host != guest && can_share(arrays[host], arrays[guest])) all.push_back({host, guest});
    return all;
}

std::optional<Geometry> RandomKernel::geometry(Scope values, const std::array<unsigned, 3>& block) const {
    Geometry made{.block = block};
    for (std::size_t axis = 0; axis < 3; axis++)
        values[std::string("b") + "xyz"[axis]] = std::int64_t{block[axis]};
    for (std::size_t axis = 0; axis < frame.grid.size(); axis++) {
        made.grid[axis] = static_cast<unsigned>(Expression::parse(frame.grid[axis]).evaluate_int(values));
        if (made.grid[axis] == 0 && !frame.checks_bounds) return std::nullopt;
        made.grid[axis] = std::max(made.grid[axis], 1U);
    }
    return made;
}

std::array<unsigned, 3> RandomKernel::draw_block(Dice& dice) const {
    if (frame.block_axes == 1) return {dice.one_of({20U, 32U, 48U, 64U, 96U, 128U, 256U}), 1, 1};
    return {dice.one_of({4U, 8U, 12U, 16U, 32U}), dice.one_of({1U, 2U, 3U, 4U, 8U}),
            frame.block_axes == 3 ? dice.one_of({1U, 2U, 3U}) : 1};
}

RandomKernel random_kernel(std::uint64_t seed, void (*add_some_parts)(Draft&)) {
    Draft draft(seed);
    add_frame(draft);
    add_some_parts(draft);
    shuffle_items(draft.dice.engine, draft.parameters);

    RandomKernel& kernel = draft.kernel;
    kernel.device_code = fmt::format(
        "{}\n{}__global__ void k({}) {{\n{}\nunsigned acc = i * 2654435761u;\n{}{}}}\n",
        testing::read_bytes(testing::project_file("tests/differential/records.cuh")), draft.declarations,
        fmt::join(draft.parameters, ", "), kernel.frame.opening, draft.body, kernel.frame.closing);
    choose_tuned_call(kernel, draft.dice);
    kernel.problem = ProblemWriter(kernel, draft.dice).text();
    if (!draft.symbols.empty()) kernel.problem += "[symbols]\n" + draft.symbols;
    return std::move(kernel);
}

}  // namespace warptune::differential
