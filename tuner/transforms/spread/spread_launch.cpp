// The launches of teams, and the code that takes a physical thread to its team.
// Up to 32 lanes meet by shuffles. A larger team meets in shared memory between phases, and runs the body
// once for each. Several blocks meet between launches, in scratch memory. Only the leader makes the stores
// outside split loops.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <bit>

#include "core/arguments.hpp"
#include "tuner/transforms/spread/spread.hpp"
#include "tuner/variant/assumptions.hpp"

namespace warptune {
namespace {

// A block's teams stand for a tile of the original's threads. Along the grid's z axis come the original's
// threads, and then the blocks of a team.
class TeamLaunchWriter {
public:
    TeamLaunchWriter(const Team& team, const loops::Schedule& schedule, std::vector<KeptPart> parts,
                     const VariantDraft& draft)
        : unit_(draft.kernel.unit()),
          team_(team),
          has_loop_(schedule.has_loop),
          parts_(std::move(parts)),
          written_(draft.written.block),
          distinct_(distinct_threads(draft.kernel, written_)),
          is_flat_(draft.written.grid[2] == 1 && distinct_[2] == 1) {
        const auto extent = [&](std::size_t axis) {
            return static_cast<unsigned>(std::bit_ceil(
                std::min(std::uint64_t{draft.written.grid[axis]} * distinct_[axis], std::uint64_t{1024})));
        };
        const unsigned teams = team.teams_in_block();
        // A square tile shares the most between its rows and between its columns.
        const unsigned width = team.is_along_lanes ? 1U << (std::bit_width(teams) / 2) : 32;
        tile_[1] = std::min(extent(1), teams / std::min({teams, width, extent(0)}));
        tile_[0] = teams / tile_[1];
    }

    void change(const BuiltInUses& uses, VariantDraft& draft) const {
        draft.pin_block();
        for (const std::string_view name : built_in_names)
            if (uses.names.contains(name))
                draft.hand_built_in(name, fmt::format("make_uint3({}, {}, {})", component(name, 0),
                                                      component(name, 1), component(name, 2)));
        draft.code.edits.insert(draft.code.edits.end(), uses.edits.begin(), uses.edits.end());
        draft.code.handed.push_back({team_name(unit_), "const " + team_type(), team_name(unit_)});
        for (const KeptPart& part : parts_)
            draft.code.handed.push_back({part.name, part.type + "&", part.name});
        change_launch(draft);
        if (team_.blocks > 1) add_steps(draft);
        draft.block = {team_.block_threads, 1, 1};
        // Without them, the compiler may take more registers than so large a block can have.
        draft.code.launch_bounds = team_.block_threads > 256 ? std::to_string(team_.block_threads) : "";
    }

    void operator()(const KernelDraft& /*code*/, Statements& out) const {
        const std::string team = team_name(unit_);
        locate(out);
        if (!team_.has_phases()) {
            out.line(1, fmt::format("if (!{}) return;", own("is_inside")));
            out.line(1, fmt::format("const auto {} = {}::of(threadIdx.x);", team, team_type()));
            return out.call_body(1);
        }
        const std::string block = team_.blocks == 1 ? "0"
                                  : is_flat_        ? "blockIdx.z"
                                                    : fmt::format("blockIdx.z / ({})", extent(2));
        out.line(1, fmt::format("auto {} = {}::of(threadIdx.x, {});", team, team_type(), block));
        for (const KeptPart& part : parts_) out.line(1, fmt::format("{} {};", part.type, part.name));
        const std::string row = is_flat_
                                    ? "size_t{blockIdx.y}"
                                    : fmt::format("(size_t{{{}}} * gridDim.y + blockIdx.y)", position(2));
        if (team_.blocks > 1 && !parts_.empty())
            out.line(1, fmt::format("const size_t {} = {} * gridDim.x + blockIdx.x;", own("tile"), row));
        for (unsigned phase = 0; phase < has_loop_.size(); phase++) run_phase(phase, out);
    }

private:
    std::string own(std::string name) const { return fresh_name(unit_, std::move(name)); }
    std::string grid(std::size_t axis) const { return own(fmt::format("grid_{}", "xyz"[axis])); }
    std::string scratch(const KeptPart& part) const { return own(part.name + "s"); }
    std::string position(std::size_t axis) const {
        return axis == 2 && is_flat_ ? "0" : own(std::string(1, "xyz"[axis]));
    }
    std::string extent(std::size_t axis) const {
        return distinct_[axis] == 1 ? grid(axis) : fmt::format("{} * {}", grid(axis), distinct_[axis]);
    }
    bool has_steps() const { return team_.blocks > 1 && has_loop_.size() > 1; }

    std::string team_type() const {
        if (!team_.has_phases()) return fmt::format("warptune::LaneTeam<{}>", team_.members);
        return fmt::format("warptune::BlockTeam<{}, {}, {}, {}>", team_.members,
                           team_.is_along_lanes ? 1 : team_.teams_in_block(), team_.block_threads,
                           team_.blocks);
    }

    std::string component(std::string_view built_in, std::size_t axis) const {
        if (built_in == "blockDim") return std::to_string(written_[axis]);
        if (built_in == "gridDim") return axis == 2 && is_flat_ ? "1" : grid(axis);
        if (distinct_[axis] == 1) return built_in == "threadIdx" ? "0" : position(axis);
        return fmt::format("{} {} {}", position(axis), built_in == "threadIdx" ? '%' : '/', distinct_[axis]);
    }

    void change_launch(VariantDraft& draft) const {
        // Positions are 32 bits wide, and the last tile may overhang.
        constexpr std::int64_t most_threads = (std::int64_t{1} << 32) - (1 << 16);
        const auto number = [](std::int64_t value) { return Expression(value); };
        for (std::size_t axis = 0; axis < 3; axis++) {
            const Expression written = draft.step().launch.grid[axis];
            const Expression::Replacements with{{"grid", written},
                                                {"width", number(distinct_[axis])},
                                                {"tile", number(tile_[axis])},
                                                {"most", number(most_threads / distinct_[axis])}};
            if (axis == 2 && is_flat_) {
                assume_equal(draft.variant.route, written, number(1));
            } else {
                if (axis == 0) assume(draft.variant.route, Expression::parse("grid <= most").replace(with));
                draft.add_parameter(
                    "unsigned " + grid(axis),
                    {.kind = Binding::Kind::computed, .scalar = Scalar::u32, .value = written});
            }
            Launch& launch = draft.step().launch;
            launch.grid[axis] = axis == 2 && is_flat_
                                    ? number(1)
                                    : Expression::parse("ceil_div(grid * width, tile)").replace(with);
            launch.block[axis] = number(axis == 0 ? team_.block_threads : 1);
        }
    }

    // One launch of the same kernel for each phase.
    void add_steps(VariantDraft& draft) const {
        Route& route = draft.variant.route;
        const std::array<Expression, 3> tiles = draft.step().launch.grid;
        const auto times = [](const Expression& value, std::size_t factor) {
            return product({value, Expression(static_cast<std::int64_t>(factor))});
        };
        for (const KeptPart& part : parts_) {
            draft.add_parameter("void* " + scratch(part),
                                {.kind = Binding::Kind::scratch, .scratch = route.scratch.size()});
            route.scratch.push_back(
                {scratch(part), times(product({tiles.begin(), tiles.end()}),
                                      part.most_bytes * team_.blocks * team_.teams_in_block())});
        }
        const std::size_t number = draft.step().bindings.size();
        if (has_steps())
            draft.add_parameter(
                "unsigned " + own("step"),
                {.kind = Binding::Kind::computed, .scalar = Scalar::u32, .value = Expression(0)});
        std::vector<Expression> depths;
        for (const bool has_loop : has_loop_)
            depths.push_back(has_loop ? times(tiles[2], team_.blocks) : tiles[2]);
        draft.step().launch.grid[2] = depths[0];
        for (std::size_t phase = 1; phase < depths.size(); phase++)
            draft.relaunches.emplace_back([number, phase, depth = depths[phase]](Step& step) {
                step.bindings[number].value = Expression(static_cast<std::int64_t>(phase));
                step.launch.grid[2] = depth;
            });
    }

    void locate(Statements& out) const {
        const std::string slot = own("slot");
        out.line(1, "// The thread of the original launch whose work this one shares, counted in threads.");
        out.line(1,
                 fmt::format("const unsigned {} = threadIdx.x {} {};", slot, team_.is_along_lanes ? '/' : '%',
                             team_.is_along_lanes ? team_.members : team_.teams_in_block()));
        const bool has_rows = tile_[1] > 1;
        out.line(1, fmt::format("const unsigned {} = blockIdx.x * {} + {}{};", position(0), tile_[0], slot,
                                has_rows ? fmt::format(" % {}", tile_[0]) : ""));
        out.line(1, fmt::format("const unsigned {} = blockIdx.y{};", position(1),
                                has_rows ? fmt::format(" * {} + {} / {}", tile_[1], slot, tile_[0]) : ""));
        if (!is_flat_)
            out.line(1, fmt::format("const unsigned {} = blockIdx.z % ({});", position(2), extent(2)));
        out.line(1, fmt::format("const bool {} = {} < {} && {} < {};", own("is_inside"), position(0),
                                extent(0), position(1), extent(1)));
    }

    void run_phase(unsigned phase, Statements& out) const {
        const std::string team = team_name(unit_);
        const bool is_last = phase + 1 == has_loop_.size();
        const bool is_step = has_steps() && !is_last;
        const std::size_t depth = is_step ? 2 : 1;
        const auto for_parts = [&](std::size_t at_depth, std::string_view call) {
            for (const KeptPart& part : parts_)
                if (part.phase == phase)
                    out.line(at_depth,
                             fmt::format("{}.{}({}{});", team, call, part.name,
                                         is_step ? fmt::format(", {}, {}", scratch(part), own("tile")) : ""));
        };
        if (is_step) out.line(1, fmt::format("if ({} == {}) {{", own("step"), phase));
        if (phase > 0) out.line(depth, fmt::format("{}.phase = {};", team, phase));
        out.line(depth, fmt::format("if ({}{})", own("is_inside"),
                                    has_loop_[phase] ? "" : fmt::format(" && {}.member == 0", team)));
        out.call_body(depth + 1);
        for_parts(depth, is_step ? "save" : "join");
        if (is_step) {
            out.line(2, "return;");
            out.line(1, "}");
            for_parts(1, "gather");
        } else if (!is_last && std::ranges::count(parts_, phase, &KeptPart::phase) == 0) {
            out.line(1, "__syncthreads();");
        }
    }

    Unit unit_;
    Team team_;
    std::vector<bool> has_loop_;
    std::vector<KeptPart> parts_;
    Extents written_;
    Extents distinct_;
    bool is_flat_;  // the original has one thread along z
    Extents tile_{1, 1, 1};
};

}  // namespace

// Threads that the kernel cannot tell apart may run in step, and then do together what one of them does
// alone.
Extents distinct_threads(const KnownKernel& kernel, Extents block) {
    const PtxFacts& facts = kernel.facts;
    bool counts_them = facts.unknown.ordered || !facts.calls.empty();
    for (const auto& [name, use] : facts.variables) counts_them |= use.ordered;
    for (const PtxParameter& parameter : facts.parameters)
        for (const auto& [offset, use] : parameter.pointers) counts_them |= use.ordered;
    for (std::size_t axis = 0; axis < 3 && !counts_them; axis++)
        if (!facts.special_registers.contains(fmt::format("tid.{}", "xyz"[axis]))) block[axis] = 1;
    return block;
}

void launch_teams(const Team& team, const loops::Schedule& schedule, const std::vector<KeptPart>& parts,
                  const BuiltInUses& uses, VariantDraft& draft) {
    const TeamLaunchWriter writer(team, schedule, parts, draft);
    writer.change(uses, draft);
    draft.code.run = writer;
}

}  // namespace warptune
