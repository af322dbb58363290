#include "tuner/explain/instrument.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <set>

#include "kernel_templates/embedded.hpp"
#include "tuner/device/probe.hpp"
#include "tuner/explain/source_lines.hpp"
#include "tuner/ptx/patch.hpp"

namespace warptune {

std::span<const EmbeddedFile> probe_code_files();

namespace {

using ptx::Instruction;
using ptx::Operand;
using ptx::StateSpace;

// A callee appends to the same log, so the place is read back after a call, and on entering one.
constexpr std::string_view resume_code = "\n@%wt_sampled ld.global.u64 %wt_next, [%wt_region];\n";
constexpr std::string_view begin_code = "@%wt_sampled st.global.u64 [%wt_region], %wt_next;\n";

auto probe_code(std::string_view file) {
    return fmt::runtime(find_embedded(probe_code_files(), file).value());
}

struct Access {
    AccessKind kind;
    StateSpace space;
    const Operand& address;
    int size_bytes;
};

std::optional<Access> access_of(const Instruction& instruction) {
    const std::vector<Operand>& operands = instruction.operands;
    if (instruction.opcode == "cp" && instruction.has_any({"ca", "cg"}))
        return Access{AccessKind::load, StateSpace::global, operands.at(1).parts.at(0),
                      static_cast<int>(operands.at(2).bits)};
    const auto address = std::ranges::find(operands, Operand::Kind::address, &Operand::kind);
    if (!instruction.is_any({"ld", "ldu", "st", "atom", "red"}) || address == operands.end() ||
        instruction.has_any({"async", "bulk"}))
        return std::nullopt;
    const int elements = instruction.has("v8")   ? 8
                         : instruction.has("v4") ? 4
                         : instruction.has("v2") ? 2
                                                 : 1;
    return Access{instruction.is_any({"ld", "ldu"}) ? AccessKind::load
                  : instruction.opcode == "st"      ? AccessKind::store
                                                    : AccessKind::atomic,
                  instruction.space(), address->parts.at(0),
                  elements * static_cast<int>(ptx::type_bits(instruction.type()) / 8)};
}

bool converts(const Instruction& instruction, std::string_view to, std::string_view from) {
    return instruction.opcode == "cvt" && instruction.type(0) == to && instruction.type(1) == from;
}

void count_division(const std::vector<Instruction>& code, std::size_t at, Effort& effort) {
    const Instruction& instruction = code[at];
    if (!instruction.is_any({"div", "rem"}) || ptx::is_float_type(instruction.type()) ||
        instruction.operands.at(2).kind != Operand::Kind::reg)
        return;
    // The compiler does a 64-bit division in 32 bits where a test shows that both operands fit.
    const bool narrowed = at > 0 && at + 1 < code.size() && converts(code[at - 1], "u32", "u64") &&
                          converts(code[at + 1], "u64", "u32");
    effort.divisions++;
    effort.wide_divisions += narrowed || ptx::type_bits(instruction.type()) == 64;
}

double double_operations(const Instruction& instruction) {
    if (converts(instruction, "f64", "f32") || converts(instruction, "f32", "f64")) return 2;
    if (instruction.type() != "f64") return 0;
    if (instruction.is_any({"div", "sqrt", "rsqrt", "rcp"})) return instruction.has("approx") ? 2 : 8;
    return instruction.is_any({"add", "sub", "mul", "fma", "mad", "min", "max", "setp"});
}

// Where a branch can arrive, or fall through.
std::set<std::size_t> block_starts(const std::vector<Instruction>& code) {
    std::set<std::size_t> starts{0};
    for (std::size_t at = 0; at < code.size(); at++) {
        if (code[at].is_any({"bra", "brx", "ret", "exit"})) starts.insert(at + 1);
        for_each_operand(code[at], [&](const Operand& operand) {
            if (operand.kind == Operand::Kind::label) starts.insert(operand.index);
        });
    }
    return starts;
}

class Instrumenter {
public:
    Instrumenter(std::string_view text, std::string_view symbol, unsigned block_threads)
        : patch_(text, symbol), module_(patch_.module()), block_threads_(block_threads) {}

    Instrumented run() {
        patch_.declare(fmt::format(".global .align 8 .b8 {}[{}]", probe_plan_symbol, sizeof(ProbePlan)));
        for (const ptx::Function* function : patch_.functions()) add_function(*function);
        result_.ptx = patch_.text();
        return std::move(result_);
    }

private:
    std::size_t mark(std::size_t at) {
        result_.marks.push_back(keys_[at]);
        return result_.marks.size() - 1;
    }

    void add_function(const ptx::Function& function) {
        keys_ = instruction_keys(function);
        patch_.open(function,
                    fmt::format(probe_code("prologue.ptx"), fmt::arg("plan", probe_plan_symbol),
                                fmt::arg("block_warps", (block_threads_ + warp_lanes - 1) / warp_lanes))
                        .append(function.is_entry ? begin_code : resume_code),
                    block_threads_);
        for (const std::size_t local : function.locals)
            result_.has_local_arrays |= module_.variables[local].space == StateSpace::local;

        const std::set<std::size_t> starts = block_starts(function.instructions);
        for (std::size_t at = 0; at < function.instructions.size();) at = add_stretch(function, at, starts);
    }

    // Returns where the next one begins.
    std::size_t add_stretch(const ptx::Function& function, std::size_t first,
                            const std::set<std::size_t>& starts) {
        const std::vector<Instruction>& code = function.instructions;
        // With a record to write, threads that leave early would wait for the others, who may be at a
        // barrier.
        if (code[first].is_any({"ret", "exit", "bra"}) && !code[first].guard) return first + 1;
        std::string& opening = patch_.before(code[first]);
        const std::size_t after_earlier_code = opening.size();
        Stretch stretch;
        std::size_t at = first;
        for (; at < code.size() && (at == first || !starts.contains(at)); at++) {
            const std::optional<Access> access = access_of(code[at]);
            Effort effort{.instructions = 1, .doubles = double_operations(code[at])};
            if (const std::optional<Site::Memory> memory =
                    access ? memory_of(*access, function) : std::nullopt) {
                if (stretch.sites.size() + 1 == most_record_words) break;
                add_site(function, at, *access, *memory, stretch);
            } else if (access && access->space == StateSpace::local) {
                effort.local_bytes = access->size_bytes;
            }
            if (code[at].opcode == "call") resume_after(code, at, starts);
            count_division(code, at, effort);
            stretch.effort.add(effort, 1);
            if (effort.doubles + effort.divisions + effort.local_bytes > 0)
                stretch.marked.emplace_back(mark(at), effort);
        }
        opening.insert(after_earlier_code,
                       fmt::format(probe_code("record.ptx"), fmt::arg("stretch", result_.stretches.size()),
                                   fmt::arg("record_bytes", 8 * (1 + stretch.sites.size()))));
        result_.stretches.push_back(std::move(stretch));
        return at;
    }

    bool may_be_global(const Access& access, const ptx::Function& function) const {
        const Operand& base = access.address;
        if (access.space != StateSpace::global && access.space != StateSpace::generic) return false;
        return base.kind == Operand::Kind::variable
                   ? module_.variables[base.index].space == StateSpace::global
                   : base.kind == Operand::Kind::reg && function.register_bits[base.index] == 64;
    }

    // Nothing for an access that is not logged.
    std::optional<Site::Memory> memory_of(const Access& access, const ptx::Function& function) const {
        if (may_be_global(access, function)) return Site::Memory::global;
        if (access.address.kind != Operand::Kind::reg) return std::nullopt;
        if (access.space == StateSpace::shared) return Site::Memory::shared;
        if (access.space == StateSpace::constant) return Site::Memory::constant;
        return std::nullopt;
    }

    void add_site(const ptx::Function& function, std::size_t at, const Access& access, Site::Memory memory,
                  Stretch& stretch) {
        const Instruction& instruction = function.instructions[at];
        const bool is_global = memory == Site::Memory::global;
        const auto last = std::ranges::find(stretch.sites.rbegin(), stretch.sites.rend(),
                                            Site::Memory::global, &Site::memory);
        const bool follows_load = last != stretch.sites.rend() && last->kind == AccessKind::load;
        stretch.effort.waits += is_global && access.kind == AccessKind::load && !follows_load;
        stretch.sites.push_back({access.kind, access.size_bytes,
                                 static_cast<std::int64_t>(access.address.bits), memory, mark(at)});

        std::string& code = patch_.before(instruction);
        const bool is_narrow = !is_global && function.register_bits[access.address.index] == 32;
        code += fmt::format("{} %wt_x, {};\n", is_narrow ? "cvt.u64.u32" : "mov.u64", access.address.name);
        if (!is_global) code += fmt::format("or.b64 %wt_x, %wt_x, {};\n", small_address_mark);
        if (access.space == StateSpace::generic && access.address.kind == Operand::Kind::reg)
            code += fmt::format(probe_code("generic.ptx"), fmt::arg("local", local_address),
                                fmt::arg("none", no_address));
        if (const std::optional<Operand>& guard = instruction.guard)
            code +=
                fmt::format("@{}{} mov.u64 %wt_x, {};\n", guard->negated ? "" : "!", guard->name, no_address);
        code += fmt::format("@%wt_fits st.global.u64 [%wt_record+{}], %wt_x;\n", 8 * stretch.sites.size());
    }

    // Nothing may come between a call and the loads of its results.
    void resume_after(const std::vector<Instruction>& code, std::size_t at,
                      const std::set<std::size_t>& starts) {
        while (at + 1 < code.size() && !starts.contains(at + 1) && code[at + 1].opcode == "ld" &&
               code[at + 1].space() == StateSpace::parameter)
            at++;
        patch_.after(code[at]) += resume_code;
    }

    ptx::Patch patch_;
    const ptx::Module& module_;
    unsigned block_threads_;
    std::vector<std::string> keys_;  // of the function that is being added
    Instrumented result_;
};

}  // namespace

void Effort::add(const Effort& other, double times) {
    instructions += times * other.instructions;
    divisions += times * other.divisions;
    wide_divisions += times * other.wide_divisions;
    local_bytes += times * other.local_bytes;
    doubles += times * other.doubles;
    waits += times * other.waits;
}

Instrumented instrument(std::string_view ptx, std::string_view symbol, unsigned block_threads) {
    return Instrumenter(ptx, symbol, block_threads).run();
}

}  // namespace warptune
