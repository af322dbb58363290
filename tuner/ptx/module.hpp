// A PTX module as plain data, with every name resolved. Its string_views point into the parsed text.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string_view>
#include <vector>

namespace warptune::ptx {

enum class StateSpace { generic, global, constant, shared, local, parameter };

// These take a modifier without its dot: "shared::cta", "f16x2".
std::optional<StateSpace> state_space(std::string_view modifier);
std::size_t type_bits(std::string_view modifier);  // 0 if it names no type; 1 for "pred"
bool is_float_type(std::string_view modifier);

struct Operand {
    enum class Kind {
        reg,       // `index` into Function::register_bits
        special,   // `name` is "%tid" and `selector` "x"
        variable,  // `index` into Module::variables
        function,  // `index` into Module::functions
        label,     // `index` into Function::instructions, or one past its end
        unknown,   // a name that is declared nowhere in the text
        sink,      // _
        integer,
        f32,
        f64,
        vector,   // {a, b}
        pair,     // a|b
        address,  // [a] or [texture, {x}]
        list,     // (a, b), or the labels of a .branchtargets
    };

    Kind kind = Kind::sink;
    bool negated = false;
    std::string_view name;
    std::string_view selector;  // what follows a dot in the name
    std::size_t index = 0;
    std::uint64_t bits = 0;  // of a literal; or the offset added to a name, in two's complement
    std::vector<Operand> parts;
};

struct Instruction {
    std::string_view text;                    // for messages
    std::string_view opcode;                  // "ld"
    std::vector<std::string_view> modifiers;  // "global", "nc", "f32"
    std::optional<Operand> guard;
    std::vector<Operand> operands;

    bool has(std::string_view modifier) const;
    bool has_any(std::initializer_list<std::string_view> wanted) const;
    bool is_any(std::initializer_list<std::string_view> opcodes) const;
    StateSpace space(std::size_t nth = 0) const;       // generic if it names none
    std::string_view type(std::size_t nth = 0) const;  // empty if it names none
};

// An address in an initialiser: `size_bytes` of it, from its `first_byte` on, lie at `offset_bytes`.
struct Relocation {
    std::size_t offset_bytes = 0;
    std::size_t size_bytes = 0;
    std::size_t first_byte = 0;
    bool generic = false;
    Operand target;
};

struct Variable {
    std::string_view name;
    StateSpace space = StateSpace::global;
    std::size_t size_bytes = 0;  // 0 for an array of no stated size, such as dynamic shared memory
    std::size_t alignment_bytes = 1;
    std::vector<std::uint8_t> initial;  // its first bytes; the rest are zero
    std::vector<Relocation> relocations;
};

struct Function {
    std::string_view name;
    bool is_entry = false;
    bool has_body = false;
    bool uses_clusters = false;
    // These three index Module::variables.
    std::vector<std::size_t> parameters;
    std::vector<std::size_t> results;
    std::vector<std::size_t> locals;  // all that its body declares, call arguments too

    std::size_t max_threads = 0;  // 0 if it has no .maxntid
    std::optional<std::array<std::size_t, 3>> required_block;
    std::vector<std::size_t> register_bits;
    std::vector<std::string_view> labels;
    std::vector<Instruction> instructions;
};

struct Module {
    std::string_view target;          // "sm_90"
    std::vector<Variable> variables;  // of every scope
    std::vector<Function> functions;
};

// These throw std::runtime_error, citing the line, for text that is not PTX.
Module parse_module(std::string_view text);

// One kernel alone, found without reading the others; what it names outside itself is Kind::unknown.
struct Entry {
    Module module;
    std::string_view text;
};
Entry parse_entry(std::string_view text, std::string_view symbol, bool with_body);

struct Call {
    std::vector<Operand> results;
    Operand callee;
    std::vector<Operand> arguments;
};
Call call_parts(const Instruction& call);

// Visits every operand that holds no others.
template <typename OperandType, typename Visit>
void for_each_leaf(OperandType& operand, const Visit& visit) {
    if (operand.kind < Operand::Kind::vector) visit(operand);
    for (auto& part : operand.parts) for_each_leaf(part, visit);
}

template <typename Visit>
void for_each_operand(const Instruction& instruction, const Visit& visit) {
    if (instruction.guard) visit(*instruction.guard);
    for (const Operand& operand : instruction.operands) for_each_leaf(operand, visit);
}

// The functions that running `entry` may run, itself first. A call through a pointer may run any.
std::vector<std::size_t> reachable_functions(const Module& module, std::size_t entry);

// For each instruction, whether it may lie in a loop.
std::vector<bool> within_loops(const Function& function);

}  // namespace warptune::ptx
