// A call of one of CUDA's atomic functions whose updates can be made in any order, and two of them as one.
#pragma once

#include "tuner/transforms/kernel_tree.hpp"

namespace warptune {

struct AtomicCall {
    TreeSite site;
    std::string operation;  // "Add", "Sub", "Min", "Max", "And", "Or" or "Xor"
    const syntax::Type* type = nullptr;
    bool is_result_used = false;

    bool is_float() const { return type->number == syntax::Type::Number::floating; }
    // Updates of one family commute.
    std::string family() const { return operation == "Sub" ? "Add" : operation; }
};

std::optional<AtomicCall> atomic_call(const KernelTree& tree, TreeSite call);

}  // namespace warptune
