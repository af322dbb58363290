#include "tuner/output/stored_source.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdint>
#include <map>

#include "core/steps.hpp"
#include "tuner/source/file.hpp"
#include "tuner/source/nvcc_needs.hpp"

namespace warptune {
namespace {

SourceFiles as_source_files(const std::string& source) {
    return SourceFiles::of_text("the stored source", source);
}

std::multiset<Symbol> original_declarations(const Plan& plan) {
    std::multiset<Symbol> hashes;
    const Unit unit = stored_unit(plan, plan.original);
    for (const Declaration& declaration : unit.declarations())
        if (!spell(declaration.expanded).starts_with("using ::")) hashes.insert(declaration.hash);
    return hashes;
}

}  // namespace

Unit stored_unit(const Plan& plan, std::span<const Route> routes, const std::vector<std::string>& names,
                 const std::vector<std::string>& kernels) {
    Extraction extraction{
        .roots = {first_launch(routes.front()).entry.name}, .arch = plan.arch, .further_kernels = kernels};
    for (const Route& route : routes) {
        for (const Step& step : route.steps)
            if (step.kind == Step::Kind::launch && step.entry.name != extraction.roots.front())
                extraction.further_kernels.push_back(step.entry.name);
        for (const auto& symbol : route.symbols) extraction.roots.push_back(symbol.second.name);
    }
    extraction.roots.insert(extraction.roots.end(), names.begin(), names.end());
    // Under nvcc a unit keeps every header of its source, as the stored one may need.
    return for_nvcc(extract(as_source_files(plan.source), extraction), "an export is built with it");
}

Unit stored_unit(const Plan& plan, const Route& route) {
    return stored_unit(plan, {&route, 1});
}

int least_arch(const Plan& plan, const Route& route) {
    const Unit unit = stored_unit(plan, route);
    std::string code;
    for (const Declaration& declaration : unit.declarations()) code += spell(declaration.expanded);
    for (const auto& [instruction, arch] :
         {std::pair("cp.async", 80), {".L2::256B", 80}, {".L2::", 75}, {".L1::", 70}})
        if (code.find(instruction) != std::string::npos) return arch;
    return 0;
}

void move_into(const Program& program, const std::string& unit, Route& route) {
    for (Step& step : route.steps)
        if (step.kind == Step::Kind::launch) step.entry.name = program.qualify(unit, step.entry.name);
    for (auto& symbol : route.symbols) symbol.second.name = program.qualify(unit, symbol.second.name);
}

bool same_original(const Plan& a, const Plan& b) {
    return first_launch(a.original).entry.name == first_launch(b.original).entry.name &&
           original_declarations(a) == original_declarations(b);
}

std::string with_arch_guards(const std::string& source,
                             const std::vector<std::pair<std::string, int>>& kernels) {
    const SourceFiles files = as_source_files(source);
    // The copy that the tokens point into.
    const Tokens& tokens = files.set()->main_file().tokens;
    const std::string_view text(tokens.front()->lead().begin(), tokens.back()->trail().end());
    std::map<std::size_t, std::string, std::greater<>> inserted;  // by offset
    for (const auto& [name, arch] : kernels) {
        if (arch == 0) continue;
        const Unit unit = extract(files, {.roots = {name}});
        const TokenSpan body = unit.kernel_parts().written_body;
        const auto offset_of = [&](const Token* brace) {
            return static_cast<std::size_t>(reinterpret_cast<std::uintptr_t>(brace->start) -
                                            reinterpret_cast<std::uintptr_t>(text.data()));
        };
        const std::size_t open = offset_of(body.front());
        const std::size_t close = offset_of(body.back());
        if (close >= text.size() || open + 1 >= close) continue;  // a macro makes the braces
        inserted[open + 1] = fmt::format("\n#if !defined(__CUDA_ARCH__) || __CUDA_ARCH__ >= {}{}", 10 * arch,
                                         text[open + 1] == '\n' ? "" : "\n");
        inserted[close] = text[close - 1] == '\n' ? "#endif\n" : "\n#endif\n";
    }
    std::string guarded(text);
    for (const auto& [offset, lines] : inserted) guarded.insert(offset, lines);
    return guarded + "\n";
}

}  // namespace warptune
