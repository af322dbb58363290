// The part of the generator that says how a variant is called, and when it may be.
#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "core/arguments.hpp"
#include "core/input_error.hpp"
#include "tuner/generator/generator.hpp"
#include "tuner/variant/assumptions.hpp"
#include "tuner/variant/loads.hpp"
#include "tuner/variant/signature.hpp"

namespace warptune {

// Asked of NVRTC once for each name: the original's signature does not have it.
Scalar Generator::extra_type(const KernelSource& source, const std::string& name) const {
    const std::lock_guard lock(extra_types_mutex_);
    if (!extra_types_.contains(name)) {
        const Signature signature =
            find_signature(compiler_, {.source = source, .options = problem_.options, .arch = target_.arch});
        for (const Parameter& parameter : signature.parameters) {
            const std::vector<Field>& fields = parameter.type.fields;
            if (parameter.type.is_plain() && fields[0].scalar != Scalar::pointer)
                extra_types_.try_emplace(parameter.name, fields[0].scalar);
        }
    }
    if (!extra_types_.contains(name))
        problem_.args.at(name).fail(fmt::format("'{}' must be a scalar parameter of {}", name, source.name));
    return extra_types_.at(name);
}

void Generator::bind_arguments(Variant& variant, const std::vector<TextureBinding>& textures,
                               bool is_original) const {
    const BoundCall& bound = original_.bound;
    const std::vector<Parameter>& parameters = call().parameters;
    std::vector<Binding>& bindings = first_launch(variant.route).bindings;
    for (const std::string& name : variant.source.unit.parameter_names()) {
        const auto parameter = std::ranges::find(parameters, name, &Parameter::name);
        const auto computed = bound.computed.find(name);
        const auto access = bound.access.find(name);
        const auto texture = std::ranges::find_if(textures, [&](const TextureBinding& candidate) {
            const std::string& further = bound.access.at(candidate.buffer).texture_parameter;
            return name == (further.empty() ? candidate.buffer : further);
        });
        Binding binding{.parameter = static_cast<std::size_t>(parameter - parameters.begin())};
        if (computed != bound.computed.end() && !is_original) {
            binding = {.kind = Binding::Kind::computed,
                       .scalar = parameter == parameters.end() ? extra_type(variant.source, name)
                                                               : parameter->type.fields.at(0).scalar,
                       .value = computed->second.simplify(variant.route.config).replace(sizes_)};
        } else if (texture != textures.end()) {
            binding = {.kind = Binding::Kind::texture,
                       .parameter = buffer_named(call(), texture->buffer).parameter,
                       .texture = *texture};
        } else if (parameter == parameters.end()) {
            throw InputError(
                fmt::format("{}: {} takes '{}', which the original does not and [args] does not compute",
                            problem_.tuned.source.string(), variant.source.name, name));
        } else if (access != bound.access.end() && !access->second.load_param.empty() &&
                   access->second.texture_parameter.empty() && !(is_original && problem_.original)) {
            binding.kind = Binding::Kind::wrapped;
        }
        bindings.push_back(std::move(binding));
    }

    const bool only_forwards = std::ranges::all_of(
        bindings, [](const Binding& binding) { return binding.kind == Binding::Kind::forward; });
    if (is_original || problem_.original || !only_forwards) return;
    const bool same_code = variant.source.unit.fingerprint() == original_fingerprint_ &&
                           variant.source.unit.used_macros().empty();
    variant.needs = same_code && variant.layouts.empty() ? Needs::launch : Needs::params;
}

void Generator::add_assumptions(Variant& variant, const std::vector<TextureBinding>& textures) const {
    Route& route = variant.route;
    const Scope known = constants(route.config);
    assume_the_problems_call(route, call(), sizes_);
    for (const Expression& condition : problem_.size_constraints) assume(route, condition.replace(sizes_));
    for (const Expression& condition : problem_.constraints)
        assume(route, condition.simplify(known).replace(sizes_));
    for (const auto& [name, value] : problem_.macros) {
        const Expression of_arguments = value.simplify(known).replace(sizes_);
        if (of_arguments.constant() || !variant.source.unit.used_macros().contains(name)) continue;
        assume_equal(route, of_arguments, Expression(of_arguments.evaluate(tuned_scope())));
        variant.fixes_scalars = true;
    }
    if (variant.needs == Needs::launch) return;

    assume_tuned_floats(route, call(), tuned_scope(), sizes_, !problem_.any_size);
    assume_distinct_buffers(route, call());
    Scope scope = known;
    scope.insert(call().sizes.begin(), call().sizes.end());
    for (const auto& [name, access] : original_.bound.access) {
        const Buffer& buffer = buffer_named(call(), name);
        // A variant that passes with an offset needs no more alignment than that leaves.
        const std::size_t align_bytes =
            std::gcd(static_cast<std::size_t>(access.align_bytes.evaluate_int(scope)), buffer.lead_bytes);
        if (align_bytes > buffer.element.align_bytes) assume_aligned(route, name, align_bytes);
    }
    for (const TextureBinding& texture : textures) {
        assume_aligned(route, texture.buffer, target_.texture_align_bytes);
        const Buffer& buffer = buffer_named(call(), texture.buffer);
        const auto relaid = std::ranges::find_if(
            variant.layouts, [&](const LayoutSource& source) { return source.layout.buffer == buffer.name; });
        if (relaid == variant.layouts.end())
            assume_texture_covers(route, texture, stored_length(buffer, sizes_), buffer.element.size_bytes);
        else
            assume_texture_covers(route, texture, relaid->layout.length, relaid->layout.unit_bytes);
    }
}

}  // namespace warptune
