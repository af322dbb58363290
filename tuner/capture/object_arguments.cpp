#include "tuner/capture/object_arguments.hpp"

#include <set>

#include "core/input_error.hpp"

namespace warptune::capture {
namespace {

using Kind = ptx::Operand::Kind;
using Place = std::pair<std::size_t, std::size_t>;  // a parameter, and an offset in it

const ptx::Operand* first_leaf(const ptx::Operand& operand) {
    return operand.parts.empty() ? &operand : first_leaf(operand.parts.front());
}

// Follows moves and selections back to loads of parameters.
class HandleTracer {
public:
    explicit HandleTracer(const ptx::Function& kernel) : kernel_(kernel) {}

    // False if the register may come from anywhere else.
    bool trace(const ptx::Operand& handle) {
        if (handle.kind != Kind::reg || !kernel_.is_entry) return false;
        if (!seen_.insert(handle.index).second) return true;
        bool is_traced = true;
        for (const ptx::Instruction& instruction : kernel_.instructions) {
            if (instruction.operands.size() < 2 || instruction.operands[0].kind == Kind::address) continue;
            std::size_t position = 0;
            ptx::for_each_leaf(instruction.operands[0], [&](const ptx::Operand& target) {
                if (target.kind == Kind::reg && target.index == handle.index)
                    is_traced = trace_definition(instruction, position) && is_traced;
                position++;
            });
        }
        return is_traced;
    }

    std::set<Place> places;

private:
    bool trace_definition(const ptx::Instruction& instruction, std::size_t position) {
        if (instruction.opcode == "mov") return trace(instruction.operands[1]);
        if (instruction.opcode == "selp")
            return trace(instruction.operands[1]) && trace(instruction.operands[2]);
        const ptx::Operand& from = *first_leaf(instruction.operands[1]);
        if (instruction.opcode != "ld" || from.kind != Kind::variable) return false;
        const auto parameter = std::ranges::find(kernel_.parameters, from.index);
        if (parameter == kernel_.parameters.end()) return false;
        places.emplace(parameter - kernel_.parameters.begin(), from.bits + position * sizeof(std::uint64_t));
        return true;
    }

    const ptx::Function& kernel_;
    std::set<std::size_t> seen_;
};

struct Handles {
    std::set<Place> places;
    bool has_untraced = false;
};

Handles handles_of(const ptx::Module& module, std::initializer_list<std::string_view> opcodes) {
    Handles handles;
    for (const ptx::Function& function : module.functions) {
        HandleTracer tracer(function);
        for (const ptx::Instruction& instruction : function.instructions) {
            if (!instruction.is_any(opcodes)) continue;
            const auto address = std::ranges::find(instruction.operands, Kind::address, &ptx::Operand::kind);
            if (address == instruction.operands.end() || !tracer.trace(*first_leaf(*address)))
                handles.has_untraced = true;
        }
        handles.places.merge(tracer.places);
    }
    return handles;
}

}  // namespace

std::vector<WantedObject> object_arguments(const ptx::Module& module, const Signature& signature) {
    std::vector<WantedObject> objects;
    for (const bool is_surface : {false, true}) {
        const Handles handles = is_surface ? handles_of(module, {"suld", "sust", "sured", "suq"})
                                           : handles_of(module, {"tex", "tld4", "txq"});
        const std::size_t before = objects.size();
        for (std::size_t index = 0; index < signature.parameters.size(); index++)
            for (const Slot& slot : slots_of(signature.parameters[index], index)) {
                const Setting& setting = slot.setting;
                const bool is_certain = handles.places.contains({index, setting.offset_bytes});
                if (is_certain || (handles.has_untraced && setting.scalar == Scalar::u64))
                    objects.push_back({setting.name, index, setting.offset_bytes, is_surface, is_certain});
            }
        if (objects.size() == before && (handles.has_untraced || !handles.places.empty()))
            throw InputError(
                "it uses a texture or surface that is not one of its arguments; pass the object as one");
    }
    std::ranges::stable_sort(objects, std::greater(), &WantedObject::is_certain);
    return objects;
}

}  // namespace warptune::capture
