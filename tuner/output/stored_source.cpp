#include "tuner/output/stored_source.hpp"

#include <algorithm>
#include <set>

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

}  // namespace warptune
