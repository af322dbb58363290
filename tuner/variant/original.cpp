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

// Through the buffer or any of its aliases.
template <class Test>
bool any_use(const Buffer& buffer, const Call& call, const Original& original, Test test) {
    return std::ranges::any_of(buffers_and_regions(call), [&](const Buffer* other) {
        return &owner_of(call, *other) == &owner_of(call, buffer) && test(use_of(*other, call, original));
    });
}

// Over a fill of zeros, a variant that skips the stores of zeros would pass, and be wrong on a used buffer.
// So an output that is never read starts as poison.
void mark_uses(Call& call, const Original& original) {
    for (std::vector<Buffer>* part : {&call.buffers, &call.regions})
        for (Buffer& buffer : *part) {
            buffer.read_only =
                !any_use(buffer, call, original, [](const MemoryUse& use) { return use.written; });
            if (buffer.read_only ||
                any_use(buffer, call, original, [](const MemoryUse& use) { return use.read || use.ordered; }))
                continue;
            buffer.fills.clear();
            buffer.file.clear();
        }
}

void require_contents(const BoundCall& bound, const Original& original) {
    for (const Buffer* buffer : buffers_and_regions(bound.call)) {
        if (!buffer->read_only || buffer->has_contents() || buffer->keeps_initialiser ||
            !buffer->same_as.empty() || !use_of(*buffer, bound.call, original).read)
            continue;
        const bool integers = std::ranges::any_of(buffer->element.fields,
                                                  [](const Field& field) { return !is_float(field.scalar); });
        throw InputError(fmt::format(
            integers ? fmt::runtime("{}: '{}' holds integers and has no fill; give its range, such as fill = "
                                    "\"uniform(0, 255)\"")
                     : fmt::runtime(
                           "{}: '{}' is read and has no fill; give one, such as fill = \"uniform(0, 1)\""),
            bound.where.at(buffer->name), buffer->name));
    }
}

BoundCall bind_with_uses(const Problem& problem, const Signature& signature, const Original& original) {
    BoundCall bound = bind_call(problem, signature);
    mark_uses(bound.call, original);
    require_contents(bound, original);
    for (const std::string& name : written_variables(bound.call))
        if (const std::int64_t elements = signature.symbols.at(name).length;
            length(buffer_named(bound.call, name), problem.sizes) != elements)
            throw InputError(fmt::format("{}: '{}' is written, so its shape must have all {} elements",
                                         bound.where.at(name), name, elements));
    return bound;
}

// It runs the problem's own code, which has the problem's variables and no others.
Call bind_other_launch(Problem other, const Problem& problem, const Signature& signature,
                       const Original& original) {
    for (const Node& symbol : other.symbols.children)
        if (!problem.symbols.find(symbol.key))
            symbol.fail(
                fmt::format("'{}' must be under the [symbols] of {} too", symbol.key, problem.file.string()));
    for (const Node& symbol : problem.symbols.children)
        if (!other.symbols.find(symbol.key)) other.symbols.children.push_back(symbol);
    other.tolerance = problem.tolerance;
    return bind_with_uses(other, signature, original).call;
}

void check_variables(const Problem& problem, Original& original, const std::string& ptx) {
    for (const auto& [symbol, use] : original.facts.variables) {
        const std::string name = source_name(symbol);
        const auto is_it = [&mangled = symbol](const auto& set) { return set.second.symbol == mangled; };
        if (use.written && std::ranges::any_of(original.kernel.symbols, is_it)) continue;
        if (use.written && name.find('(') != std::string::npos)
            throw InputError(
                fmt::format("{} may write '{}', a function's static variable, which cannot be reset or "
                            "compared; declare it outside the function",
                            original.source.name, name.substr(name.rfind(':') + 1)));
        if (use.written)
            throw InputError(fmt::format(
                "{0}: {1} may write the variable '{2}'; list it under [symbols], as in \"{2}\" = 0 or "
                "\"{2}\" = {{}}, so that it is reset and compared",
                problem.file.string(), original.source.name, name));
        const bool is_set = std::ranges::any_of(original.kernel.symbols, [&](const auto& set) {
            return is_it(set) && !buffer_named(original.bound.call, set.first).keeps_initialiser;
        });
        if (use.read && !is_set && !has_initialiser(ptx, symbol))
            throw InputError(
                fmt::format("{}: {} reads the variable '{}', which would be all zeros; set it under "
                            "[symbols], as in \"{}\" = {{ fill = \"uniform(0, 1)\" }}",
                            problem.file.string(), original.source.name, name, name));
    }
}

}  // namespace

MemoryUse use_of(const Buffer& buffer, const Call& call, const Original& original) {
    const PtxFacts& facts = original.facts;
    if (buffer.place == Buffer::Place::symbol) {
        const auto use = facts.variables.find(original.kernel.symbols.at(buffer.name).symbol);
        return use != facts.variables.end() && use->second.written ? use->second : MemoryUse{.read = true};
    }
    MemoryUse use;
    if (std::ranges::count(call.regions, buffer.name, &Buffer::name) == 0)
        use = pointer_use(facts, buffer.parameter, buffer.offset_bytes);
    else if (buffer.recorded_address != 0)
        use = facts.unknown;
    for (const TextureObject& texture : call.textures) {
        if (texture.data != buffer.name) continue;
        use.read = true;
        use.written |= texture.kind == TextureObject::Kind::surface &&
                       pointer_use(facts, texture.parameter, texture.offset_bytes).written;
    }
    return use;
}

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
    original.bound = bind_with_uses(problem, signature, original);
    check_variables(problem, original, compiled.ptx);
    for (const Problem& other : problem.other_launches)
        original.other_launches.push_back(bind_other_launch(other, problem, signature, original));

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
