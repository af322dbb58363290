#include "tuner/ptx/conduct.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <span>

namespace warptune {
namespace {

using ptx::Instruction;
using ptx::Operand;

// What a register may hold. A compiler shares a product between a thread's items, or lifts it out of a loop,
// by what its factors depend on, and then no longer fuses it.
enum Trait : unsigned {
    of_memory = 1,
    of_position = 2,
    sources = of_memory | of_position,
    is_product = 4,          // with no rounding mode, so that a compiler is free to fuse it
    has_literal_factor = 8,  // the assembler then fuses it more readily, at each of its uses
};

constexpr std::string_view unfused_sum = "add with a product";

bool has_float_type(const Instruction& instruction) {
    return std::ranges::any_of(instruction.modifiers, ptx::is_float_type);
}

bool may_fuse(const Instruction& instruction) {
    return has_float_type(instruction) && !instruction.has_any({"rn", "rz", "rm", "rp"});
}

bool is_float_literal(const Operand& operand) {
    return operand.kind == Operand::Kind::f32 || operand.kind == Operand::Kind::f64;
}

class TraitFlow {
public:
    explicit TraitFlow(const ptx::Function& function) : traits_(function.register_bits.size()) {
        for (bool grew = true; std::exchange(grew, false);)
            for (const Instruction& instruction : function.instructions) grew = step(instruction) || grew;
    }

    unsigned of(const Operand& operand) const {
        unsigned all = 0;
        ptx::for_each_leaf(operand, [&](const Operand& leaf) {
            if (leaf.kind == Operand::Kind::reg) all |= traits_[leaf.index];
            if (leaf.kind == Operand::Kind::special && !leaf.name.starts_with("%n")) all |= of_position;
        });
        return all;
    }

private:
    bool step(const Instruction& instruction) {
        const std::vector<Operand>& operands = instruction.operands;
        if (operands.size() < 2 || operands[0].kind == Operand::Kind::address) return false;
        unsigned result = 0;
        for (const Operand& input : std::span(operands).subspan(1)) result |= of(input);
        if (!instruction.is_any({"mov", "neg"})) result &= sources;
        if (instruction.opcode == "mul" && may_fuse(instruction))
            result |= std::ranges::any_of(operands, is_float_literal) ? is_product | has_literal_factor
                                                                      : unsigned{is_product};
        if (operands[1].kind == Operand::Kind::address)
            result = instruction.space() == ptx::StateSpace::parameter ? 0U : of_memory;
        bool grew = false;
        ptx::for_each_leaf(operands[0], [&](const Operand& leaf) {
            if (leaf.kind != Operand::Kind::reg) return;
            grew = grew || (result & ~traits_[leaf.index]) != 0;
            traits_[leaf.index] |= result;
        });
        return grew;
    }

    std::vector<unsigned> traits_;
};

std::string kind_of(const Instruction& instruction, const TraitFlow& flow) {
    std::string kind(instruction.opcode == "sub" ? "add" : instruction.opcode);
    const bool is_sum = kind == "add";
    if ((is_sum && may_fuse(instruction)) || kind == "fma") {
        const auto addends = std::span(instruction.operands).last(is_sum ? 2 : 1);
        for (const Operand& addend : addends) {
            const unsigned traits = flow.of(addend);
            if (!(traits & is_product)) continue;
            kind += traits & of_memory     ? " with a product of data"
                    : traits & of_position ? " with a product of indices"
                                           : " with a product of scalars";
            if (is_sum && (traits & has_literal_factor)) kind += " and a constant";
        }
    }
    return fmt::format("{} ({})", kind, instruction.type());
}

}  // namespace

void survey_roundings(const ptx::Module& module, const std::vector<std::size_t>& functions,
                      Conduct& conduct) {
    for (const std::size_t index : functions) {
        const ptx::Function& function = module.functions[index];
        const TraitFlow flow(function);
        for (const Instruction& instruction : function.instructions) {
            if (!has_float_type(instruction)) continue;
            if (instruction.is_any({"add", "sub", "mul", "fma", "mad", "div", "rcp"}) &&
                instruction.operands.size() > 1)
                ++conduct.roundings[kind_of(instruction, flow)];
            conduct.decides_by_floats |=
                instruction.is_any({"setp", "set"}) ||
                (instruction.opcode == "cvt" && !ptx::is_float_type(instruction.type()));
        }
    }
}

std::optional<std::string> rounding_change(const Conduct& base, const Conduct& variant) {
    for (const auto& [kind, count] : variant.roundings)
        if (!base.roundings.contains(kind))
            return fmt::format("its code has \"{}\", and the original's has not", kind);
    // Whether these are fused is left to the assembler, which may decide anew for each copy.
    const auto is_open = [](const auto& rounding) { return rounding.first.starts_with(unfused_sum); };
    if (std::ranges::any_of(base.roundings, is_open) && variant.roundings != base.roundings)
        return "the original leaves it to the assembler whether a product is fused with a sum, and this is "
               "other code";
    return std::nullopt;
}

}  // namespace warptune
