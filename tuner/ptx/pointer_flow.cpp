#include "tuner/ptx/pointer_flow.hpp"

#include <algorithm>
#include <span>

#include "tuner/ptx/abstract_memory.hpp"

namespace warptune::ptx {
namespace {

using Kind = Operand::Kind;

bool is_address(const Operand& operand) {
    return operand.kind == Kind::address;
}

std::span<const Operand> elements(const Operand& operand) {
    return operand.kind == Kind::vector ? std::span(operand.parts) : std::span(&operand, 1);
}

bool is_literal_below(const Operand& operand, std::uint64_t limit) {
    return operand.kind == Kind::integer && operand.bits < limit;
}

// Whether it can make the high half of an address out of 32-bit pieces.
bool joins_pieces(const Instruction& instruction) {
    const Operand& last = instruction.operands.back();
    if (instruction.opcode == "shl") return !is_literal_below(last, 32);
    if (instruction.is_any({"mul", "mad"}) && instruction.operands.size() > 2) {
        const Operand& factor = instruction.operands[2];
        return factor.kind == Kind::integer && factor.bits >> 32 != 0 && factor.bits >> 63 == 0;
    }
    return instruction.opcode == "bfi" || last.kind == Kind::vector;
}

class PointerFlow {
public:
    PointerFlow(const Module& module, const std::vector<std::size_t>& functions)
        : module_(module),
          functions_(functions),
          slots_(slot_addresses(module, functions)),
          memory_(module, module.functions[functions[0]]) {
        for (const std::size_t function : functions)
            registers_[function].resize(module.functions[function].register_bits.size());
    }

    std::set<const Instruction*> run(PtxFacts& facts) {
        repeat_until_stable();
        memory_.settle();
        repeat_until_stable();
        memory_.report(facts);
        return std::move(steered_);
    }

private:
    void repeat_until_stable() {
        do {
            grew_ = false;
            for (const std::size_t function : functions_) {
                function_ = &module_.functions[function];
                values_ = &registers_[function];
                for (const Instruction& instruction : function_->instructions) step(instruction);
            }
        } while (memory_.take_growth() || grew_);
    }

    Taint value(const Operand& operand) const {
        const auto offset = static_cast<std::int64_t>(operand.bits);
        if (operand.kind == Kind::reg) return moved((*values_)[operand.index], offset);
        if (operand.kind == Kind::variable)
            return moved(address_of(AbstractMemory::variable_object(operand.index)), offset);
        if (operand.kind == Kind::unknown || operand.name.starts_with("%envreg")) return outside_data();
        return operand.parts.empty() ? plain_number() : merged(operand.parts);
    }

    Taint merged(std::span<const Operand> operands) const {
        Taint all;
        for (const Operand& operand : operands) all.merge(value(operand));
        return all;
    }

    void assign(const Operand& destination, Taint result) {
        result.polled |= guard_polled_;
        for_each_leaf(destination, [&](const Operand& leaf) {
            if (leaf.kind != Kind::reg) return;
            const std::size_t bits = function_->register_bits[leaf.index];
            const Taint truth{.number = true, .polled = result.polled};
            grew_ |= (*values_)[leaf.index].merge(bits == 1 ? truth : bits < 64 ? narrowed(result) : result);
        });
    }

    void step(const Instruction& instruction) {
        const std::vector<Operand>& operands = instruction.operands;
        guard_polled_ = instruction.guard && value(*instruction.guard).polled;
        if (guard_polled_ || (instruction.opcode == "brx" && merged(operands).polled))
            steered_.insert(&instruction);
        if (instruction.opcode == "call") return call(call_parts(instruction));
        if (std::ranges::any_of(operands, is_address)) return touch_memory(instruction);
        if (operands.size() > 1) assign(operands[0], compute(instruction));
        if (instruction.is_any({"alloca", "stacksave", "activemask"}) && !operands.empty())
            assign(operands[0], outside_data());
    }

    Taint compute(const Instruction& instruction) {
        const std::span<const Operand> inputs = std::span(instruction.operands).subspan(1);
        Taint all = merged(inputs);
        if (instruction.opcode == "cvta") return converted(instruction, std::move(all));
        if (instruction.opcode == "mov" && inputs[0].kind != Kind::vector) return all;
        if (instruction.is_any({"selp", "slct"}) && inputs.size() == 3) {
            Taint chosen = merged(inputs.first(2));
            chosen.polled = all.polled;
            return chosen;
        }
        if (joins_pieces(instruction)) return reassembled(all);
        if (std::ranges::any_of(instruction.modifiers, is_float_type)) {
            Taint result = outside_data();
            result.polled = all.polled;
            return result;
        }
        return integer_arithmetic(instruction, inputs, std::move(all));
    }

    Taint converted(const Instruction& instruction, Taint pointer) {
        // A 32-bit address in shared or local memory comes back through a cvta.
        if (pointer.origins.empty() && !instruction.has("to"))
            pointer = widened(instruction.space(), pointer);
        memory_.note_address(pointer);
        pointer.address = true;
        pointer.number = false;
        return pointer;
    }

    Taint widened(StateSpace space, Taint pointer) const {
        for (std::size_t i = 0; i < module_.variables.size(); i++) {
            const Object object = AbstractMemory::variable_object(i);
            if (module_.variables[i].space == space && pointer.fragments.contains(object))
                pointer.origins[object].reset();
        }
        return pointer;
    }

    Taint integer_arithmetic(const Instruction& instruction, std::span<const Operand> inputs,
                             Taint all) const {
        const Operand& last = inputs.back();
        if (instruction.opcode == "add" && inputs.size() == 2) {
            if (last.kind == Kind::integer)
                return moved(value(inputs[0]), static_cast<std::int64_t>(last.bits));
            return sum(value(inputs[0]), value(last));
        }
        if (instruction.opcode == "mad" && inputs.size() == 3)
            return sum(scrambled(merged(inputs.first(2))), value(last));
        // The low bits of an address tell only its alignment.
        if (instruction.opcode == "and" && is_literal_below(last, 1 << 16)) return narrowed(all);
        if (instruction.is_any({"sub", "subc", "neg", "not", "xor"})) {
            const Taint taken = instruction.opcode == "xor" ? all : value(last);
            if (memory_.may_be_address(taken)) {
                all.distance = true;
                return reassembled(all);
            }
            if (instruction.opcode == "sub") return sum(value(inputs[0]), scrambled(taken));
        }
        return scrambled(all);
    }

    Access access_to(const Instruction& instruction, const Operand& address, std::size_t nth = 0) const {
        const bool ordered = instruction.is_any({"atom", "red"}) ||
                             instruction.has_any({"volatile", "relaxed", "acquire", "release", "mmio", "cv"});
        return {.address = value(address.parts[0]),
                .space = instruction.space(nth),
                .size_bytes = std::max<std::size_t>(type_bits(instruction.type()) / 8, 1),
                .ordered = ordered,
                .polls = ordered || instruction.has("cg"),
                .as_constant = instruction.has("nc") || instruction.opcode == "ldu",
                .slot = slots_.contains(&instruction) ? slots_.at(&instruction) : Slot{}};
    }

    void touch_memory(const Instruction& instruction) {
        const std::vector<Operand>& operands = instruction.operands;
        if (instruction.is_any({"prefetch", "prefetchu", "createpolicy", "applypriority"})) return;
        const bool loads =
            instruction.is_any({"ld", "ldu"}) && operands.size() > 1 && is_address(operands[1]);
        const bool stores = instruction.opcode == "st" && operands.size() > 1 && is_address(operands[0]) &&
                            !instruction.has("bulk");
        if (!loads && !stores) return touch_memory_somehow(instruction);
        Access access = access_to(instruction, operands[loads ? 1 : 0]);
        for (const Operand& element : elements(operands[loads ? 0 : 1])) {
            if (loads) assign(element, memory_.load(access));
            if (stores) memory_.store(access, value(element));
            access.address = moved(access.address, static_cast<std::int64_t>(access.size_bytes));
        }
    }

    // Atomics, textures, copies, and instructions that are newer than this code.
    void touch_memory_somehow(const Instruction& instruction) {
        Taint data = outside_data();
        for (const Operand& operand : std::span(instruction.operands).subspan(1))
            if (!is_address(operand)) data.merge(value(operand));
        const bool only_reads = instruction.is_any({"tex", "tld4", "txq", "suld", "suq", "ldmatrix"}) ||
                                instruction.has_any({"load", "prefetch"});
        const bool copies = instruction.opcode == "cp" && !instruction.has("mbarrier");
        std::size_t nth = 0;
        for (const Operand& operand : instruction.operands) {
            if (!is_address(operand)) continue;
            Access access = access_to(instruction, operand, copies ? nth : 0);
            access.address = instruction.has("tensor") ? outside_data() : scrambled(access.address);
            access.size_bytes = 8;
            const bool is_source = instruction.opcode == "cp" && nth == 1;
            const Taint loaded = memory_.load(access);
            if (!only_reads && !is_source) memory_.store(access, data);
            if (!is_address(instruction.operands[0])) assign(instruction.operands[0], loaded);
            nth++;
        }
    }

    void call(const Call& parts) {
        const bool direct = parts.callee.kind == Kind::function;
        const Function* callee = direct ? &module_.functions[parts.callee.index] : nullptr;
        if (callee && callee->has_body) return call_with_body(parts, *callee);
        Taint result = outside_data();
        if (callee && is_harmless_call(callee->name)) {
            if (callee->name == "malloc") result = address_of(AbstractMemory::heap);
            if (callee->name == "vprintf" && parts.arguments.size() == 2) read_strings(parts.arguments[1]);
        } else {
            const Access anything{.address = outside_data(), .ordered = true, .polls = true};
            result = memory_.load(anything);
            memory_.store(anything, result);
        }
        for (const Operand& destination : parts.results) pass_out(destination, result);
    }

    void call_with_body(const Call& parts, const Function& callee) {
        for (std::size_t i = 0; i < std::min(parts.arguments.size(), callee.parameters.size()); i++) {
            const Operand& argument = parts.arguments[i];
            const Object parameter = AbstractMemory::variable_object(callee.parameters[i]);
            if (argument.kind == Kind::variable) {
                memory_.copy(AbstractMemory::variable_object(argument.index), parameter);
            } else {
                memory_.store({.address = address_of(parameter)}, value(argument));
            }
        }
        for (std::size_t i = 0; i < std::min(parts.results.size(), callee.results.size()); i++) {
            const Operand& destination = parts.results[i];
            const Object result = AbstractMemory::variable_object(callee.results[i]);
            if (destination.kind == Kind::variable) {
                memory_.copy(result, AbstractMemory::variable_object(destination.index));
            } else {
                assign(destination, memory_.load({.address = address_of(result)}));
            }
        }
    }

    void pass_out(const Operand& destination, const Taint& result) {
        if (destination.kind != Kind::variable) return assign(destination, result);
        memory_.store({.address = scrambled(value(destination))}, result);
    }

    // printf reads through any pointer among its values that it prints with %s.
    void read_strings(const Operand& argument) {
        const Taint list = memory_.load({.address = value(argument)});
        if (list.origins.empty()) return;
        Taint strings = memory_.load({.address = scrambled(list)});
        strings.origins.erase(unknown_object);
        if (!strings.origins.empty()) memory_.load({.address = strings});
    }

    const Module& module_;
    const std::vector<std::size_t>& functions_;
    const std::map<const Instruction*, Slot> slots_;
    AbstractMemory memory_;
    std::map<std::size_t, std::vector<Taint>> registers_;  // by function
    std::set<const Instruction*> steered_;

    const Function* function_ = nullptr;
    std::vector<Taint>* values_ = nullptr;
    bool guard_polled_ = false;
    bool grew_ = false;
};

}  // namespace

bool is_harmless_call(std::string_view name) {
    return name == "vprintf" || name == "__assertfail" || name == "malloc" || name == "free";
}

std::set<const Instruction*> follow_pointers(const Module& module, const std::vector<std::size_t>& functions,
                                             PtxFacts& facts) {
    return PointerFlow(module, functions).run(facts);
}

}  // namespace warptune::ptx
