#include "tuner/capture/request.hpp"

#include <fmt/format.h>

#include <fstream>

#include "core/input_error.hpp"
#include "tuner/capture/object_arguments.hpp"
#include "tuner/variant/symbol_names.hpp"

namespace warptune::capture {
namespace {

[[noreturn]] void refuse_kernel(const SourceFacts& facts, std::string_view why) {
    throw InputError(
        fmt::format("a launch of {} cannot be replayed: {}", function_name(facts.declaration), why));
}

bool has_pointer_field(const Type& type) {
    return std::ranges::count(type.fields, Scalar::pointer, &Field::scalar) > 0;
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
    const bool is_used = use.read || use.written || use.ordered;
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

WantedKernel wanted_kernel(const SourceFacts& facts) {
    const ptx::Module module = ptx::parse_module(facts.ptx.ptx);
    const MemoryUse& unknown = facts.ptx.unknown;
    WantedKernel wanted{.declaration = facts.declaration,
                        .has_stored_pointers = unknown.read || unknown.written,
                        .writes_through_them = unknown.written};
    try {
        wanted.objects = object_arguments(module, facts.signature);
    } catch (const InputError& error) {
        refuse_kernel(facts, error.what());
    }
    for (const Parameter& parameter : facts.signature.parameters) {
        for (const Slot& slot : slots_of(parameter, wanted.parameter_bytes.size())) {
            if (slot.setting.scalar != Scalar::pointer) continue;
            wanted.pointers.push_back(wanted_pointer(facts, module, slot.setting));
            const Type* element = facts.signature.pointee(slot.setting.name);
            if (element && has_pointer_field(*element)) wanted.has_stored_pointers = true;
        }
        wanted.parameter_bytes.push_back(parameter.type.size_bytes);
        wanted.parameter_aligns.push_back(parameter.type.align_bytes);
    }
    for (const auto& [symbol, use] : facts.ptx.variables)
        if (use.read || use.written) wanted.variables.push_back({source_name(symbol), symbol, use.written});
    for (const auto& [name, type] : facts.signature.symbols)
        if (has_pointer_field(type.element)) wanted.has_stored_pointers = true;
    return wanted;
}

std::vector<std::string> variables_to_set(const SourceFacts& facts, const WantedKernel& wanted,
                                          const CapturedLaunch& launch, const std::filesystem::path& inbox) {
    const ptx::Module module = ptx::parse_module(facts.ptx.ptx);
    std::vector<std::string> names;
    for (const WantedVariable& variable : wanted.variables) {
        const auto found = launch.variables.find(variable.name);
        const bool needs_setting = facts.signature.symbols.contains(variable.name);
        if (found == launch.variables.end()) {
            if (!needs_setting) continue;
            refuse_kernel(
                facts, fmt::format("the program has no variable '{}'; see that it was built from this source",
                                   variable.name));
        }
        if (needs_setting || variable.is_written ||
            !holds_initialiser(module, variable.symbol, inbox / found->second.before))
            names.push_back(variable.name);
    }
    return names;
}

std::string likely_cause(const SourceFacts& facts) {
    const ptx::Module module = ptx::parse_module(facts.ptx.ptx);
    for (const ptx::Function& function : module.functions)
        for (const ptx::Instruction& instruction : function.instructions)
            if (instruction.opcode == "call" &&
                ptx::call_parts(instruction).callee.kind == ptx::Operand::Kind::reg)
                return "\nIt calls through a function pointer or a virtual function, whose address means "
                       "nothing "
                       "outside the program.";
    return "";
}

}  // namespace warptune::capture
