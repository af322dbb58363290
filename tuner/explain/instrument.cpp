#include "tuner/explain/instrument.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <stdexcept>

#include "kernel_templates/embedded.hpp"
#include "tuner/device/probe.hpp"
#include "tuner/ptx/module.hpp"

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
    Instrumenter(std::string_view text, unsigned block_threads)
        : text_(text), module_(ptx::parse_module(text)), block_threads_(block_threads) {}

    Instrumented run(std::string_view symbol) {
        const auto entry = std::ranges::find(module_.functions, symbol, &ptx::Function::name);
        const std::size_t directive = text_.find(".address_size 64");
        if (entry == module_.functions.end() || directive == std::string_view::npos)
            throw std::runtime_error(fmt::format("the PTX has no 64-bit kernel named '{}'", symbol));
        insertions_[text_.find('\n', directive)] =
            fmt::format("\n.global .align 8 .b8 {}[{}];", probe_plan_symbol, sizeof(ProbePlan));
        for (const std::size_t index : reachable_functions(module_, entry - module_.functions.begin()))
            if (module_.functions[index].has_body) add_function(module_.functions[index]);

        std::size_t copied = 0;
        for (const auto& [at, code] : insertions_) {
            result_.ptx.append(text_.substr(copied, at - copied)).append(code);
            copied = at;
        }
        result_.ptx.append(text_.substr(copied));
        return std::move(result_);
    }

private:
    std::size_t place_of(std::string_view piece) const { return piece.data() - text_.data(); }

    void add_function(const ptx::Function& function) {
        const std::size_t brace = text_.find('{', place_of(function.name));
        // The log's registers must not make the block too large to launch.
        if (function.is_entry && function.max_threads == 0 && !function.required_block)
            insertions_[brace] = fmt::format(".maxntid {}, 1, 1\n", block_threads_);
        insertions_[brace + 1] =
            '\n' + fmt::format(probe_code("prologue.ptx"), fmt::arg("plan", probe_plan_symbol),
                               fmt::arg("block_warps", (block_threads_ + warp_lanes - 1) / warp_lanes))
                       .append(function.is_entry ? begin_code : resume_code);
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
        std::string& opening = insertions_[place_of(code[first].text)];
        const std::size_t after_earlier_code = opening.size();
        Stretch stretch;
        std::size_t at = first;
        for (; at < code.size() && (at == first || !starts.contains(at)); at++) {
            const std::optional<Access> access = access_of(code[at]);
            if (access && may_be_global(*access, function)) {
                if (stretch.sites.size() + 1 == most_record_words) break;
                add_site(code[at], *access, stretch);
            } else if (access && access->space == StateSpace::local) {
                stretch.effort.local_bytes += access->size_bytes;
            }
            if (code[at].opcode == "call") resume_after(code, at, starts);
            count_division(code, at, stretch.effort);
            stretch.effort.instructions++;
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

    void add_site(const Instruction& instruction, const Access& access, Stretch& stretch) {
        const bool follows_load = !stretch.sites.empty() && stretch.sites.back().kind == AccessKind::load;
        stretch.effort.waits += access.kind == AccessKind::load && !follows_load;
        stretch.sites.push_back(
            {access.kind, access.size_bytes, static_cast<std::int64_t>(access.address.bits)});

        std::string& code = insertions_[place_of(instruction.text)];
        code += fmt::format("mov.u64 %wt_x, {};\n", access.address.name);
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
        insertions_[place_of(code[at].text) + code[at].text.size() + 1] += resume_code;
    }

    std::string_view text_;
    ptx::Module module_;
    unsigned block_threads_;
    std::map<std::size_t, std::string> insertions_;  // by their place in the text
    Instrumented result_;
};

}  // namespace

void Effort::add(const Effort& other, double times) {
    instructions += times * other.instructions;
    divisions += times * other.divisions;
    wide_divisions += times * other.wide_divisions;
    local_bytes += times * other.local_bytes;
    waits += times * other.waits;
}

Instrumented instrument(std::string_view ptx, std::string_view symbol, unsigned block_threads) {
    return Instrumenter(ptx, block_threads).run(symbol);
}

}  // namespace warptune
