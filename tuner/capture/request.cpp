#include "tuner/capture/request.hpp"

#include <fmt/format.h>

#include <fstream>

#include "core/input_error.hpp"
#include "tuner/ptx/module.hpp"
#include "tuner/variant/symbol_names.hpp"

namespace warptune::capture {
namespace {

[[noreturn]] void refuse_kernel(const SourceFacts& facts, std::string_view why) {
    throw InputError(
        fmt::format("a launch of {} cannot be replayed: {}", function_name(facts.declaration), why));
}

void refuse_textures(const SourceFacts& facts, const ptx::Module& module) {
    for (const ptx::Function& function : module.functions)
        for (const ptx::Instruction& instruction : function.instructions)
            if (instruction.is_any({"tex", "tld4", "txq", "suld", "sust", "sured", "suq"}))
                refuse_kernel(
                    facts,
                    "it uses a texture or surface object. Read through a pointer instead; the tuner "
                    "tries textures by itself");
}

bool is_loaded(const ptx::Module& module, const Setting& slot) {
    const ptx::Function& kernel = *std::ranges::find_if(module.functions, &ptx::Function::is_entry);
    bool found = false;
    for (const ptx::Instruction& instruction : kernel.instructions)
        ptx::for_each_operand(instruction, [&](const ptx::Operand& operand) {
            found = found || (operand.kind == ptx::Operand::Kind::variable &&
                              operand.index == kernel.parameters.at(slot.parameter) &&
                              operand.bits == slot.offset_bytes);
        });
    return found;
}

WantedPointer wanted_pointer(const SourceFacts& facts, const ptx::Module& module, const Setting& slot) {
    const MemoryUse use = pointer_use(facts.ptx, slot.parameter, slot.offset_bytes);
    const Type* element = facts.signature.pointee(slot.name);
    const bool is_used = use.read || use.written || use.ordered;
    if (is_used && element && std::ranges::count(element->fields, Scalar::pointer, &Field::scalar) > 0)
        refuse_kernel(facts,
                      fmt::format("'{}' points to {}, and pointers that are stored inside a buffer cannot be "
                                  "followed. Store offsets instead",
                                  slot.name, element->spelling));
    return {slot.name, slot.parameter, slot.offset_bytes,
            is_used,   use.written,    !is_used && is_loaded(module, slot)};
}

bool holds_initialiser(const ptx::Module& module, const std::string& symbol,
                       const std::filesystem::path& file) {
    const ptx::Variable& variable = *std::ranges::find(module.variables, symbol, &ptx::Variable::name);
    std::ifstream stream(file, std::ios::binary);
    std::size_t at = 0;
    for (char byte = 0; stream.get(byte); at++)
        if (static_cast<std::uint8_t>(byte) != (at < variable.initial.size() ? variable.initial[at] : 0))
            return !variable.relocations.empty();  // addresses differ from run to run
    return true;
}

}  // namespace

Request make_request(const SourceFacts& facts, std::uint64_t launch) {
    const ptx::Module module = ptx::parse_module(facts.ptx.ptx);
    refuse_textures(facts, module);
    Request request{.declaration = facts.declaration, .launch = launch};
    for (const Parameter& parameter : facts.signature.parameters) {
        for (const Slot& slot : slots_of(parameter, request.parameter_bytes.size()))
            if (slot.setting.scalar == Scalar::pointer)
                request.pointers.push_back(wanted_pointer(facts, module, slot.setting));
        request.parameter_bytes.push_back(parameter.type.size_bytes);
        request.parameter_aligns.push_back(parameter.type.align_bytes);
    }
    for (const auto& [symbol, use] : facts.ptx.variables) {
        const std::string name = source_name(symbol);
        if (use.written)
            refuse_kernel(
                facts,
                fmt::format("it writes the variable '{}'; pass that as a pointer argument instead", name));
        const auto type = facts.signature.symbols.find(name);
        if (type != facts.signature.symbols.end() &&
            std::ranges::count(type->second.element.fields, Scalar::pointer, &Field::scalar) > 0)
            refuse_kernel(
                facts, fmt::format("the variable '{}' holds pointers; pass them as arguments instead", name));
        if (use.read) request.variables.push_back({name, symbol});
    }
    return request;
}

std::vector<std::string> variables_to_set(const SourceFacts& facts, const Request& request,
                                          const CapturedLaunch& launch, const std::filesystem::path& inbox) {
    const ptx::Module module = ptx::parse_module(facts.ptx.ptx);
    std::vector<std::string> names;
    for (const WantedVariable& variable : request.variables) {
        const auto file = launch.variables.find(variable.name);
        const bool needs_setting = facts.signature.symbols.contains(variable.name);
        if (file == launch.variables.end() && needs_setting)
            refuse_kernel(
                facts, fmt::format("the program has no variable '{}'; see that it was built from this source",
                                   variable.name));
        if (file != launch.variables.end() &&
            (needs_setting || !holds_initialiser(module, variable.symbol, inbox / file->second)))
            names.push_back(variable.name);
    }
    return names;
}

}  // namespace warptune::capture
