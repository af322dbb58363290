#include "tuner/device/stochastic.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <set>

#include "kernel_templates/embedded.hpp"
#include "tuner/ptx/patch.hpp"

namespace warptune {

std::span<const EmbeddedFile> stochastic_files();

namespace {

using ptx::Instruction;
using ptx::Operand;

// Each costs twenty instructions to assemble. Leaving some out only makes the error seem smaller.
constexpr std::size_t most_changed_instructions = 256;
// The maths library adds constants from this size on in order to round to a whole number.
constexpr double least_rounding_constant = 1 << 20;

auto stochastic_code(std::string_view file) {
    return fmt::runtime(find_embedded(stochastic_files(), file).value());
}

bool is_rounding_constant(const Operand& operand) {
    const double value = operand.kind == Operand::Kind::f32
                             ? std::bit_cast<float>(static_cast<std::uint32_t>(operand.bits))
                         : operand.kind == Operand::Kind::f64 ? std::bit_cast<double>(operand.bits)
                                                              : 0;
    return std::fabs(value) >= least_rounding_constant;
}

bool is_register_or_float(const Operand& operand) {
    return operand.kind == Operand::Kind::reg
               ? operand.selector.empty()
               : operand.kind == Operand::Kind::f32 || operand.kind == Operand::Kind::f64;
}

std::string operand_text(const Operand& operand) {
    if (operand.kind == Operand::Kind::f32) return fmt::format("0f{:08X}", operand.bits);
    if (operand.kind == Operand::Kind::f64) return fmt::format("0d{:016X}", operand.bits);
    return std::string(operand.name);
}

std::string guard_text(const Instruction& instruction) {
    const std::optional<Operand>& guard = instruction.guard;
    return guard ? fmt::format("@{}{} ", guard->negated ? "!" : "", guard->name) : "";
}

std::string signed_one(std::string_view type, bool negative) {
    return type == "f32" ? fmt::format("0f{}F800000", negative ? 'B' : '3')
                         : fmt::format("0d{}FF0000000000000", negative ? 'B' : '3');
}

// Leaves a * b + c in %wt_TYPE_sum, and c in %wt_TYPE_c.
std::string sum_code(std::string_view type, const std::string& a, const std::string& b,
                     const std::string& c) {
    const bool is_single = type == "f32";
    return fmt::format("mov.{0} %wt_{0}_a, {1};\nmov.{0} %wt_{0}_b, {2};\nmov.{0} %wt_{0}_c, {3};\n", type, a,
                       b, c) +
           fmt::format(
               stochastic_code("stochastic_sum.ptx"), fmt::arg("t", type),
               fmt::arg("low_bits", is_single
                                        ? "mov.b32 %wt_bits, %wt_f32_low;"
                                        : "mov.b64 %wt_wide, %wt_f64_low;\ncvt.u32.u64 %wt_bits, %wt_wide;"),
               fmt::arg("per_state", is_single ? "0f2F800000" : "0d3DF0000000000000"));
}

std::string result_code(const Instruction& instruction, std::string_view from) {
    return fmt::format("{0}mov.{1} {2}, %wt_{1}_{3};\n", guard_text(instruction), instruction.type(),
                       instruction.operands.front().name, from);
}

// The atomic itself rounds to nearest, and a second one adds what rounding at random would have changed.
std::string atomic_code(const Instruction& instruction) {
    const std::string_view type = instruction.type(), text = instruction.text;
    const std::string_view address = text.substr(text.find('['), text.find(']') + 1 - text.find('['));
    const std::string term = operand_text(instruction.operands.back());
    const std::string atom = fmt::format("atom.{}", fmt::join(instruction.modifiers, "."));
    const std::string guard = guard_text(instruction);
    // Threads add equal terms to equal sums, and must not all round them alike.
    std::string code = "mov.u32 %wt_bits, %clock;\nmad.lo.u32 %wt_state, %wt_bits, 0x9E3779B1, %wt_state;\n";
    code += fmt::format("{}{} %wt_{}_z, {}, {};\n", guard, atom, type, address, term);
    code += sum_code(type, term, signed_one(type, false), fmt::format("%wt_{}_z", type));
    code += fmt::format(
        "add.rn.{0} %wt_{0}_x, %wt_{0}_c, {1};\nsub.rn.{0} %wt_{0}_x, %wt_{0}_sum, %wt_{0}_x;\n"
        "setp.ne.{0} %wt_p, %wt_{0}_x, {2};\n",
        type, term, type == "f32" ? "0f00000000" : "0d0000000000000000");
    if (const std::optional<Operand>& condition = instruction.guard)
        code += fmt::format("@{}{} setp.ne.u32 %wt_p, %wt_bits, %wt_bits;\n", condition->negated ? "" : "!",
                            condition->name);
    code += fmt::format("@%wt_p {0} %wt_{1}_z, {2}, %wt_{1}_x;\n", atom, type, address);
    return instruction.operands.front().kind == Operand::Kind::reg ? code + result_code(instruction, "c")
                                                                   : code;
}

// What stands in for the instruction. Empty if it stays. `rounders` are registers with a rounding constant.
std::string stochastic_form(const Instruction& instruction, const std::set<std::size_t>& rounders) {
    const std::string_view type = instruction.type();
    const std::vector<Operand>& operands = instruction.operands;
    if ((type != "f32" && type != "f64") || instruction.has_any({"rz", "rm", "rp", "sat", "L2::cache_hint"}))
        return "";
    if (instruction.is_any({"atom", "red"}))
        return instruction.has("add") && is_register_or_float(operands.back()) ? atomic_code(instruction)
                                                                               : "";
    if (!std::ranges::all_of(operands, is_register_or_float)) return "";
    const auto source = [&](std::size_t k) { return operand_text(operands.at(k)); };
    if (instruction.opcode == "cvt" && type == "f64" && instruction.type(1) == "f32")
        return fmt::format("mov.f32 %wt_f32_a, {};\n", source(1)) +
               fmt::format(stochastic_code("stochastic_widening.ptx")) + result_code(instruction, "sum");
    const auto rounds = [&](const Operand& operand) {
        return is_rounding_constant(operand) ||
               (operand.kind == Operand::Kind::reg && rounders.contains(operand.index));
    };
    if (instruction.is_any({"add", "sub"}) && !rounds(operands.at(1)) && !rounds(operands.at(2)))
        return sum_code(type, source(2), signed_one(type, instruction.opcode == "sub"), source(1)) +
               result_code(instruction, "sum");
    if (instruction.is_any({"fma", "mad"}) && !rounds(operands.at(3)))
        return sum_code(type, source(1), source(2), source(3)) + result_code(instruction, "sum");
    return "";
}

struct Change {
    const Instruction* instruction;
    std::string code;
    bool repeats;  // it is in a loop, or an atomic
};

void find_changes(const ptx::Function& function, std::vector<Change>& changes) {
    const std::vector<Instruction>& code = function.instructions;
    std::set<std::size_t> rounders;
    std::vector<bool> repeats(code.size());
    for (std::size_t at = 0; at < code.size(); at++) {
        const std::vector<Operand>& operands = code[at].operands;
        if (code[at].opcode == "mov" && is_rounding_constant(operands.back()))
            rounders.insert(operands.front().index);
        if (code[at].is_any({"atom", "red"})) repeats[at] = true;
        if (code[at].opcode == "bra")
            for (std::size_t inside = operands.front().index; inside < at; inside++) repeats[inside] = true;
    }
    for (std::size_t at = 0; at < code.size(); at++)
        if (std::string form = stochastic_form(code[at], rounders); !form.empty())
            changes.push_back({&code[at], std::move(form), repeats[at]});
}

}  // namespace

std::string with_stochastic_rounding(std::string_view ptx, std::string_view symbol, unsigned block_threads) {
    ptx::Patch patch(ptx, symbol);
    patch.declare(fmt::format(".global .align 4 .b8 {}[{}]", stochastic_plan_symbol, sizeof(StochasticPlan)));
    std::vector<Change> changes;
    for (const ptx::Function* function : patch.functions()) {
        patch.open(
            *function,
            fmt::format(stochastic_code("stochastic_prologue.ptx"), fmt::arg("plan", stochastic_plan_symbol)),
            block_threads);
        find_changes(*function, changes);
    }
    std::ranges::stable_sort(changes, std::greater(), &Change::repeats);
    for (const Change& change :
         std::span(changes).first(std::min(changes.size(), most_changed_instructions))) {
        patch.before(*change.instruction) += change.code;
        patch.remove(*change.instruction);
    }
    return patch.text();
}

}  // namespace warptune
