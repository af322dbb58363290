// A thread's loops, spread over a team of threads: what the parts of that transformation share.
#pragma once

#include "tuner/loops/held.hpp"
#include "tuner/loops/schedule.hpp"
#include "tuner/rewrite/built_ins.hpp"
#include "tuner/transforms/transform.hpp"

namespace warptune {

// One choice of the loops to split.
struct SpreadPlan {
    std::string name;  // the knob's value
    std::vector<const loops::SplitLoop*> split;
    loops::Schedule schedule;
    std::vector<loops::HeldCell> held;

    bool reorders_floats() const { return std::ranges::any_of(split, &loops::SplitLoop::reorders_floats); }
};

// The physical threads that do the work of one of the original's.
struct Team {
    unsigned members = 32;  // in each block
    unsigned blocks = 1;
    unsigned block_threads = 256;
    bool is_along_lanes = true;  // else neighbouring lanes are in neighbouring teams

    unsigned teams_in_block() const { return block_threads / members; }
    bool has_phases() const { return !is_along_lanes || members > 32 || blocks > 1; }
};

// A reduction's part that outlives a phase, and so is the kernel's.
struct KeptPart {
    std::string name;
    std::string type;
    std::size_t most_bytes = 0;
    unsigned phase = 0;  // that makes it
};

// What the body calls its team.
std::string team_name(const Unit& unit);

// How many iterations of the loop go in a batch.
using BatchOf = std::function<std::int64_t(const syntax::Node&)>;

// Edits the body, and returns the parts that it must be handed.
std::vector<KeptPart> spread_body(const Unit& unit, const loops::Body& body, const SpreadPlan& plan,
                                  bool has_phases, const BatchOf& batch_of, KernelDraft& code);
// The same where no loop is split.
void hold_cells(const Unit& unit, const loops::Body& body, const std::vector<loops::HeldCell>& held,
                KernelDraft& code);

// The original's threads along each axis of a block, but for those that only repeat another's work.
Extents distinct_threads(const KnownKernel& kernel, Extents block);

// Launches a team for each thread of the original launch.
void launch_teams(const Team& team, const loops::Schedule& schedule, const std::vector<KeptPart>& parts,
                  const BuiltInUses& uses, VariantDraft& draft);

// The loop's iterations in the call that is tuned, roughly.
std::int64_t likely_trips(const KnownKernel& kernel, const loops::Body& body,
                          const syntax::CountedLoop& shape);

// Teams that suit the plan in that launch, the best guess first.
std::vector<Team> likely_teams(const KnownKernel& kernel, const loops::Body& body, const SpreadPlan& plan,
                               const Geometry& launch);

}  // namespace warptune
