// Finds which rewrites keep the meaning of one kernel, from its source, its PTX and trial compiles.
#pragma once

#include "core/plan.hpp"
#include "tuner/ptx/facts.hpp"
#include "tuner/rewrite/loops.hpp"
#include "tuner/rewrite/recipe.hpp"

namespace warptune {

// Each `why_` is empty where the rewrite is safe. An objection to one of a pointer's also stands in the next.
struct PointerSurvey {
    std::size_t parameter = 0;
    Buffer buffer;
    bool has_restrict = false;
    bool can_align = false;
    std::string why_not_read_only;
    std::string why_no_accessor;
    std::string why_no_transpose;
};

struct KernelSurvey {
    Unit unit{nullptr};  // owns the loops' tokens
    std::string why_not_at_all;
    std::string why_no_remap;
    std::string why_no_constants;
    std::string why_no_bounds;
    bool can_fix_block = false;
    bool can_assume = false;  // the compiler has __builtin_assume and __builtin_assume_aligned
    std::vector<PointerSurvey> pointers;
    std::vector<KnownScalar> scalars;  // those that the body uses
    std::vector<BodyLoop> loops;
    std::shared_ptr<const Conduct> conduct;
};

struct SurveyRequest {
    const KernelSource& source;
    const std::vector<Binding>& bindings;
    const Call& call;
    const PtxFacts* facts = nullptr;  // if they are known already
    const std::vector<std::string>& options;
    int arch = 0;
};

// Compiles once, and more often only if something that seemed safe does not compile.
KernelSurvey survey_kernel(Compiler& compiler, const SurveyRequest& request);

}  // namespace warptune
