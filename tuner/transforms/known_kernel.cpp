#include "tuner/transforms/known_kernel.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/arguments.hpp"
#include "core/text.hpp"
#include "tuner/rewrite/hazards.hpp"
#include "tuner/source/nvcc_options.hpp"
#include "tuner/syntax/read_tree.hpp"

namespace warptune {
namespace {

constexpr std::ptrdiff_t most_fixed_fields = 64;

// The pointer as the kernel can name it.
std::string code_of(const Buffer& buffer, std::string_view name, const Type& parameter) {
    if (buffer.place == Buffer::Place::pitched) return fmt::format("{}.ptr", name);
    for (const Field& field : parameter.fields)
        if (field.offset_bytes == buffer.offset_bytes && field.count == 1 &&
            field.access == Field::Access::by_name)
            return fmt::format("{}{}", name, field.code);
    return fmt::format("*({}**)((char*)&{} + {})", buffer.element.spelling, name, buffer.offset_bytes);
}

// A launcher compares numbers, so it cannot tell 0.0 from -0.0.
bool has_literal(Scalar scalar, const Value& value) {
    if (scalar == Scalar::f32 || scalar == Scalar::f64) return std::isnormal(value.as_float());
    return !is_float(scalar) && std::fabs(value.as_float()) < 0x1p62;
}

bool is_arithmetic(const std::string& spelling) {
    TokenStore store;
    return store.tokenize(spelling).back()->kind == TokenKind::type_keyword;
}

std::string standard_of(const KnownKernel& kernel) {
    std::vector<std::string> options = kernel.options;
    options.push_back(default_standard(kernel.compiler));
    return option_values(options, "--std").front();
}

void add_scalars(KnownKernel& kernel, std::size_t index) {
    const Call& call = kernel.call;
    const std::size_t parameter = kernel.bindings[index].parameter;
    const auto add = [&](const std::string& name, const std::string& code, Scalar scalar, const Value& value,
                         bool varies = false) {
        const bool is_field = name.find('.') != std::string::npos;
        const std::string last = name.substr(name.rfind('.') + 1);
        const bool is_indexed = is_digit(last[0]);
        const auto mentions = [&](const Declaration& one) {
            return std::ranges::count(one.expanded, symbol_of(last), &Token::id) >
                   (one.kind == DeclarationKind::type);
        };
        if (!code.empty() && has_literal(scalar, value) &&
            (is_indexed || std::ranges::any_of(kernel.unit().declarations(), mentions)))
            kernel.scalars.push_back({index, name, code, scalar, value, is_field,
                                      !is_field && !is_arithmetic(call.parameters[parameter].type.spelling),
                                      varies});
    };
    if (std::ranges::count(call.settings, parameter, &Setting::parameter) > most_fixed_fields) return;
    for (const Setting& setting : call.settings) {
        if (setting.parameter != parameter || setting.scalar == Scalar::pointer) continue;
        const std::uint64_t bits = encode(setting.scalar, setting.value.evaluate(call.sizes));
        add(setting.name, setting.code, setting.scalar, decode(setting.scalar, &bits), setting.varies);
    }
    for (const Buffer& buffer : call.buffers)
        if (buffer.place == Buffer::Place::pitched && buffer.parameter == parameter)
            add(buffer.name + ".pitch", buffer.name + ".pitch", Scalar::u64,
                kernel.tuned_scope.at(buffer.name + ".pitch"));
}

std::string why_not_read_only(const KnownKernel& kernel, const Buffer& buffer, const MemoryUse& use) {
    const Call& call = kernel.call;
    const auto alias = std::ranges::find(call.buffers, buffer.name, &Buffer::same_as);
    if (!buffer.same_as.empty() || alias != call.buffers.end())
        return fmt::format("it shares its memory with '{}'",
                           buffer.same_as.empty() ? alias->name : buffer.same_as);
    if (use.written || !buffer.read_only) return "the kernel may write it";
    if (use.ordered) return "it is read with volatile or ordered loads";
    if (std::ranges::count(kernel.facts.cooperation, Cooperation{Cooperation::Kind::spin_wait}) > 0)
        return "others may write it while the kernel waits in a loop";
    return use.read ? "" : "the kernel does not read it";
}

std::string stem_of(const KnownKernel& kernel, const Buffer& buffer) {
    std::string stem = buffer.name;
    std::ranges::replace(stem, '.', '_');
    while (std::ranges::count(kernel.pointers, stem, &KnownPointer::stem) > 0) stem += '2';
    return stem;
}

void add_pointer(KnownKernel& kernel, std::size_t index, const Token& name, const Buffer& buffer) {
    const MemoryUse use = pointer_use(kernel.facts, index, buffer.offset_bytes);
    const bool is_field =
        buffer.place == Buffer::Place::pitched || buffer.name.find('.') != std::string::npos;
    KnownPointer pointer{
        .parameter = index,
        .buffer = buffer,
        .code = is_field ? code_of(buffer, name.text(), kernel.call.parameters[buffer.parameter].type)
                         : std::string(name.text()),
        .is_field = is_field,
        .is_ordered = use.ordered,
        .why_not_read_only = why_not_read_only(kernel, buffer, use)};
    if (pointer.why_not_read_only.empty()) {
        const std::string why = pointer.is_field ? "it is a field of a struct"
                                                 : why_pointer_is_needed(kernel.unit(), name, buffer.element);
        pointer.reach = KnownPointer::Reach::parameter;
        if (!why.empty()) follow_pointer(kernel, pointer, why);
    }
    pointer.stem = stem_of(kernel, buffer);
    kernel.pointers.push_back(std::move(pointer));
}

}  // namespace

const CallGraph* KnownKernel::read_graph() {
    if (graph || !why_no_graph.empty()) return graph.get();
    syntax::TreeReading reading =
        syntax::read_tree({unit(), source.name, compiler.include_dirs, standard_of(*this), target.arch});
    if (reading.tree) graph = std::make_unique<CallGraph>(unit(), std::move(*reading.tree));
    why_no_graph = reading.why_not;
    return graph.get();
}

void survey_arguments(KnownKernel& kernel) {
    kernel.tuned_scope = launcher_scope(kernel.call, kernel.call.sizes);
    const KernelParts parts = kernel.unit().kernel_parts();
    for (std::size_t index = 0; index < parts.parameters.size(); index++) {
        const Token* name = parts.parameters[index].name;
        const Binding& binding = kernel.bindings[index];
        if (binding.kind != Binding::Kind::forward || !name || !contains_token(parts.body, name->id))
            continue;
        add_scalars(kernel, index);
        for (const Buffer& buffer : kernel.call.buffers)
            if (buffer.place != Buffer::Place::symbol && buffer.parameter == binding.parameter)
                add_pointer(kernel, index, *name, buffer);
    }
}

const syntax::BufferReads& reads_of(KnownKernel& kernel, const KnownPointer& pointer) {
    if (!kernel.reads)
        kernel.reads = find_reads(kernel.unit(), kernel.graph->tree(), kernel.graph->activations());
    return (*kernel.reads)[{pointer.parameter, pointer.buffer.offset_bytes}];
}

void follow_pointer(KnownKernel& kernel, KnownPointer& pointer, const std::string& why_not_indexed) {
    pointer.why_not_indexed = why_not_indexed;
    pointer.reach = KnownPointer::Reach::none;
    const CallGraph* graph = kernel.read_graph();
    if (!graph) return;
    std::string why_none = "no read is known to be of it alone";
    const syntax::BufferReads& found = reads_of(kernel, pointer);
    pointer.is_exposed = found.is_exposed;
    if (found.is_written) {
        pointer.why_not_indexed = "its source may write it, though its compiled code does not";
        return;
    }
    for (const syntax::Read& read : found.reads) {
        const std::string& why_fixed = graph->why_fixed(read.activation);
        if (why_fixed.empty()) pointer.reads.push_back(read);
        if (!why_fixed.empty()) why_none = why_fixed;
    }
    if (pointer.reads.empty()) {
        pointer.why_not_indexed += ", and " + why_none;
        return;
    }
    const bool has_elements = pointer.buffer.place == Buffer::Place::pointer &&
                              can_copy(pointer.buffer.element) &&
                              std::ranges::any_of(pointer.reads, &syntax::Read::element);
    pointer.reach = has_elements ? KnownPointer::Reach::elements : KnownPointer::Reach::values;
}

}  // namespace warptune
