#include "tuner/output/stored_source.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <sstream>

#include "core/steps.hpp"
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

Unit stored_unit(const Plan& plan, const Route& route) {
    Extraction extraction{.roots = {first_launch(route).entry.name}, .arch = plan.arch};
    for (const Step& step : route.steps)
        if (step.kind == Step::Kind::launch && step.entry.name != extraction.roots.front())
            extraction.further_kernels.push_back(step.entry.name);
    for (const auto& symbol : route.symbols) extraction.roots.push_back(symbol.second.name);
    // Under nvcc a unit keeps every header of its source, as the stored one may need.
    return for_nvcc(extract(as_source_files(plan.source), extraction), "an export is built with it");
}

bool same_original(const Plan& a, const Plan& b) {
    return first_launch(a.original).entry.name == first_launch(b.original).entry.name &&
           original_declarations(a) == original_declarations(b);
}

std::string with_arch_guards(const std::string& source,
                             const std::vector<std::pair<std::string, int>>& kernels) {
    const SourceFiles files = as_source_files(source);
    std::map<std::size_t, std::string> before_line;
    for (const auto& [name, arch] : kernels) {
        if (arch == 0) continue;
        const Unit unit = extract(files, {.roots = {name}});
        const TokenSpan body = unit.kernel_parts().written_body;
        // A body whose braces share their lines with its code stays as it is.
        if (body.size() < 3 || !body[1]->starts_line || !body.back()->starts_line) continue;
        before_line[body.front()->place.line + 1] =
            fmt::format("#if !defined(__CUDA_ARCH__) || __CUDA_ARCH__ >= {}\n", 10 * arch);
        before_line[body.back()->place.line] = "#endif\n";
    }
    std::istringstream lines(source);
    std::string guarded;
    std::size_t number = 0;
    for (std::string line; std::getline(lines, line);) guarded += before_line[++number] + line + "\n";
    return guarded;
}

}  // namespace warptune
