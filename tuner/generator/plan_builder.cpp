#include "tuner/generator/plan_builder.hpp"

#include <algorithm>

#include "core/lengths.hpp"
#include "tuner/generator/fill_source.hpp"
#include "tuner/variant/layout_source.hpp"

namespace warptune {

BuiltPlan build_plan(const Generator& generator, Compiler& compiler, std::vector<Variant> variants) {
    if (variants.size() > 1) variants[1].route.label = "general";
    const Variant first = variants.empty() ? generator.original() : variants.front();
    variants.push_back(generator.original());

    std::vector<NamedSource> sources;
    sources.reserve(variants.size());
    for (const Variant& variant : variants) sources.push_back({variant.route.label, variant.source});
    std::vector<std::string> conversions;
    for (const LayoutSource& source : first.layouts)
        conversions.insert(conversions.end(), {source.layout.to_relaid.name, source.layout.to_plain.name});
    const KernelProgram program(std::move(sources), layouts_text(first.layouts), conversions);
    const Binary binary =
        compiler.compile(program.request(generator.problem().options, generator.target().arch));
    const std::vector<Kernel> kernels = program.kernels(binary);
    if (!binary.built()) {
        if (variants.size() == 1)
            throw std::runtime_error("cannot compile the original again: " + kernels[0].detail);
        return {.routes = {make_candidate(generator, first, kernels[0], {})}};
    }

    BuiltPlan built{.plan = {.call = generator.call(),
                             .needs = first.needs,
                             .reorders_sums = std::ranges::any_of(variants, &Variant::reorders_sums),
                             .narrows_doubles = std::ranges::any_of(variants, &Variant::narrows_doubles),
                             .source = program.text(),
                             .options = generator.problem().options,
                             .arch = generator.target().arch,
                             .ptx = binary.ptx,
                             .cubin = binary.cubin,
                             .fill_source = fill_source(generator.call())}};
    Plan& plan = built.plan;
    if (const std::optional<InProgram>& in_program = generator.problem().in_program) {
        plan.program_symbol = in_program->symbol;
        plan.program_code = in_program->code;
    }
    plan.captured_lengths = captured_lengths(plan.call);
    if (std::ranges::all_of(variants, &Variant::lengths_known)) plan.lengths = generator.lengths();
    std::vector<CompiledLayout> layouts;
    for (const LayoutSource& source : first.layouts) {
        Layout& layout = plan.layouts.emplace_back(source.layout);
        layout.to_relaid = program.extra_entry(binary, layout.to_relaid.name);
        layout.to_plain = program.extra_entry(binary, layout.to_plain.name);
        layouts.push_back({layout, kernels[0].module, source.id()});
    }
    for (std::size_t k = 0; k + 1 < variants.size(); k++) {
        built.routes.push_back(make_candidate(generator, variants[k], kernels[k], layouts));
        plan.routes.push_back(built.routes.back().runnable.route);
    }
    plan.original = make_candidate(generator, variants.back(), kernels.back(), {}).runnable.route;
    return built;
}

}  // namespace warptune
