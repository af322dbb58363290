#include "tuner/transforms/draft.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/arguments.hpp"
#include "tuner/transforms/shared_alignment.hpp"
#include "tuner/variant/assumptions.hpp"

namespace warptune {
namespace {

std::string made_from(const Accessor& accessor, const std::string& pointer) {
    const auto braces = static_cast<std::size_t>(accessor.braces);
    return std::string(braces, '{') + (accessor.source.empty() ? pointer : accessor.source) +
           std::string(braces, '}');
}

void install(const Accessor& accessor, const Unit& unit, KernelDraft& code) {
    const KnownPointer& pointer = *accessor.pointer;
    if (pointer.reach == KnownPointer::Reach::parameter) {
        ParameterDraft& parameter = code.parameters[pointer.parameter];
        parameter.in_body = accessor.type + " " + pointer.code;
        parameter.argument =
            made_from(accessor, parameter.argument.empty() ? pointer.code : parameter.argument);
    } else if (!accessor.strategy.empty()) {
        for (const syntax::Read& read : pointer.reads)
            code.edits.push_back({read.activation, read.value->begin, read.value->end,
                                  fmt::format("warptune::read<warptune::{}>(", accessor.strategy), ")"});
    } else {
        const std::string reader = unused_name(unit, pointer.stem + "_reader");
        code.handed.push_back(
            {reader,
             fmt::format("const warptune::Reader<{}, {}>", accessor.type, pointer.buffer.element.spelling),
             fmt::format("{{{}, {}}}", made_from(accessor, pointer.code), pointer.code)});
        for (const syntax::Read& read : pointer.reads)
            if (read.element)
                code.edits.push_back({read.activation,
                                      read.element->begin,
                                      read.element->end,
                                      reader + (read.through_arrow ? ".at(" : "("),
                                      ")",
                                      false,
                                      {reader}});
    }
}

// A launcher checks for overlap only among the call's buffers, and only as far back as their offsets go.
void assume_known_memory(Route& route, const Call& call) {
    assume_distinct_buffers(route, call);
    for (const Setting& setting : call.settings)
        if (setting.scalar == Scalar::pointer)
            assume_equal(route, Expression::parse(setting.name), Expression(0));
    if (std::ranges::any_of(call.buffers, &Buffer::lead_bytes))
        assume_the_problems_call(route, call, as_replacements(call.sizes));
}

}  // namespace

// Among the user's variants, any code but the original's needs distinct buffers.
VariantDraft::VariantDraft(const KnownKernel& known, const Variant& base, const Geometry& launched)
    : kernel(known),
      variant(base),
      written(launched),
      block(launched.block),
      needs_distinct_buffers(base.needs != Needs::launch) {
    code.parameters.resize(kernel.bindings.size());
}

void VariantDraft::add_parameter(const std::string& declaration, const Binding& binding) {
    code.further_parameters.push_back(declaration);
    step().bindings.push_back(binding);
}

void VariantDraft::hand_built_in(std::string_view name, const std::string& value) {
    if (std::ranges::count(code.handed, name, &Handed::name) == 0)
        code.handed.push_back({std::string(name), built_in_type(name), value});
}

void VariantDraft::take_as_arguments(const BuiltInUses& uses) {
    for (const std::string_view name : uses.names) {
        hand_built_in(name, std::string(name));
        code.further_parameters.push_back(fmt::format("{} {}", built_in_type(name), name));
    }
    code.edits = uses.edits;
    code.launch_bounds = "";
}

void VariantDraft::pin_block() {
    if (std::exchange(is_block_pinned, true)) return;
    for (std::size_t axis = 0; axis < 3; axis++) {
        const Expression threads(std::int64_t{written.block[axis]});
        assume_equal(variant.route, std::exchange(step().launch.block[axis], threads), threads);
    }
}

Accessor& VariantDraft::accessor_of(const KnownPointer& pointer) {
    needs_distinct_buffers = true;
    const Accessor plain{&pointer, input_type(pointer, "plain"), "plain", "", 1};
    return accessors.try_emplace(pointer.buffer.name, plain).first->second;
}

bool VariantDraft::has_strategy(const KnownPointer& pointer) const {
    const auto found = accessors.find(pointer.buffer.name);
    return found != accessors.end() && !found->second.is_plain;
}

bool VariantDraft::is_relaid(const std::string& buffer) const {
    return std::ranges::any_of(variant.layouts,
                               [&](const LayoutSource& one) { return one.layout.buffer == buffer; });
}

KernelSource VariantDraft::write() {
    for (const auto& [buffer, accessor] : accessors) install(accessor, kernel.unit(), code);
    // The base has the kernel's code, but may spell it with other macros.
    return write_kernel(kernel.graph ? kernel.source : variant.source, kernel.graph.get(), code);
}

std::optional<Variant> VariantDraft::finish() {
    if (accessors.empty() && !code.changes() && !is_regridded && !step().carveout_percent)
        return std::nullopt;
    if (needs_distinct_buffers) assume_known_memory(variant.route, kernel.call);
    for (const auto& change : relaunches) change(variant.route.steps.emplace_back(Step(step())));
    if (code.changes()) align_shared_variables(*this);
    variant.source = write();
    variant.needs = Needs::generated_kernel;
    return std::move(variant);
}

std::string input_type(const KnownPointer& pointer, const std::string& strategy) {
    return fmt::format("warptune::Input<{}, warptune::{}>", pointer.buffer.element.spelling, strategy);
}

std::string literal_of(const KnownScalar& known) {
    if (known.scalar == Scalar::boolean) return known.value.truthy() ? "true" : "false";
    if (known.scalar != Scalar::f32) return known.value.repr();
    return fmt::format("{:#}f", static_cast<float>(known.value.as_float()));
}

}  // namespace warptune
