#include "tuner/engine/apply.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/input_error.hpp"
#include "tuner/engine/compilers.hpp"

namespace warptune {

patch::Patch apply(const ApplyRequest& request) {
    using Kind = patch::KernelPatch::Kind;
    patch::Patch made = patch::make_patch(request.database, request.names, *open_pool({.jobs = 1}));
    std::vector<std::string> refusals;
    bool any_patched = false;
    for (const patch::KernelPatch& kernel : made.kernels) {
        if (kernel.kind == Kind::refused) refusals.push_back(kernel.reason);
        any_patched = any_patched || kernel.kind == Kind::in_place || kernel.kind == Kind::generated;
    }
    if (!refusals.empty() && (!request.names.empty() || !any_patched))
        throw InputError(fmt::format("{}", fmt::join(refusals, "\n")));
    if (request.writes) patch::write_changes(made.changes);
    return made;
}

}  // namespace warptune
