#include "tuner/ptx/facts.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <stdexcept>

#include "tuner/ptx/module.hpp"
#include "tuner/ptx/pointer_flow.hpp"

namespace warptune {
namespace {

using ptx::Function;
using ptx::Instruction;
using ptx::Module;
using ptx::Operand;

using Way = Cooperation::Kind;

void add_reason(PtxFacts& facts, Way way, std::string_view callee = "") {
    Cooperation reason{way, std::string(callee)};
    if (std::ranges::count(facts.cooperation, reason) == 0) facts.cooperation.push_back(std::move(reason));
}

std::optional<Way> cooperation_in(const Instruction& instruction) {
    if (instruction.is_any({"mapa", "getctarank", "clusterlaunchcontrol"})) return Way::clusters;
    if (instruction.is_any({"bar", "barrier", "mbarrier"})) return Way::barrier;
    if (instruction.is_any({"shfl", "vote", "match", "redux", "activemask", "elect"}))
        return Way::warp_exchange;
    if (instruction.is_any({"membar", "fence"})) return Way::fence;
    if (instruction.is_any({"mma", "wmma", "wgmma", "ldmatrix", "stmatrix", "movmatrix", "tcgen05"}))
        return Way::matrices;
    if (instruction.opcode == "cp") return Way::async_copy;
    if (instruction.opcode == "griddepcontrol") return Way::other_kernel;
    if (instruction.has("aligned")) return Way::whole_warp;
    const bool shared = instruction.space() == ptx::StateSpace::shared && instruction.opcode != "isspacep";
    return shared ? std::optional(Way::shared_memory) : std::nullopt;
}

void note_special_register(const Operand& operand, PtxFacts& facts) {
    const std::string name(operand.name.substr(1));
    if (name.find("cluster") != std::string::npos) add_reason(facts, Way::clusters);
    if (!operand.selector.empty()) {
        facts.special_registers.insert(fmt::format("{}.{}", name, operand.selector));
    } else if (name.ends_with("tid") || name.ends_with("ctaid")) {
        facts.special_registers.insert({name + ".x", name + ".y", name + ".z"});
    } else {
        facts.special_registers.insert(name);
    }
}

void note_call(const Module& module, const Operand& callee, PtxFacts& facts) {
    if (callee.kind != Operand::Kind::function) {
        facts.recursive = true;
    } else if (!module.functions[callee.index].has_body) {
        facts.calls.emplace(callee.name);
        if (!ptx::is_harmless_call(callee.name)) add_reason(facts, Way::unknown_call, callee.name);
    }
}

bool uses_atomic_results(const Function& function) {
    std::vector<int> mentions(function.register_bits.size());
    for (const Instruction& instruction : function.instructions)
        for_each_operand(instruction, [&](const Operand& operand) {
            if (operand.kind == Operand::Kind::reg) mentions[operand.index]++;
        });
    bool used = false;
    for (const Instruction& instruction : function.instructions) {
        if (instruction.opcode != "atom" || instruction.operands.empty()) continue;
        for_each_leaf(instruction.operands[0], [&](const Operand& result) {
            used |= result.kind == Operand::Kind::reg && mentions[result.index] > 1;
        });
    }
    return used;
}

void survey(const Module& module, const Function& function, PtxFacts& facts) {
    if (function.uses_clusters) add_reason(facts, Way::clusters);
    facts.uses_atomic_results |= uses_atomic_results(function);
    for (const Instruction& instruction : function.instructions) {
        if (const auto way = cooperation_in(instruction)) add_reason(facts, *way);
        if (instruction.opcode == "call") note_call(module, call_parts(instruction).callee, facts);
        facts.global_loads += instruction.opcode == "ld" && instruction.space() == ptx::StateSpace::global;
        if (instruction.is_any({"atom", "red"})) {
            const bool is_float = ptx::is_float_type(instruction.type());
            facts.float_atomics |= is_float;
            facts.sums_in_shared |=
                instruction.space() == ptx::StateSpace::shared && (is_float || instruction.has("cas"));
        }
        for_each_operand(instruction, [&](const Operand& operand) {
            if (operand.kind == Operand::Kind::special) note_special_register(operand, facts);
            if (operand.kind == Operand::Kind::variable &&
                module.variables[operand.index].space == ptx::StateSpace::shared)
                add_reason(facts, Way::shared_memory);
        });
    }
}

// Takes away functions that call none of those left: whatever remains then lies on or above a cycle.
bool has_recursion(const Module& module, const std::vector<std::size_t>& functions) {
    std::map<std::size_t, std::set<std::size_t>> callees;
    for (const std::size_t function : functions)
        for (const Instruction& instruction : module.functions[function].instructions) {
            if (instruction.opcode != "call") continue;
            const Operand callee = call_parts(instruction).callee;
            if (callee.kind == Operand::Kind::function) callees[function].insert(callee.index);
        }
    const auto is_leaf = [&](const auto& caller) {
        return std::ranges::none_of(caller.second,
                                    [&](std::size_t callee) { return callees.contains(callee); });
    };
    while (std::erase_if(callees, is_leaf) != 0) continue;
    return !callees.empty();
}

// Any branch in a loop counts, not just its exit: one arm may set the flag that ends the loop.
bool spin_waits(const Module& module, const std::vector<std::size_t>& functions,
                const std::set<const Instruction*>& steered, bool recursive) {
    bool calls_repeat = recursive;
    bool callee_steered = false;
    for (const std::size_t index : functions) {
        const Function& function = module.functions[index];
        const std::vector<bool> looping = within_loops(function);
        for (std::size_t i = 0; i < looping.size(); i++) {
            const Instruction& instruction = function.instructions[i];
            const bool is_steered = steered.contains(&instruction);
            if (is_steered && looping[i]) return true;
            calls_repeat |= looping[i] && instruction.opcode == "call";
            callee_steered |= is_steered && !function.is_entry;
        }
    }
    return calls_repeat && callee_steered;
}

std::vector<std::size_t> functions_of(const Module& module, std::string_view symbol) {
    const auto entry = std::ranges::find(module.functions, symbol, &Function::name);
    if (entry == module.functions.end() || !entry->is_entry || !entry->has_body)
        throw std::runtime_error(fmt::format("the PTX has no kernel named '{}'", symbol));
    return reachable_functions(module, entry - module.functions.begin());
}

PtxFacts analyse_entry(const Module& module, std::string_view symbol) {
    const std::vector<std::size_t> functions = functions_of(module, symbol);
    PtxFacts facts;
    survey_roundings(module, functions, facts.conduct);
    for (const std::size_t function : functions) survey(module, module.functions[function], facts);
    facts.recursive |= has_recursion(module, functions);
    const std::set<const Instruction*> steered = follow_pointers(module, functions, facts);
    if (spin_waits(module, functions, steered, facts.recursive)) add_reason(facts, Way::spin_wait);
    return facts;
}

}  // namespace

PtxFacts analyse_ptx(std::string_view ptx, std::string_view symbol) {
    const Module module = ptx::parse_module(ptx);
    PtxFacts facts = analyse_entry(module, symbol);
    facts.blocks = survey_blocks(module, functions_of(module, symbol));
    facts.ptx = ptx;
    return facts;
}

std::vector<Conduct> conduct_of(std::string_view ptx, const std::vector<std::string>& symbols) {
    const Module module = ptx::parse_module(ptx);
    std::vector<Conduct> all;
    all.reserve(symbols.size());
    for (const std::string& symbol : symbols) all.push_back(analyse_entry(module, symbol).conduct);
    return all;
}

MemoryUse pointer_use(const PtxFacts& facts, std::size_t parameter, std::size_t offset_bytes) {
    constexpr MemoryUse anything{true, true, true};
    if (parameter >= facts.parameters.size()) return anything;
    const auto& pointers = facts.parameters[parameter].pointers;
    const auto found = pointers.find(offset_bytes);
    return found == pointers.end() ? anything : found->second;
}

bool has_initialiser(std::string_view ptx, std::string_view symbol) {
    const std::size_t declared = ptx.find(symbol);
    return ptx.find('=', declared) < ptx.find(';', declared);
}

std::vector<std::size_t> ptx_parameter_sizes(std::string_view ptx, std::string_view symbol) {
    std::vector<std::size_t> sizes;
    for (const ptx::Variable& parameter : ptx::parse_entry(ptx, symbol, false).module.variables)
        sizes.push_back(parameter.size_bytes);
    return sizes;
}

}  // namespace warptune
