// The cause that a winner shows by removing it.
#include <fmt/format.h>

#include <array>

#include "tuner/explain/causes.hpp"

namespace warptune {
namespace {

struct Lesson {
    std::string_view knob_prefix;
    const char* kind;
    const char* fault;  // of the original
};

constexpr const char* moves_too_little = "moves few bytes with each access";

// The first that fits is taken.
constexpr std::array lessons{
    Lesson{"spread.", "serial_loop", "has each thread run a loop that several could share"},
    Lesson{"grid.", "small_grid", "has a grid that does not suit the device"},
    Lesson{"blocks.order", "caching", "runs its blocks in an order that uses the cache poorly"},
    Lesson{"blocks.", "small_blocks", "gives each block too little to do"},
    Lesson{"block.", "block_shape", "has blocks of a size or shape that does not suit the device"},
    Lesson{"items.wide", "narrow_accesses", moves_too_little},
    Lesson{"args.aligned", "narrow_accesses", moves_too_little},
    Lesson{"items.", "latency", "gives each thread too few loads to have under way at once"},
    Lesson{"unroll.", "latency", "waits for each step of a loop before it begins the next"},
    Lesson{"args.restrict", "aliasing",
           "lets the compiler fear that its buffers overlap, which keeps loads behind stores"},
    Lesson{"args.constants", "run_time_values",
           "works out at run time what follows from its scalar arguments"},
    Lesson{"divide.", "division", "divides by a value known only at run time"},
    Lesson{"math.", "double_arithmetic", "computes in double"},
    Lesson{"atomics.", "atomics", "has atomics that wait for each other"},
    Lesson{"pad.", "bank_conflicts", "has bank conflicts in shared memory"},
    Lesson{"table.", "constant_memory", "reads different entries of constant memory in one warp"},
    Lesson{"stage.", "array_of_structs", "reads its records field by field"},
    Lesson{"layout.", "uncoalesced", "stores its data in an order that does not suit its threads"},
    Lesson{"load.", "caching", "loads in a way that uses the caches poorly"},
    Lesson{"launch.", "resources", "divides registers or on-chip memory in a way that does not suit it"},
};

}  // namespace

Diagnosis winner_cause(const Winner& best) {
    const std::string gain =
        fmt::format("the {}winner is {:.2f}x as fast", best.kind == WinnerKind::relaid ? "re-laid " : "",
                    best.speedup.value);
    if (best.plan.credits.empty() || !best.plan.credits.front().slowdown)
        return {"knobs", "",
                fmt::format("Nothing that was sampled accounts for much of the time, but {}.", gain)};
    const KnobCredit& credit = best.plan.credits.front();
    const std::string evidence_text =
        fmt::format("{}, and takes {:.2f}x as long without `{}={}`", gain, credit.slowdown.value_or(1),
                    credit.knob, best.config.at(credit.knob).text());
    for (const Lesson& lesson : lessons)
        if (credit.knob.starts_with(lesson.knob_prefix))
            return {lesson.kind, "",
                    fmt::format("The sample does not show it, but the original probably {}: {}.",
                                lesson.fault, evidence_text)};
    return {"knobs", "",
            fmt::format("Nothing that was sampled accounts for much of the time, but {}.", evidence_text)};
}

}  // namespace warptune
