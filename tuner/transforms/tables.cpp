// Reads a __constant__ array that a warp's threads index differently through the L1 cache, or from a copy in
// shared memory. No kernel can write it, and every launch reads the variable itself, so that is always legal.
#include <fmt/format.h>

#include <algorithm>

#include "tuner/rewrite/element_uses.hpp"
#include "tuner/transforms/shared_alignment.hpp"
#include "tuner/transforms/transform.hpp"
#include "tuner/variant/symbol_names.hpp"

namespace warptune {
namespace {

constexpr std::size_t largest_copy_bytes = 16 << 10;

struct Table {
    std::string name;
    std::string code;  // with its namespaces
    std::size_t size_bytes = 0;
    std::string why_not;
    bool has_words = false;  // it is aligned to four bytes
    std::vector<CodeEdit> reads;
};

// Null unless the name, where it is no local's, can only be that of this variable.
const Declaration* only_declaration(const Unit& unit, Symbol name) {
    const Declaration* found = nullptr;
    for (const Declaration& one : unit.declarations()) {
        if (one.kind == DeclarationKind::type && contains_token(one.expanded, name) &&
            contains_token(one.expanded, "static"_id))
            return nullptr;
        if (!contains_token(one.names, name)) continue;
        if (one.kind != DeclarationKind::variable || (found && key_of(found->home) != key_of(one.home)))
            return nullptr;
        found = &one;
    }
    const auto hides_it = [&](const KernelParameter& one) { return one.name && one.name->id == name; };
    return std::ranges::any_of(unit.kernel_parts().parameters, hides_it) ? nullptr : found;
}

class MoveTables final : public Transform {
public:
    explicit MoveTables(KnownKernel& kernel) : why_no_copy_(why_shared_stays(kernel)) {
        for (const auto& [symbol, size_bytes] : kernel.facts.blocks.scattered_tables) {
            const std::string qualified = source_name(symbol);
            const std::string name = qualified.substr(qualified.rfind(':') + 1);
            const Declaration* declared = only_declaration(kernel.unit(), symbol_of(name));
            if (!declared || !contains_token(declared->expanded, "__constant__"_id) || !kernel.read_graph())
                continue;
            tables_.push_back({name, prefix_of(declared->home) + name, size_bytes});
            find_reads(kernel.unit(), *kernel.graph, tables_.back());
        }
    }

    std::vector<TrialEdit> trials() override {
        std::vector<TrialEdit> all;
        for (Table& table : tables_)
            if (table.why_not.empty())
                all.push_back({[&](VariantDraft& draft) { read_from_copy(table, draft); },
                               [&] {
                                   table.why_not = "its reads do not compile in another form";
                                   return false;
                               }});
        return all;
    }

    void offer(Offer& offer) const override {
        Scope all_shared, all_cached;
        for (const Table& table : tables_) {
            if (!offer.allows(fmt::format("moving the table '{}'", table.name), table.why_not)) continue;
            const std::string name = knob::table(table.name);
            std::vector<Value> places{"constant", "cached"};
            if (table.size_bytes <= largest_copy_bytes &&
                offer.allows(fmt::format("a shared copy of '{}'", table.name), why_no_copy_))
                places.emplace_back("shared");
            offer.add(name, places);
            all_shared[name] = places.back();
            all_cached[name] = "cached";
        }
        if (all_shared != all_cached) offer.propose({Bottleneck::constant_memory}, all_shared);
        if (!all_cached.empty()) offer.propose({Bottleneck::constant_memory}, all_cached);
    }

    void apply(const Scope& values, VariantDraft& draft) const override {
        bool has_copies = false;
        for (const Table& table : tables_) {
            const std::string place = chosen(values, knob::table(table.name), "constant").as_string();
            if (place == "constant" || !table.why_not.empty()) continue;
            has_copies |= place == "shared";
            if (place == "shared")
                read_from_copy(table, draft);
            else
                surround_reads(table, fmt::format("warptune::through_cache({}, ", table.code), draft);
        }
        if (has_copies) draft.code.opening.emplace_back("__syncthreads();");
    }

private:
    // Other uses stay as written.
    static void find_reads(const Unit& unit, const CallGraph& graph, Table& table) {
        const syntax::Tree& tree = graph.tree();
        for (std::size_t at = 0; at < graph.activations().size(); at++)
            for (const ElementUse& use : find_element_uses(unit, tree, graph.function(at), table.name)) {
                const syntax::Node* element = use.element;
                const auto is_known = [&](const CodeEdit& read) {
                    return read.activation == at && read.begin == element->begin;
                };
                if (!element || element == use.name || !element->is_written ||
                    use.name->target != syntax::none || !graph.why_fixed(at).empty() ||
                    std::ranges::any_of(table.reads, is_known))
                    continue;
                const syntax::Type& type = tree.type_of(*element);
                table.has_words = type.kind == syntax::Type::Kind::number && type.size_bytes >= 4;
                table.reads.push_back({at, element->begin, element->end, "", ")"});
            }
        if (table.reads.empty()) table.why_not = "no element of it is read by a subscript of its name";
        const auto hides_it = [&](const syntax::Node& node) {
            if (node.kind == syntax::Node::Kind::variable && node.text == table.name)
                table.why_not = "a local variable has its name";
        };
        for (const CodeEdit& read : table.reads) {
            std::ranges::for_each(graph.function(read.activation).parameters, hides_it);
            walk(graph.function(read.activation).body, hides_it);
        }
    }

    static void surround_reads(const Table& table, const std::string& opening, VariantDraft& draft) {
        for (CodeEdit read : table.reads) {
            read.before = opening;
            draft.code.edits.push_back(std::move(read));
        }
    }

    void read_from_copy(const Table& table, VariantDraft& draft) const {
        const auto slot = &table - tables_.data();
        draft.code.opening.push_back(fmt::format("warptune::copy_table<{}, {}>({});", slot,
                                                 table.has_words ? "unsigned" : "unsigned char", table.code));
        surround_reads(table, fmt::format("warptune::from_copy<{}>({}, ", slot, table.code), draft);
    }

    std::string why_no_copy_;
    std::vector<Table> tables_;
};

}  // namespace

std::unique_ptr<Transform> make_tables(KnownKernel& kernel) {
    return std::make_unique<MoveTables>(kernel);
}

}  // namespace warptune
