// Pads the rows of a shared array, so that a column's elements lie in different banks. That is legal where
// the array is used only element by element. Each index is mapped to where its element has moved, so one that
// runs past its row's end still finds it.
#include <fmt/format.h>

#include <algorithm>

#include "core/arguments.hpp"
#include "tuner/rewrite/element_uses.hpp"
#include "tuner/rewrite/shared_declarations.hpp"
#include "tuner/transforms/shared_alignment.hpp"
#include "tuner/transforms/transform.hpp"

namespace warptune {
namespace {

using syntax::Node;

constexpr std::size_t bank_bytes = 4;
constexpr std::size_t all_banks_bytes = 128;

struct SharedArray {
    std::string name;
    std::string why_not;
    std::size_t element_bytes = 0;
    std::size_t length = 0;  // in all; 0 if it is dynamic
    std::size_t row = 0;     // the elements between two pads
    bool is_flat = false;    // it has one dimension, and no rows of its own
    // The tokens from `[` to `]` of its last dimension, and of the last subscript of each use.
    std::pair<std::size_t, std::size_t> dimension;
    std::set<std::pair<std::size_t, std::size_t>> subscripts;

    std::size_t pad(std::int64_t banks) const {
        return static_cast<std::size_t>(banks) * std::max<std::size_t>(1, bank_bytes / element_bytes);
    }
    std::size_t added(std::int64_t banks) const { return (length + row - 1) / row * pad(banks); }
};

// Returns how many dimensions the type has.
std::size_t measure(const syntax::Tree& tree, const Node& variable, SharedArray& array) {
    std::size_t dimensions = 0, row_bytes = 0;
    const syntax::Type* type = &tree.type_of(variable);
    for (; type->kind == syntax::Type::Kind::array; type = &tree.types[type->element]) {
        row_bytes = type->size_bytes;
        dimensions++;
    }
    array.element_bytes = std::max<std::size_t>(type->size_bytes, 1);
    array.length = tree.type_of(variable).size_bytes / array.element_bytes;
    array.is_flat = dimensions == 1;
    array.row = array.is_flat ? std::max<std::size_t>(all_banks_bytes / array.element_bytes, 8)
                              : row_bytes / array.element_bytes;
    return dimensions;
}

std::string why_not_padded(const Unit& unit, const syntax::Tree& tree, const Node& variable,
                           SharedArray& array) {
    const TokenSpan code = unit.kernel().expanded;
    std::size_t written = 0;
    for (std::size_t at = variable.name_at + 1; id_at(code, at) == "["_id; at = array.dimension.second) {
        array.dimension = {at, skip_group(code, at)};
        written++;
    }
    if (measure(tree, variable, array) != written || array.row == 0)
        return "a type's name holds some of its dimensions";
    const std::vector<ElementUse> uses = find_element_uses(unit, tree, tree.functions.front(), array.name);
    if (const Token* token = unseen_use(code, variable, uses))
        return fmt::format("its size or type is used, or its name is another's too ({})",
                           token->place.text());
    for (const ElementUse& use : uses) {
        const Node* element = use.element;
        if (!element || id_at(code, element->children[0].end) != "["_id ||
            skip_group(code, element->children[0].end) != element->end)
            return fmt::format("an address in it is used ({})", code[use.name->begin]->place.text());
        array.subscripts.emplace(element->children[0].end, element->end);
    }
    return "";
}

// All dynamic arrays are one memory.
bool is_only_dynamic_array(const KnownKernel& kernel) {
    std::size_t declared = 0;
    for (const SharedDeclaration& one : find_shared_declarations(kernel.unit()))
        if (one.is_dynamic) declared += one.names.size() == 1 ? 1 : 2;
    const auto is_dynamic = [](const auto& variable) { return variable.second == 0; };
    return declared == 1 && std::ranges::count_if(kernel.facts.blocks.shared_bytes, is_dynamic) == 1 &&
           !shared_outside_kernel(kernel.unit()) &&
           !kernel.facts.special_registers.contains("dynamic_smem_size");
}

class PadShared final : public Transform {
public:
    explicit PadShared(KnownKernel& kernel) : kernel_(kernel), why_no_growth_(why_shared_stays(kernel)) {
        const TokenSpan code = kernel.unit().kernel().expanded;
        std::set<std::size_t> names;
        for (const SharedDeclaration& declaration : find_shared_declarations(kernel.unit()))
            for (const std::size_t name : declaration.names)
                if (id_at(code, name + 1) == "["_id) names.insert(name);
        const CallGraph* graph =
            names.empty() || kernel.facts.blocks.shared_bytes.empty() ? nullptr : kernel.read_graph();
        if (!graph) return;
        walk(graph->function(0).body, [&](const Node& node) {
            if (node.kind == Node::Kind::variable && names.erase(node.name_at) > 0) add(graph->tree(), node);
        });
    }

    std::vector<TrialEdit> trials() override {
        std::vector<TrialEdit> all;
        for (SharedArray& array : arrays_)
            if (array.why_not.empty())
                all.push_back({[&](VariantDraft& draft) { pad(array, 1, draft); },
                               [&] {
                                   array.why_not = "its subscripts do not compile in another form";
                                   return false;
                               }});
        return all;
    }

    void offer(Offer& offer) const override {
        Scope all_rows, all_flat;
        for (const SharedArray& array : arrays_) {
            if (!offer.allows(fmt::format("padding '{}'", array.name), array.why_not)) continue;
            std::vector<Value> values{0};
            for (std::int64_t banks = 1; banks <= (array.is_flat ? 1 : 4); banks *= 2)
                if (static_shared_bytes(kernel_.facts.blocks) + array.added(banks) * array.element_bytes <=
                    max_shared_bytes_without_opt_in)
                    values.emplace_back(banks);
            offer.add(knob::pad(array.name), values);
            if (values.size() > 1) (array.is_flat ? all_flat : all_rows)[knob::pad(array.name)] = 1;
        }
        for (const Scope& values : {all_rows, all_flat})
            if (!values.empty()) offer.propose({Bottleneck::bank_conflicts}, values);
    }

    void apply(const Scope& values, VariantDraft& draft) const override {
        bool has_rows = false;
        for (const SharedArray& array : arrays_) {
            const std::int64_t banks = chosen(values, knob::pad(array.name), 0).as_int();
            if (banks == 0 || !array.why_not.empty()) continue;
            pad(array, banks, draft);
            has_rows |= !array.is_flat;
        }
        // The compiler can then see that most indices stay in their rows, and drops their mapping.
        if (!has_rows || !can_assume(kernel_) || draft.code.run) return;
        draft.pin_block();
        draft.code.opening.push_back(
            fmt::format("warptune::assume_block<{}, {}>();", draft.block[0], draft.block[1]));
    }

private:
    void add(const syntax::Tree& tree, const Node& variable) {
        SharedArray array{.name = variable.text};
        array.why_not = why_not_padded(kernel_.unit(), tree, variable, array);
        if (array.length == 0 && array.why_not.empty() && !is_only_dynamic_array(kernel_))
            array.why_not = "other code may use the same dynamic shared memory";
        if (array.length > 0 && array.why_not.empty()) array.why_not = why_no_growth_;
        // A smaller one has a bank for each element.
        if (array.length == 0 || array.length * array.element_bytes > all_banks_bytes)
            arrays_.push_back(std::move(array));
    }

    static void pad(const SharedArray& array, std::int64_t banks, VariantDraft& draft) {
        std::vector<CodeEdit>& edits = draft.code.edits;
        const std::string mapping = fmt::format("warptune::padded<{}, {}>(", array.row, array.pad(banks));
        for (const auto& [begin, end] : array.subscripts) {
            edits.push_back({0, begin, begin + 1, "", mapping});
            edits.push_back({0, end - 1, end, ")", ""});
        }
        if (array.length > 0 || !array.is_flat) {
            const std::size_t last =
                array.is_flat ? array.length + array.added(banks) : array.row + array.pad(banks);
            edits.push_back(
                {0, array.dimension.first, array.dimension.second, fmt::format("[{}]", last), "", true});
        }
        if (array.length > 0) return;
        Expression& bytes = draft.step().launch.shared_bytes;
        bytes =
            Expression::parse(fmt::format("bytes + ceil_div(bytes, {}) * {}", array.row * array.element_bytes,
                                          array.pad(banks) * array.element_bytes))
                .replace({{"bytes", bytes}});
    }

    const KnownKernel& kernel_;
    std::string why_no_growth_;
    std::vector<SharedArray> arrays_;
};

}  // namespace

std::unique_ptr<Transform> make_padding(KnownKernel& kernel) {
    return std::make_unique<PadShared>(kernel);
}

}  // namespace warptune
