#include "tuner/variant/source_facts.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/input_error.hpp"
#include "tuner/compile/first_compile.hpp"
#include "tuner/compile/open_source.hpp"
#include "tuner/variant/overloads.hpp"
#include "tuner/variant/signature.hpp"
#include "tuner/variant/symbol_names.hpp"
#include "tuner/variant/undefined_functions.hpp"
#include "tuner/variant/variables.hpp"

namespace warptune {
namespace {

void require_template_arguments(const KernelSource& source) {
    const KernelParts parts = source.unit.kernel_parts();
    if (parts.template_header.empty() || source.name.ends_with('>')) return;
    std::vector<std::string_view> names;
    for (const KernelParameter& parameter : parts.template_parameters)
        names.push_back(parameter.name ? parameter.name->text() : "...");
    throw InputError(
        fmt::format("{0} is a template; name it with values for its parameters: --kernel '{0}<{1}>'",
                    source.name, fmt::join(names, ", ")));
}

}  // namespace

Extraction bare_extraction(const Problem& problem, Compiler& compiler) {
    return {.roots = {problem.tuned.kernel},
            .macros = problem.defines,
            .arch = default_arch(compiler.info()),
            .cuda_version = compiler.info().version};
}

SourceFiles bare_files(const Problem& problem, Compiler& compiler) {
    return open_source(problem.tuned.source, problem.include_dirs, problem.options,
                       default_arch(compiler.info()), compiler);
}

std::vector<std::string> kernels_in_source(const Problem& problem, Compiler& compiler) {
    std::vector<std::string> names =
        kernel_names(bare_files(problem, compiler), bare_extraction(problem, compiler));
    if (names.empty())
        throw InputError(problem.tuned.source.string() +
                         ": there is no __global__ function; if a macro or a header hides it, add -D or -I");
    return names;
}

KernelName kind_of_name(const Problem& problem, Compiler& compiler) {
    const Unit unit = extract(bare_files(problem, compiler), bare_extraction(problem, compiler));
    if (!unit.choices().empty()) return KernelName::overloaded;
    return unit.kernel_parts().template_header.empty() ? KernelName::plain : KernelName::of_template;
}

SourceFacts examine_source(const Problem& problem, Compiler& compiler) {
    const int arch = default_arch(compiler.info());
    ChosenKernel chosen = extract_kernel(bare_files(problem, compiler), bare_extraction(problem, compiler),
                                         compiler, problem.options, arch);
    KernelSource& source = chosen.source;
    require_template_arguments(source);

    const std::string unit = "warptune_examined";
    const auto [kernel, ptx] = compile_first(unit, source, problem.options, arch, compiler);
    require_definitions(source.name, kernel.detail);
    if (kernel.status != Status::ok)
        throw InputError(fmt::format("{} does not compile: {}", source.name, kernel.detail));

    if (chosen.declaration.empty()) chosen.declaration = name_outside_unit(kernel.entry.symbol, unit);
    SourceFacts facts{.declaration = chosen.declaration, .ptx = analyse_ptx(ptx, kernel.entry.symbol)};
    require_definitions(source.name, facts.ptx.calls);
    for (const auto& [symbol, use] : facts.ptx.variables)
        if (use.read && !has_initialiser(ptx, symbol)) source.symbols.push_back(source_name(symbol));
    facts.initialised = initialised_variables(source.unit, facts.ptx);
    facts.signature = find_signature(
        compiler, {.source = source, .options = problem.options, .arch = arch, .facts = &facts.ptx});
    return facts;
}

}  // namespace warptune
