#include "tuner/variant/original.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/arguments.hpp"
#include "core/input_error.hpp"
#include "tuner/compile/first_compile.hpp"
#include "tuner/variant/signature.hpp"
#include "tuner/variant/symbol_names.hpp"
#include "tuner/variant/undefined_functions.hpp"

namespace warptune {
namespace {

MemoryUse use_of(const Buffer& buffer, const Original& original) {
    if (buffer.place == Buffer::Place::symbol) return {.read = true};
    return pointer_use(original.facts, buffer.parameter, buffer.offset_bytes);
}

bool share_memory(const Original& original, const Buffer& a, const Buffer& b) {
    return &owner_of(original.bound.call, a) == &owner_of(original.bound.call, b);
}

void mark_read_only(Original& original) {
    std::vector<Buffer>& buffers = original.bound.call.buffers;
    for (Buffer& buffer : buffers)
        buffer.read_only = std::ranges::none_of(buffers, [&](const Buffer& other) {
            return share_memory(original, other, buffer) && use_of(other, original).written;
        });
}

// Over a fill of zeros, a variant that skips the stores of zeros would pass, and be wrong on a used buffer.
void poison_pure_outputs(Original& original) {
    std::vector<Buffer>& buffers = original.bound.call.buffers;
    for (Buffer& buffer : buffers) {
        const bool is_read = std::ranges::any_of(buffers, [&](const Buffer& other) {
            const MemoryUse use = use_of(other, original);
            return share_memory(original, other, buffer) && (use.read || use.ordered);
        });
        if (buffer.read_only || is_read) continue;
        buffer.fills.clear();
        buffer.file.clear();
    }
}

void require_contents(const Original& original) {
    for (const Buffer& buffer : original.bound.call.buffers) {
        if (!buffer.read_only || buffer.has_contents() || buffer.keeps_initialiser ||
            !buffer.same_as.empty() || !use_of(buffer, original).read)
            continue;
        const bool integers = std::ranges::any_of(buffer.element.fields,
                                                  [](const Field& field) { return !is_float(field.scalar); });
        throw InputError(fmt::format(
            integers ? fmt::runtime("{}: '{}' holds integers and has no fill; give its range, such as fill = "
                                    "\"uniform(0, 255)\"")
                     : fmt::runtime(
                           "{}: '{}' is read and has no fill; give one, such as fill = \"uniform(0, 1)\""),
            original.bound.where.at(buffer.name), buffer.name));
    }
}

void check_variables(const Problem& problem, Original& original, const std::string& ptx) {
    for (const auto& [symbol, use] : original.facts.variables) {
        const std::string name = source_name(symbol);
        if (use.written)
            throw InputError(
                fmt::format("{}: {} writes the variable '{}', which can be neither compared nor handed "
                            "back by an export; pass it as a pointer argument instead",
                            problem.reference().source.string(), original.source.name, name));
        const bool is_set =
            std::ranges::any_of(original.kernel.symbols, [&, &mangled = symbol](const auto& set) {
                return set.second.symbol == mangled &&
                       !buffer_named(original.bound.call, set.first).keeps_initialiser;
            });
        if (use.read && !is_set && !has_initialiser(ptx, symbol))
            throw InputError(
                fmt::format("{}: {} reads the variable '{}', which would be all zeros; set it under "
                            "[symbols], as in \"{}\" = {{ fill = \"uniform(0, 1)\" }}",
                            problem.file.string(), original.source.name, name, name));
    }
}

}  // namespace

Original examine_original(const Problem& problem, KernelSource source, const Target& target,
                          Compiler& compiler) {
    Original original{.source = std::move(source)};
    const FirstCompile compiled =
        compile_first("original", original.source, problem.options, target.arch, compiler);
    original.kernel = compiled.kernel;
    require_definitions(original.source.name, original.kernel.detail);
    if (original.kernel.status != Status::ok)
        throw InputError(fmt::format("the original, {}, does not compile: {}", original.source.name,
                                     original.kernel.detail));

    original.facts = analyse_ptx(compiled.ptx, original.kernel.entry.symbol);
    require_definitions(original.source.name, original.facts.calls);
    if (!original.facts.writes_anything)
        throw InputError(fmt::format(
            "{}: {} writes nothing to global memory, so the compiler removes its work and any time would be "
            "meaningless; store its result",
            problem.reference().source.string(), original.source.name));

    const Signature signature = find_signature(
        compiler, {.source = original.source,
                   .inputs = problem.original ? std::vector<std::string>{} : loaded_arguments(problem),
                   .named_types = named_types(problem),
                   .options = problem.options,
                   .arch = target.arch,
                   .facts = &original.facts});
    original.bound = bind_call(problem, signature);
    mark_read_only(original);
    poison_pure_outputs(original);
    require_contents(original);
    check_variables(problem, original, compiled.ptx);

    const Call& call = original.bound.call;
    const auto limit = exceeded_limit(target, evaluate(call.launch, call.sizes), original.kernel.registers,
                                      original.kernel.static_shared_bytes);
    if (limit)
        throw InputError(fmt::format("{}: the original cannot be launched on sm_{}: {}",
                                     problem.file.string(), target.arch, *limit));
    original.tuned_scope = launcher_scope(call, call.sizes);
    return original;
}

}  // namespace warptune
