// `warptune apply`
#include "tuner/engine/apply.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <csignal>

#include "tools/warptune/commands.hpp"
#include "tools/warptune/common_options.hpp"

namespace warptune {
namespace {

void apply_winners(const CommandLine& line) {
    using Kind = patch::KernelPatch::Kind;
    // Past `ulimit -f` a write then fails and is undone, where the signal would end the process.
    std::signal(SIGXFSZ, SIG_IGN);
    const patch::Patch made =
        apply({.database = database_file(line), .names = line.operands(), .writes = line.has("write")});
    for (const patch::KernelPatch& kernel : made.kernels) {
        for (const std::string& warning : kernel.warnings)
            fmt::print(stderr, "warning: {}: {}\n", kernel.name, warning);
        if (kernel.kind == Kind::refused) fmt::print(stderr, "warning: {}\n", kernel.reason);
        if (kernel.kind == Kind::no_gain) fmt::print(stderr, "{}\n", kernel.reason);
    }
    if (made.changes.empty()) return fmt::print(stderr, "Nothing to change\n");
    if (std::ranges::count(made.kernels, Kind::generated, &patch::KernelPatch::kind) > 0)
        fmt::print(stderr,
                   "note: to notice edits to a kernel, the patched program holds the text of its files; "
                   "-DWARPTUNE_NO_SOURCE_CHECK builds it without\n");
    if (!line.has("write")) return fmt::print("{}", patch::unified_diff(made.changes));
    for (const patch::FileChange& change : made.changes)
        fmt::print(stderr, "{} {}\n", change.after ? "Wrote" : "Removed", change.path.string());
}

}  // namespace

Command apply_command() {
    return {"apply",
            "[NAME...]",
            "Print the stored winners as a patch to your own source, for `patch -p1`",
            {database_option, {"write", "", "change the files, and print no patch"}},
            apply_winners};
}

}  // namespace warptune
