#include "tuner/transforms/atomics/atomic_call.hpp"

#include <algorithm>

#include "core/text.hpp"

namespace warptune {

std::optional<AtomicCall> atomic_call(const KernelTree& tree, TreeSite call) {
    constexpr std::string_view prefix = "atomic";
    static const auto operations = words_of("Add Sub Min Max And Or Xor");
    const std::string name = library_function(*call.node);
    if (!name.starts_with(prefix) || call.node->children.size() != 2) return std::nullopt;
    const std::string operation = name.substr(prefix.size());
    const syntax::Type& type = tree.type_of(*call.node);
    if (std::ranges::count(operations, operation) == 0 || type.kind != syntax::Type::Kind::number ||
        type.size_bytes < 4)
        return std::nullopt;
    return AtomicCall{call, operation, &type, !tree.is_dropped(call)};
}

}  // namespace warptune
