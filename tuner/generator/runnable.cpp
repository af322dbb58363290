#include "tuner/generator/runnable.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "core/checks.hpp"
#include "core/hash.hpp"
#include "core/input_error.hpp"
#include "core/steps.hpp"
#include "tuner/generator/breach.hpp"
#include "tuner/variant/layout_source.hpp"

namespace warptune {
namespace {

std::size_t argument_bytes(const Binding& binding, const Call& call) {
    if (binding.kind == Binding::Kind::computed) return size_bytes(binding.scalar);
    if (binding.kind == Binding::Kind::texture) return binding.texture.parts * sizeof(std::uint64_t);
    if (binding.kind == Binding::Kind::scratch) return sizeof(std::uint64_t);
    return call.parameters.at(binding.parameter).type.size_bytes;
}

// A param can change a parameter's type, and the kernel would then misread its arguments.
std::optional<std::string> signature_change(const Step& step, const Kernel& kernel, const Call& call) {
    std::vector<std::size_t> sizes;
    sizes.reserve(step.bindings.size());
    for (const Binding& binding : step.bindings) sizes.push_back(argument_bytes(binding, call));
    if (sizes == kernel.parameter_sizes) return std::nullopt;
    return fmt::format(
        "its parameters take ({}) bytes, and its arguments ({}); params must not change the signature",
        fmt::join(kernel.parameter_sizes, ", "), fmt::join(sizes, ", "));
}

const Kernel& kernel_of(const Step& step, const KernelSource& source, const Kernel& kernel) {
    if (step.entry.name.empty()) return kernel;
    const std::vector<std::string>& names = source.further_kernels;
    return kernel.further.at(std::ranges::find(names, step.entry.name) - names.begin());
}

// Stored measurements hold the hash of this text.
std::string identity(const Step& step, const Kernel& kernel, const std::string& layout_id,
                     const Scope& scope) {
    const Geometry geometry = evaluate(step.launch, scope);
    std::string text = fmt::format("{} {} {} {} {}", kernel.code_hash, geometry.grid, geometry.block,
                                   geometry.shared_bytes, layout_id);
    for (const Binding& binding : step.bindings)
        text += fmt::format(" {} {} {}", static_cast<int>(binding.kind),
                            binding.kind == Binding::Kind::scratch ? binding.scratch : binding.parameter,
                            binding.value.evaluate(scope).repr());
    if (step.carveout_percent) text += fmt::format(" carve-out {}", *step.carveout_percent);
    return text;
}

// Why the variant cannot make the tuned call on this device, if that shows without compiling. Throws
// InputError for a launch that is out of range, and for steps that name what is not there.
std::string limit_before_compiling(const Variant& variant, const Generator& generator) {
    const std::vector<Check> checks = checks_of(generator.call(), variant.route);
    const Scope& scope = generator.tuned_scope();
    for (const Step& step : variant.route.steps)
        if (auto limit = exceeded_limit(generator.target(), evaluate(step.launch, scope))) return *limit;
    if (!variant.over_limit.empty()) return variant.over_limit;
    for (const Check& check : checks)
        if (auto refusal = refusal_by_numbers(check, generator.call(), variant.route, scope)) return *refusal;
    return "";
}

std::vector<CompiledLayout> compile_layouts(const Variant& variant, Builder& builder) {
    std::vector<CompiledLayout> compiled;
    for (const LayoutSource& source : variant.layouts) {
        Layout layout = source.layout;
        const Helper helper =
            builder.build_helper(layouts_text({source}), {layout.to_relaid.name, layout.to_plain.name});
        layout.to_relaid.symbol = helper.symbols.at(0);
        layout.to_plain.symbol = helper.symbols.at(1);
        compiled.push_back({layout, helper.module, source.id()});
    }
    return compiled;
}

}  // namespace

std::string Runnable::layout_id() const {
    std::string id;
    for (const CompiledLayout& layout : layouts) id += layout.id;
    return id;
}

Candidate make_candidate(const Generator& generator, const Variant& variant, const Kernel& kernel,
                         std::vector<CompiledLayout> layouts) {
    const Scope& config = variant.route.config;
    if (kernel.status != Status::ok) return {config, kernel.status, kernel.detail, kernel.is_transient};
    const Scope& scope = generator.tuned_scope();
    Runnable runnable{.route = variant.route, .module = kernel.module, .layouts = std::move(layouts)};
    std::string whole;
    for (Step& step : runnable.route.steps) {
        if (step.kind == Step::Kind::clear) {
            whole += fmt::format(" clear {} ", step.scratch);
            continue;
        }
        const Kernel& own = kernel_of(step, variant.source, kernel);
        if (auto limit = exceeded_limit(generator.target(), evaluate(step.launch, scope), own.registers,
                                        own.static_shared_bytes))
            return {config, Status::resource_limit, *limit};
        if (auto change = signature_change(step, own, generator.call()))
            return {config, Status::compile_error, *change};
        if (auto breach = find_breach(variant, step, own.conduct, generator.call()))
            return {config, Status::mismatch, *breach};
        step.entry = own.entry;
        whole += identity(step, own, runnable.layout_id(), scope);
    }
    for (const std::size_t size_bytes : scratch_sizes_bytes(variant.route, scope))
        whole += fmt::format(" scratch {}", size_bytes);
    runnable.route.symbols = kernel.symbols;
    if (variant.reorders_sums) runnable.rounding = Rounding::reordered;
    if (variant.narrows_doubles) runnable.rounding = Rounding::narrowed;
    runnable.rounds_as_base = variant.base_conduct && runnable.rounding == Rounding::same &&
                              is_single_launch(variant.route) &&
                              !rounding_change(*variant.base_conduct, kernel.conduct);
    runnable.code_hash = hash_text(whole);
    return {.config = config, .runnable = std::move(runnable)};
}

std::vector<Candidate> make_candidates(const Generator& generator, Builder& builder,
                                       const std::vector<Config>& configs) {
    std::vector<Candidate> candidates;
    std::vector<std::pair<std::size_t, Variant>> to_compile;
    std::vector<KernelSource> sources;
    for (const Config& config : configs) {
        Candidate& candidate = candidates.emplace_back(Candidate{.config = generator.space().values(config)});
        // Until there is a variant, what goes wrong is in its source; after that, in its launch.
        candidate.status = Status::compile_error;
        try {
            Variant variant = generator.variant(config);
            candidate.status = Status::resource_limit;
            candidate.detail = limit_before_compiling(variant, generator);
            if (!candidate.detail.empty()) continue;
            sources.push_back(variant.source);
            to_compile.emplace_back(candidates.size() - 1, std::move(variant));
        } catch (const InputError& error) {
            candidate.detail = error.what();
        }
    }
    const std::vector<Kernel> kernels = builder.build(sources);
    for (std::size_t k = 0; k < kernels.size(); k++) {
        const auto& [index, variant] = to_compile[k];
        candidates[index] = make_candidate(generator, variant, kernels[k], compile_layouts(variant, builder));
    }
    return candidates;
}

}  // namespace warptune
