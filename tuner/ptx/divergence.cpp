#include "tuner/ptx/divergence.hpp"

#include <algorithm>
#include <span>
#include <stdexcept>
#include <utility>

namespace warptune::ptx {
namespace {

const Operand& operand_of(const Instruction& instruction, std::size_t index) {
    if (index >= instruction.operands.size())
        throw std::runtime_error("the PTX has a '" + std::string(instruction.opcode) +
                                 "' with too few operands");
    return instruction.operands[index];
}

constexpr std::size_t nowhere = static_cast<std::size_t>(-1);
constexpr std::uint64_t lane_bits = 31;

using Edges = std::vector<std::vector<std::size_t>>;

// One past the last instruction stands for the end. A trap leads nowhere, since it ends every thread.
Edges successors_in(const Function& function) {
    const std::size_t end = function.instructions.size();
    Edges next(end + 1);
    for (std::size_t at = 0; at < end; at++) {
        const Instruction& instruction = function.instructions[at];
        if (instruction.guard || !instruction.is_any({"bra", "brx", "ret", "exit", "trap"}))
            next[at].push_back(at + 1);
        if (instruction.is_any({"ret", "exit"})) next[at].push_back(end);
        for_each_operand(instruction, [&](const Operand& operand) {
            if (operand.kind == Operand::Kind::label) next[at].push_back(operand.index);
        });
    }
    return next;
}

// Those that can reach the end, in the postorder of a walk back from it.
std::vector<std::size_t> order_from_end(const Edges& next) {
    Edges previous(next.size());
    for (std::size_t at = 0; at < next.size(); at++)
        for (const std::size_t to : next[at]) previous[to].push_back(at);
    std::vector<std::size_t> order, open{next.size() - 1};
    std::vector<bool> seen(next.size());
    while (!open.empty()) {
        std::vector<std::size_t>& left = previous[open.back()];
        if (left.empty()) {
            order.push_back(open.back());
            open.pop_back();
            continue;
        }
        if (!seen[left.back()]) open.push_back(left.back());
        seen[left.back()] = true;
        left.pop_back();
    }
    return order;
}

// Where all ways from each instruction meet again: its immediate post-dominator.
std::vector<std::size_t> meeting_points(const Edges& next) {
    std::vector<std::size_t> order = order_from_end(next);
    std::vector<std::size_t> rank(next.size()), meets(next.size(), nowhere);
    for (std::size_t k = 0; k < order.size(); k++) rank[order[k]] = k;
    meets.back() = order.back();
    order.pop_back();
    std::ranges::reverse(order);
    for (bool changed = true; std::exchange(changed, false);)
        for (const std::size_t at : order) {
            std::size_t common = nowhere;
            for (std::size_t way : next[at]) {
                if (meets[way] == nowhere) continue;
                if (common == nowhere) common = way;
                while (way != common) {
                    std::size_t& behind = rank[way] < rank[common] ? way : common;
                    behind = meets[behind];
                }
            }
            changed = std::exchange(meets[at], common) != common || changed;
        }
    return meets;
}

// What is known of a value.
struct Known {
    Agreement agreement = Agreement::block;
    bool is_multiple = false;  // of 32
    bool is_by_lane = false;   // it is the lane's number, plus a multiple of 32 that the warp agrees on

    bool operator==(const Known&) const = default;
    bool is_warps_multiple() const { return is_multiple && agreement != Agreement::none; }
};

constexpr Known unrelated{Agreement::none};
constexpr Known lane_number{Agreement::none, false, true};

Known sum(const Known& a, const Known& b) {
    if ((a.is_by_lane && b.is_warps_multiple()) || (b.is_by_lane && a.is_warps_multiple()))
        return lane_number;
    return {std::max(a.agreement, b.agreement), a.is_multiple && b.is_multiple};
}

Known product(const Known& a, const Known& b) {
    return {std::max(a.agreement, b.agreement), a.is_multiple || b.is_multiple};
}

// Its result depends on its operands alone.
bool is_arithmetic(const Instruction& instruction) {
    return instruction.is_any({"mov",   "cvt",  "cvta", "add",   "sub",   "mul",  "mad",     "mul24",
                               "mad24", "div",  "rem",  "abs",   "neg",   "min",  "max",     "and",
                               "or",    "xor",  "not",  "shl",   "shr",   "shf",  "bfe",     "bfi",
                               "prmt",  "popc", "clz",  "brev",  "bfind", "setp", "set",     "selp",
                               "fma",   "rcp",  "sqrt", "rsqrt", "lg2",   "ex2",  "copysign"}) &&
           !instruction.has("local");
}

class Divergence {
public:
    Divergence(const Function& kernel, bool whole_warps)
        : kernel_(kernel),
          whole_warps_(whole_warps),
          next_(successors_in(kernel)),
          meets_(meeting_points(next_)),
          values_(kernel.register_bits.size()),
          runs_(kernel.instructions.size(), Agreement::block),
          decides_(runs_) {}

    std::vector<Agreement> solve() {
        do {
            changed_ = false;
            for (std::size_t at = 0; at < runs_.size(); at++) step(at);
        } while (changed_);
        for (std::size_t at = 0; at < runs_.size(); at++) runs_[at] = who_runs(at);
        return runs_;
    }

private:
    Known special(const Operand& operand) const {
        const std::string_view name = operand.name;
        if (name == "%laneid") return lane_number;
        if (name == "%tid" && whole_warps_ && !operand.selector.empty())
            return operand.selector == "x" ? lane_number : Known{Agreement::warp};
        if (name == "%ntid") return {Agreement::block, whole_warps_ && operand.selector == "x"};
        return name == "%ctaid" || name == "%nctaid" ? Known{} : unrelated;
    }

    Known of(const Operand& operand) const {
        if (operand.kind == Operand::Kind::reg) return values_[operand.index].value_or(Known{});
        if (operand.kind == Operand::Kind::special) return special(operand);
        if (operand.kind == Operand::Kind::unknown) return unrelated;
        Known known{Agreement::block, operand.kind == Operand::Kind::integer && !(operand.bits & lane_bits)};
        for (const Operand& part : operand.parts)
            known.agreement = std::max(known.agreement, of(part).agreement);
        return known;
    }

    Agreement who_runs(std::size_t at) const {
        const std::optional<Operand>& guard = kernel_.instructions[at].guard;
        return std::max(runs_[at], guard ? of(*guard).agreement : Agreement::block);
    }

    // Other memory may change between two threads' reads.
    bool reads_fixed_memory(const Instruction& instruction) const {
        if (instruction.opcode != "ld") return false;
        if (instruction.space() != StateSpace::parameter)
            return instruction.space() == StateSpace::constant || instruction.has("nc");
        bool is_result = false;
        for_each_operand(instruction, [&](const Operand& operand) {
            is_result |= operand.kind == Operand::Kind::variable &&
                         std::ranges::count(kernel_.parameters, operand.index) == 0;
        });
        return !is_result;
    }

    // Of the forms in which a kernel asks which warp a thread is in.
    bool drops_lane(const Instruction& instruction) const {
        const std::vector<Operand>& operands = instruction.operands;
        if (operands.size() != 3 || !of(operands[1]).is_by_lane) return false;
        const bool is_literal = operands[2].kind == Operand::Kind::integer;
        if (instruction.opcode == "shr") return is_literal && operands[2].bits >= 5;
        if (instruction.opcode == "setp" && instruction.has_any({"gt", "le"}))
            return is_literal && (operands[2].bits & lane_bits) == lane_bits;
        return of(operands[2]).is_warps_multiple() &&
               (instruction.opcode == "and" || (instruction.opcode == "div" && instruction.has("u32")) ||
                (instruction.opcode == "setp" && instruction.has_any({"lt", "ge"})));
    }

    std::optional<Known> integer_result(const Instruction& instruction) const {
        if (std::ranges::any_of(instruction.modifiers, is_float_type) ||
            instruction.has_any({"sat", "hi", "pred"}) ||
            instruction.operands[0].kind == Operand::Kind::vector)
            return std::nullopt;
        const auto input = [&](std::size_t k) { return of(operand_of(instruction, k)); };
        if (drops_lane(instruction)) return Known{Agreement::warp};
        if (instruction.is_any({"mov", "cvt"}) && instruction.operands.size() == 2) return input(1);
        if (instruction.is_any({"add", "or"})) return sum(input(1), input(2));
        if (instruction.opcode == "mul") return product(input(1), input(2));
        if (instruction.opcode == "mad") return sum(product(input(1), input(2)), input(3));
        if (instruction.opcode == "shl" && operand_of(instruction, 2).kind == Operand::Kind::integer)
            return Known{input(1).agreement, instruction.operands[2].bits >= 5};
        return std::nullopt;
    }

    Known result_of(const Instruction& instruction) const {
        if (instruction.is_any({"bar", "barrier"}) && instruction.has("red")) return {};
        if (!is_arithmetic(instruction) && !reads_fixed_memory(instruction)) return unrelated;
        if (const std::optional<Known> known = integer_result(instruction)) return *known;
        Known known;
        for (const Operand& input : std::span(instruction.operands).subspan(1))
            known.agreement = std::max(known.agreement, of(input).agreement);
        return known;
    }

    void assign(std::size_t reg, const Known& value) {
        const Known old = values_[reg].value_or(value);
        const Known both{std::max(old.agreement, value.agreement), old.is_multiple && value.is_multiple,
                         old.is_by_lane && value.is_by_lane};
        changed_ = std::exchange(values_[reg], both) != both || changed_;
    }

    // Marks what lies between a branch and the point where its ways meet.
    void split(std::size_t branch, Agreement agreement) {
        if (agreement <= decides_[branch]) return;
        decides_[branch] = agreement;
        changed_ = true;
        std::vector<bool> seen(runs_.size());
        for (std::vector<std::size_t> open = next_[branch]; !open.empty();) {
            const std::size_t at = open.back();
            open.pop_back();
            if (at == meets_[branch] || at == runs_.size() || seen[at]) continue;
            seen[at] = true;
            runs_[at] = std::max(runs_[at], agreement);
            open.insert(open.end(), next_[at].begin(), next_[at].end());
        }
    }

    void step(std::size_t at) {
        const Instruction& instruction = kernel_.instructions[at];
        const Agreement runs = who_runs(at);
        if (next_[at].size() > 1)
            return split(at, instruction.opcode == "brx"
                                 ? std::max(runs, of(operand_of(instruction, 0)).agreement)
                                 : runs);
        if (instruction.operands.empty() || instruction.operands[0].kind == Operand::Kind::address) return;
        Known result = runs == Agreement::none ? unrelated : result_of(instruction);
        result.agreement = std::max(result.agreement, runs);
        for_each_leaf(instruction.operands[0], [&](const Operand& leaf) {
            if (leaf.kind == Operand::Kind::reg) assign(leaf.index, result);
        });
    }

    const Function& kernel_;
    bool whole_warps_;
    Edges next_;
    std::vector<std::size_t> meets_;
    std::vector<std::optional<Known>> values_;  // by register, over all of its assignments
    std::vector<Agreement> runs_;               // without the instruction's own guard
    std::vector<Agreement> decides_;            // of a branch
    bool changed_ = false;
};

}  // namespace

std::vector<Agreement> who_runs_together(const Function& kernel, bool whole_warps) {
    return Divergence(kernel, whole_warps).solve();
}

}  // namespace warptune::ptx
