#include "tuner/ptx/slots.hpp"

#include <algorithm>
#include <numeric>
#include <span>
#include <utility>

namespace warptune::ptx {
namespace {

constexpr std::uint64_t largest_step = 1 << 16;

class SlotFlow {
public:
    explicit SlotFlow(const Function& function) : slots_(function.register_bits.size()) {
        while (std::exchange(changed_, false)) {
            atomics_ = 0;
            for (const Instruction& instruction : function.instructions) step(instruction);
        }
    }

    Slot of(const Operand& operand) const {
        Slot all;
        for_each_leaf(operand, [&](const Operand& leaf) {
            if (leaf.kind == Operand::Kind::reg) all.merge(slots_[leaf.index]);
            if (leaf.kind == Operand::Kind::special && !leaf.name.starts_with("%n")) all.of_thread = true;
        });
        return all;
    }

private:
    static Slot scaled(Slot slot, std::uint64_t factor) {
        if (factor > 0 && factor <= largest_step && slot.step * factor <= largest_step) slot.step *= factor;
        return slot;
    }

    static std::uint64_t literal(const Operand& operand, std::uint64_t otherwise) {
        return operand.kind == Operand::Kind::integer ? operand.bits : otherwise;
    }

    Slot result_of(const Instruction& instruction) {
        const std::span<const Operand> inputs = std::span(instruction.operands).subspan(1);
        if (instruction.opcode == "atom") {
            if (!instruction.has_any({"add", "inc", "dec"}) || is_float_type(instruction.type())) return {};
            return scaled({1, std::uint64_t{1} << atomics_++ % 64, of(inputs[0]).of_thread},
                          instruction.has("add") ? literal(inputs.back(), 1) : 1);
        }
        // One thread often takes a stretch of the list for its whole block.
        if (inputs[0].kind == Operand::Kind::address) {
            Slot loaded = instruction.space() == StateSpace::shared ? shared_ : Slot{};
            loaded.of_thread |= of(inputs[0]).of_thread;
            return loaded;
        }
        if (instruction.is_any({"setp", "set"})) return {};
        Slot result = of(inputs[0]);
        if (instruction.is_any({"mul", "mad"}) && inputs.size() > 1)
            result = scaled(result, literal(inputs[1], 1));
        if (instruction.opcode == "shl" && inputs.size() > 1)
            result = scaled(result, std::uint64_t{1} << literal(inputs[1], 0) % 64);
        for (const Operand& input : inputs.subspan(1)) result.merge(of(input));
        return result;
    }

    void step(const Instruction& instruction) {
        const std::vector<Operand>& operands = instruction.operands;
        if (operands.size() < 2) return;
        if (operands[0].kind == Operand::Kind::address) {
            if (instruction.space() == StateSpace::shared) changed_ |= shared_.merge(of(operands[1]));
            return;
        }
        const Slot result = result_of(instruction);
        for_each_leaf(operands[0], [&](const Operand& leaf) {
            if (leaf.kind == Operand::Kind::reg) changed_ |= slots_[leaf.index].merge(result);
        });
    }

    std::vector<Slot> slots_;  // by register
    Slot shared_;
    unsigned atomics_ = 0;
    bool changed_ = true;
};

}  // namespace

bool Slot::merge(const Slot& other) {
    const Slot before = *this;
    step = std::gcd(step, other.step);
    atomics |= other.atomics;
    for (bool Slot::*flag :
         {&Slot::of_many_counters, &Slot::of_thread, &Slot::stores_of_slot, &Slot::stores_of_thread})
        this->*flag |= other.*flag;
    return *this != before;
}

std::map<const Instruction*, Slot> slot_addresses(const Module& module,
                                                  const std::vector<std::size_t>& functions) {
    std::map<const Instruction*, Slot> found;
    for (const std::size_t index : functions) {
        const Function& function = module.functions[index];
        if (std::ranges::count(function.instructions, "atom", &Instruction::opcode) == 0) continue;
        const SlotFlow flow(function);
        for (const Instruction& instruction : function.instructions)
            for (const Operand& operand : instruction.operands) {
                if (operand.kind != Operand::Kind::address || flow.of(operand).step == 0) continue;
                Slot& slot = found[&instruction] = flow.of(operand);
                if (instruction.opcode != "st") continue;
                const Slot value = flow.of(instruction.operands.back());
                slot.stores_of_slot = value.step != 0;
                slot.stores_of_thread = value.of_thread;
            }
    }
    return found;
}

}  // namespace warptune::ptx
