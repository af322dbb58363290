// Guesses which teams suit a kernel's loops. A wrong guess costs only time.
#include <bit>
#include <cmath>

#include "tuner/transforms/spread/spread.hpp"

namespace warptune {
namespace {

constexpr std::int64_t unknown_trips = 256;

// Built-ins and other loops' counters count as 0.
std::optional<double> likely_value(const KnownKernel& kernel, const syntax::Polynomial& polynomial) {
    double sum = 0;
    for (const auto& [monomial, coefficient] : polynomial.terms) {
        auto term = static_cast<double>(coefficient);
        for (const syntax::Atom& atom : monomial) {
            const auto known = std::ranges::find(kernel.scalars, atom.text, &KnownScalar::code);
            if (known == kernel.scalars.end() && atom.kind != syntax::Atom::Kind::built_in)
                return std::nullopt;
            term *= known == kernel.scalars.end() ? 0 : known->value.as_float();
        }
        sum += term;
    }
    return sum;
}

// How many of the loop's accesses would be far apart, were that to differ by 1 between neighbouring lanes.
int count_scattered(const loops::SplitLoop& loop, const syntax::Atom& along) {
    constexpr std::int64_t near_bytes = 32;
    const syntax::Atom counter = atom_of(*loop.shape.counter);
    return static_cast<int>(std::ranges::count_if(loop.accesses, [&](const loops::Access* access) {
        if (!access->address || !access->address->has(counter)) return false;
        const std::optional<syntax::Polynomial> step = access->address->coefficient(along);
        return !step || std::abs(step->constant().value_or(near_bytes)) >= near_bytes;
    }));
}

unsigned power_of_two(double wanted, unsigned least, unsigned most) {
    return std::bit_floor(static_cast<unsigned>(std::clamp<double>(wanted, least, most)));
}

}  // namespace

std::int64_t likely_trips(const KnownKernel& kernel, const loops::Body& body,
                          const syntax::CountedLoop& shape) {
    const auto read = [&](const syntax::Node* node, std::int64_t otherwise) {
        return node ? polynomial(body.variables(), *node) : syntax::Polynomial::of(otherwise);
    };
    const std::optional<double> distance = likely_value(kernel, read(shape.bound, 0) - read(shape.first, 0));
    const std::optional<double> step = likely_value(kernel, read(shape.step, 1));
    if (!distance || !step || *step <= 0 || *distance == 0) return unknown_trips;
    return static_cast<std::int64_t>(std::min(std::ceil(std::fabs(*distance) / *step), 0x1p30)) +
           (shape.comparison == "<=" || shape.comparison == ">=");
}

std::vector<Team> likely_teams(const KnownKernel& kernel, const loops::Body& body, const SpreadPlan& plan,
                               const Geometry& launch) {
    const Extents block = distinct_threads(kernel, launch.block);
    double threads = 1;
    for (std::size_t axis = 0; axis < 3; axis++)
        threads *= static_cast<double>(launch.grid[axis]) * block[axis];
    const double to_fill = 2048.0 * kernel.target.multiprocessors / threads;
    // The members that each have enough to do.
    double busy = 1;
    int rows_over_columns = 0;
    bool reduces = false;
    for (const loops::SplitLoop* loop : plan.split) {
        bool is_nest = false;
        walk(*loop->shape.body, [&](const syntax::Node& node) { is_nest |= node.is_loop; });
        busy =
            std::max(busy, static_cast<double>(likely_trips(kernel, body, loop->shape)) / (is_nest ? 1 : 4));
        rows_over_columns +=
            count_scattered(*loop, syntax::built_in_atom(block[0] > 1 ? "threadIdx.x" : "blockIdx.x")) -
            count_scattered(*loop, atom_of(*loop->shape.counter));
        reduces |= !loop->reductions.empty();
    }

    std::vector<Team> rows{{.members = power_of_two(busy, 2, 32)}};
    if (!plan.schedule.why_no_phases.empty()) {
        rows.push_back({.members = power_of_two(busy / 4, 2, 8)});
        return rows;
    }
    // Where no results are merged, a larger team costs nothing.
    const double size = reduces ? std::min(busy / 2, 2 * to_fill) : std::min(busy, 16 * to_fill);
    if (size >= 64) {
        const unsigned members = power_of_two(size, 64, 256);
        const Team large{.members = members,
                         .blocks = reduces && size < 8 * members ? 1 : power_of_two(size / members, 1, 256)};
        rows.insert(to_fill > 128 || !reduces ? rows.begin() : rows.end(), large);
    }
    const double column = std::min(busy / 2, to_fill);
    std::vector<Team> columns;
    if (column >= 64) columns.push_back({8, power_of_two(column / 8, 2, 256), 256, false});
    if (column >= 64) columns.push_back({64, 1, 1024, false});
    if (column >= 2 && column < 64) {
        const unsigned members = power_of_two(column, 2, 32);
        columns.push_back({members, 1, std::max(32 * members, 128U), false});
    }
    // A few threads leave most lanes of a column's warps idle.
    std::vector<Team>& better = rows_over_columns >= 0 || threads < 16 ? rows : columns;
    const std::vector<Team>& worse = &better == &rows ? columns : rows;
    if (!worse.empty()) better.push_back(worse.front());
    return better;
}

}  // namespace warptune
