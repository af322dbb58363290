#include "tuner/ptx/block_facts.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <span>
#include <utility>

#include "tuner/ptx/divergence.hpp"

namespace warptune {
namespace {

using ptx::Instruction;
using ptx::Operand;

bool is_block_barrier(const Instruction& instruction) {
    return instruction.is_any({"bar", "barrier"}) && !instruction.has("warp");
}

bool waits_for_warp(const Instruction& instruction) {
    return !is_block_barrier(instruction) &&
           (instruction.is_any({"shfl", "vote"}) || instruction.has_any({"sync", "aligned"}));
}

// Such an instruction leaves state behind, or counts threads for itself.
bool cannot_repeat(const Instruction& instruction) {
    if (is_block_barrier(instruction))
        return instruction.has("arrive") || instruction.operands.size() != (instruction.has("red") ? 3U : 1U);
    return instruction.is_any({"exit", "mbarrier", "cp", "wgmma", "tcgen05", "setmaxnreg"});
}

// The lanes that a shuffle waits for, and the threads that a barrier does, include no thread that has ended.
std::string why_out_of_step(const ptx::Function& kernel, bool whole_warps) {
    const std::vector<ptx::Agreement> runs = ptx::who_runs_together(kernel, whole_warps);
    for (std::size_t at = 0; at < runs.size(); at++) {
        if (is_block_barrier(kernel.instructions[at]) && runs[at] != ptx::Agreement::block)
            return "may not all reach a barrier";
        if (waits_for_warp(kernel.instructions[at]) && runs[at] == ptx::Agreement::none)
            return "may not all reach an exchange within their warp";
    }
    return "";
}

// What a register's value is worked out from.
struct Origin {
    bool by_lane = false;
    const ptx::Variable* table = nullptr;
};

class TableFinder {
public:
    TableFinder(const ptx::Module& module, const ptx::Function& function)
        : module_(module), function_(function), origins_(function.register_bits.size()) {}

    void find(BlockFacts& facts) {
        for (bool grew = true; std::exchange(grew, false);)
            for (const Instruction& instruction : function_.instructions) grew = step(instruction) || grew;
        for (const Instruction& instruction : function_.instructions) {
            if (instruction.opcode != "ld" || instruction.space() != ptx::StateSpace::constant) continue;
            const Origin address = of_inputs(instruction);
            if (address.by_lane && address.table)
                facts.scattered_tables.emplace(address.table->name, address.table->size_bytes);
        }
    }

private:
    Origin of_inputs(const Instruction& instruction) const {
        Origin all;
        for (const Operand& input : std::span(instruction.operands).subspan(1))
            ptx::for_each_leaf(input, [&](const Operand& leaf) {
                all.by_lane |= leaf.name == "%tid" || leaf.name == "%laneid";
                if (leaf.kind == Operand::Kind::variable &&
                    module_.variables[leaf.index].space == ptx::StateSpace::constant)
                    all.table = &module_.variables[leaf.index];
                if (leaf.kind != Operand::Kind::reg) return;
                all.by_lane |= origins_[leaf.index].by_lane;
                if (!all.table) all.table = origins_[leaf.index].table;
            });
        return all;
    }

    bool step(const Instruction& instruction) {
        if (instruction.operands.size() < 2 || instruction.operands[0].kind == Operand::Kind::address)
            return false;
        Origin result = of_inputs(instruction);
        if (instruction.opcode == "ld") {
            result.table = nullptr;
            result.by_lane |= !function_.is_entry || instruction.space() == ptx::StateSpace::local;
        }
        bool grew = false;
        ptx::for_each_leaf(instruction.operands[0], [&](const Operand& leaf) {
            if (leaf.kind != Operand::Kind::reg) return;
            Origin& origin = origins_[leaf.index];
            grew = grew || (result.by_lane && !origin.by_lane) || (result.table && !origin.table);
            origin = {origin.by_lane || result.by_lane, origin.table ? origin.table : result.table};
        });
        return grew;
    }

    const ptx::Module& module_;
    const ptx::Function& function_;
    std::vector<Origin> origins_;
};

void survey(const ptx::Module& module, const ptx::Function& function, BlockFacts& facts) {
    const std::vector<bool> looping = within_loops(function);
    for (std::size_t at = 0; at < looping.size(); at++) {
        const Instruction& instruction = function.instructions[at];
        facts.has_barriers |= is_block_barrier(instruction);
        facts.has_warp_exchanges |= waits_for_warp(instruction) || instruction.opcode == "activemask";
        facts.fences_in_loop |=
            instruction.is_any({"membar", "fence"}) && (looping[at] || !function.is_entry);
        if (cannot_repeat(instruction))
            facts.why_out_of_step = fmt::format("run `{}`", instruction.opcode);
        else if (!function.is_entry && (is_block_barrier(instruction) || waits_for_warp(instruction)))
            facts.why_out_of_step = "meet in a function that is not inlined";
        for_each_operand(instruction, [&](const Operand& operand) {
            if (operand.kind != Operand::Kind::variable) return;
            const ptx::Variable& variable = module.variables[operand.index];
            if (variable.space != ptx::StateSpace::shared) return;
            facts.shared_bytes.emplace(variable.name, variable.size_bytes);
            facts.shared_align_bytes = std::max(facts.shared_align_bytes, variable.alignment_bytes);
        });
    }
    TableFinder(module, function).find(facts);
}

}  // namespace

BlockFacts survey_blocks(const ptx::Module& module, const std::vector<std::size_t>& functions) {
    BlockFacts facts;
    for (const std::size_t function : functions) survey(module, module.functions[function], facts);
    facts.why_out_of_step_in_whole_warps = facts.why_out_of_step;
    if (!facts.why_out_of_step.empty() || !(facts.has_barriers || facts.has_warp_exchanges)) return facts;
    const ptx::Function& kernel = module.functions[functions.front()];
    facts.why_out_of_step = why_out_of_step(kernel, false);
    if (!facts.why_out_of_step.empty()) facts.why_out_of_step_in_whole_warps = why_out_of_step(kernel, true);
    return facts;
}

std::size_t static_shared_bytes(const BlockFacts& facts) {
    std::size_t total_bytes = 0;
    for (const auto& [name, size_bytes] : facts.shared_bytes) total_bytes += size_bytes;
    return total_bytes;
}

}  // namespace warptune
