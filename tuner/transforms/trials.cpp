#include "tuner/transforms/trials.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/input_error.hpp"

namespace warptune {
namespace {

Binary compile_to_ptx(Compiler& compiler, const std::vector<KernelSource>& sources,
                      const std::vector<std::string>& options, int arch) {
    std::vector<NamedSource> named;
    named.reserve(sources.size());
    for (KernelSource source : sources) {
        source.symbols.clear();
        named.push_back({fmt::format("trial{}", named.size()), std::move(source)});
    }
    CompileRequest request = KernelProgram(std::move(named)).request(options, arch);
    request.ptx_only = true;
    return compiler.compile(request);
}

// Whether they all compile. Those that nobody inspects are made in one kernel.
bool pass(Compiler& compiler, const VariantDraft& blank, const std::vector<TrialEdit>& trials) {
    std::vector<VariantDraft> drafts{blank};
    for (const TrialEdit& trial : trials)
        trial.edit(trial.inspect ? drafts.emplace_back(blank) : drafts.front());
    std::vector<KernelSource> sources;
    try {
        for (VariantDraft& draft : drafts) sources.push_back(draft.write());
    } catch (const InputError&) {
        return false;
    }
    const Binary binary = compile_to_ptx(compiler, sources, blank.kernel.options, blank.kernel.target.arch);
    if (!binary.built()) return false;
    std::size_t next = 1;
    for (const TrialEdit& trial : trials)
        if (trial.inspect) trial.inspect(analyse_ptx(binary.ptx, binary.symbols[next++]));
    return true;
}

}  // namespace

std::optional<PtxFacts> facts_of(Compiler& compiler, const KernelSource& source,
                                 const std::vector<std::string>& options, int arch) {
    const Binary binary = compile_to_ptx(compiler, {source}, options, arch);
    if (!binary.built()) return std::nullopt;
    return analyse_ptx(binary.ptx, binary.symbols.front());
}

std::string run_trials(Compiler& compiler, const VariantDraft& blank, const Transforms& transforms) {
    std::vector<TrialEdit> all;
    for (const auto& transform : transforms) std::ranges::move(transform->trials(), std::back_inserter(all));
    if (pass(compiler, blank, all)) return "";
    if (!pass(compiler, blank, {})) return "the kernel does not compile once its signature is written anew";
    // Each is asked again, since what is legal for it may rest on those before it.
    for (const auto& transform : transforms) {
        const std::vector<TrialEdit> own = transform->trials();
        if (own.empty() || (own.size() > 1 && pass(compiler, blank, own))) continue;
        for (const TrialEdit& trial : own)
            while (!pass(compiler, blank, {trial}) && trial.back_off()) {
            }
    }
    return "";
}

}  // namespace warptune
