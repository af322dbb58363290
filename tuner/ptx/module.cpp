#include "tuner/ptx/module.hpp"

#include <algorithm>
#include <charconv>
#include <stdexcept>
#include <string>

namespace warptune::ptx {

std::optional<StateSpace> state_space(std::string_view modifier) {
    modifier = modifier.substr(0, modifier.find(':'));
    if (modifier == "global") return StateSpace::global;
    if (modifier == "const") return StateSpace::constant;
    if (modifier == "shared") return StateSpace::shared;
    if (modifier == "local") return StateSpace::local;
    if (modifier == "param") return StateSpace::parameter;
    return std::nullopt;
}

std::size_t type_bits(std::string_view modifier) {
    if (modifier == "pred") return 1;
    const std::size_t digits = modifier.starts_with("bf") || modifier.starts_with("tf") ? 2 : 1;
    if (digits == 1 && modifier.find_first_of("bsuf") != 0) return 0;
    std::size_t bits = 0;
    const char* last = modifier.data() + modifier.size();
    const std::string_view rest(std::from_chars(modifier.data() + digits, last, bits).ptr, last);
    if (bits > 128) return 0;
    return rest.empty() ? bits : rest == "x2" ? 2 * bits : 0;
}

bool is_float_type(std::string_view modifier) {
    return type_bits(modifier) > 1 && modifier.find('f') != std::string_view::npos;
}

bool Instruction::has(std::string_view modifier) const {
    return std::ranges::find(modifiers, modifier) != modifiers.end();
}

bool Instruction::has_any(std::initializer_list<std::string_view> wanted) const {
    return std::ranges::find_first_of(modifiers, wanted) != modifiers.end();
}

bool Instruction::is_any(std::initializer_list<std::string_view> opcodes) const {
    return std::ranges::find(opcodes, opcode) != opcodes.end();
}

StateSpace Instruction::space(std::size_t nth) const {
    for (const std::string_view modifier : modifiers) {
        const std::optional<StateSpace> named = state_space(modifier);
        if (named && nth-- == 0) return *named;
    }
    return StateSpace::generic;
}

std::string_view Instruction::type(std::size_t nth) const {
    for (const std::string_view modifier : modifiers)
        if (type_bits(modifier) != 0 && nth-- == 0) return modifier;
    return {};
}

Call call_parts(const Instruction& call) {
    auto operand = call.operands.begin();
    const auto at_list = [&] {
        return operand != call.operands.end() && operand->kind == Operand::Kind::list;
    };
    Call parts;
    if (at_list()) parts.results = operand++->parts;
    if (operand == call.operands.end())
        throw std::runtime_error("PTX: no callee in " + std::string(call.text));
    parts.callee = *operand++;
    if (at_list()) parts.arguments = operand->parts;
    return parts;
}

std::vector<std::size_t> reachable_functions(const Module& module, std::size_t entry) {
    std::vector<std::size_t> found;
    std::vector<bool> seen(module.functions.size());
    const auto add = [&](std::size_t function) {
        if (!seen[function]) found.push_back(function);
        seen[function] = true;
    };
    add(entry);
    for (std::size_t next = 0; next < found.size();) {
        for (const Instruction& instruction : module.functions[found[next++]].instructions) {
            if (instruction.opcode != "call") continue;
            const Operand callee = call_parts(instruction).callee;
            if (callee.kind == Operand::Kind::function) {
                add(callee.index);
                continue;
            }
            for (std::size_t any = 0; any < module.functions.size(); any++)
                if (module.functions[any].has_body && !module.functions[any].is_entry) add(any);
        }
    }
    return found;
}

// Every instruction of a cycle lies between some backward branch and its target.
std::vector<bool> within_loops(const Function& function) {
    std::vector<bool> within(function.instructions.size());
    std::size_t earliest_target = within.size();
    for (std::size_t i = within.size(); i-- > 0;) {
        for_each_operand(function.instructions[i], [&](const Operand& operand) {
            if (operand.kind == Operand::Kind::label)
                earliest_target = std::min(earliest_target, operand.index);
        });
        within[i] = earliest_target <= i;
    }
    return within;
}

}  // namespace warptune::ptx
