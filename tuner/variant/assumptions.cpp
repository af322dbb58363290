#include "tuner/variant/assumptions.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/arguments.hpp"
#include "core/checks.hpp"

namespace warptune {

Launch replaced(Launch launch, const Expression::Replacements& replacements) {
    for (Expression& dimension : launch.grid) dimension = dimension.replace(replacements);
    for (Expression& dimension : launch.block) dimension = dimension.replace(replacements);
    launch.shared_bytes = launch.shared_bytes.replace(replacements);
    return launch;
}

Expression stored_length(const Buffer& buffer, const Expression::Replacements& sizes) {
    std::vector<Expression> factors = buffer.shape;
    if (buffer.place == Buffer::Place::pitched)
        factors.back() =
            Expression::parse(fmt::format("{}.pitch // {}", buffer.name, buffer.element.size_bytes));
    return product(factors).replace(sizes);
}

void assume(Route& route, const Expression& condition) {
    const std::optional<Value> constant = condition.constant();
    const auto is_it = [&](const Check& check) {
        return check.kind == Check::Kind::condition && check.condition == condition;
    };
    if ((constant && constant->truthy()) || std::ranges::any_of(route.checks, is_it)) return;
    route.checks.push_back(condition_check(condition));
}

void assume_equal(Route& route, const Expression& left, const Expression& right) {
    static const Expression equal = Expression::parse("left == right");
    if (left != right) assume(route, equal.replace({{"left", left}, {"right", right}}));
}

void assume_aligned(Route& route, const std::string& buffer, std::size_t align_bytes) {
    for (Check& check : route.checks)
        if (check.kind == Check::Kind::aligned && check.buffer == buffer) {
            check.align_bytes = std::max(check.align_bytes, align_bytes);
            return;
        }
    route.checks.push_back({.kind = Check::Kind::aligned, .buffer = buffer, .align_bytes = align_bytes});
}

void assume_distinct_buffers(Route& route, const Call& call) {
    std::erase_if(route.checks, is_about_overlap);
    std::ranges::move(overlap_checks(call), std::back_inserter(route.checks));
}

void assume_tuned_floats(Route& route, const Call& call, const Scope& tuned,
                         const Expression::Replacements& sizes, bool literals_too) {
    for (const Setting& setting : call.settings) {
        const bool fixed =
            setting.value.replace(sizes).constant() && (literals_too || !setting.value.names().empty());
        if (is_float(setting.scalar) && fixed)
            assume_equal(route, Expression::parse(setting.name), Expression(tuned.at(setting.name)));
    }
}

void assume_the_problems_call(Route& route, const Call& call, const Expression::Replacements& sizes) {
    for (const Setting& setting : call.settings)
        if (!is_float(setting.scalar))
            assume_equal(route, Expression::parse(setting.name), setting.value.replace(sizes));
    const Launch launch = replaced(call.launch, sizes);
    for (std::size_t axis = 0; axis < 3; axis++)
        assume_equal(route, Expression::parse(fmt::format("blockDim.{}", "xyz"[axis])), launch.block[axis]);
    for (std::size_t axis = 0; axis < 3; axis++)
        assume_equal(route, Expression::parse(fmt::format("gridDim.{}", "xyz"[axis])), launch.grid[axis]);
}

bool must_round_alike(const Conduct& base, const Call& call) {
    const auto takes_integers = [](const Buffer* buffer) {
        return !buffer->read_only && !std::ranges::all_of(buffer->element.fields, is_float, &Field::scalar);
    };
    return call.tolerance == 0.0 ||
           (base.decides_by_floats && std::ranges::any_of(buffers_and_regions(call), takes_integers));
}

}  // namespace warptune
