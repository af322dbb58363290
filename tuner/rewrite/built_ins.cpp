#include "tuner/rewrite/built_ins.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace warptune {
namespace {

using syntax::Node;

constexpr std::string_view groups = "cooperative_groups::";

// "grid_group::size" for "cooperative_groups::__v1::grid_group::size".
std::string member_of_groups(std::string name) {
    constexpr std::string_view version = "__v1::";
    name.erase(0, groups.size());
    return name.starts_with(version) ? name.substr(version.size()) : name;
}

bool makes_group(const Node& call) {
    const std::string name = member_of_groups(call.text);
    return name == "this_grid" || name == "this_thread_block" || name == "grid_group::grid_group" ||
           name == "thread_block::thread_block";
}

// Empty for what depends on more than the thread's place.
std::string answer_to(const Node& call) {
    static const std::map<std::string, std::string> answers{
        {"grid_group::thread_rank",
         "warptune::rank_in<size_t>(blockIdx, gridDim) * warptune::size_of<unsigned>(blockDim) + "
         "warptune::rank_in<unsigned>(threadIdx, blockDim)"},
        {"grid_group::size", "warptune::size_of<size_t>(gridDim) * warptune::size_of<unsigned>(blockDim)"},
        {"grid_group::num_threads",
         "warptune::size_of<size_t>(gridDim) * warptune::size_of<unsigned>(blockDim)"},
        {"grid_group::block_rank", "warptune::rank_in<size_t>(blockIdx, gridDim)"},
        {"grid_group::num_blocks", "warptune::size_of<size_t>(gridDim)"},
        {"grid_group::block_index", "blockIdx"},
        {"grid_group::dim_blocks", "gridDim"},
        {"grid_group::group_dim", "gridDim"},
        {"thread_block::thread_rank", "warptune::rank_in<unsigned>(threadIdx, blockDim)"},
        {"thread_block::size", "warptune::size_of<unsigned>(blockDim)"},
        {"thread_block::num_threads", "warptune::size_of<unsigned>(blockDim)"},
        {"thread_block::thread_index", "threadIdx"},
        {"thread_block::group_index", "blockIdx"},
        {"thread_block::dim_threads", "blockDim"},
        {"thread_block::group_dim", "blockDim"}};
    const auto found = answers.find(member_of_groups(call.text));
    return found == answers.end() ? "" : found->second;
}

// Such as `grid.size()` or `cg::this_grid().size()`, where nothing is lost if the group is not looked at.
bool has_idle_object(TokenSpan call) {
    for (std::size_t at = 0; at + 3 < call.size(); at++) {
        const Symbol id = call[at]->id;
        const bool is_idle =
            call[at]->is_name()
                ? call[at + 1]->id != "("_id || id == "this_grid"_id || id == "this_thread_block"_id
                : id == "::"_id || id == "."_id || id == "("_id || id == ")"_id;
        if (!is_idle) return false;
    }
    return true;
}

class BuiltInFinder {
public:
    BuiltInFinder(const CallGraph& graph, std::span<const std::string_view> wanted, BuiltInUses& uses)
        : graph_(graph), wanted_(wanted), uses_(uses) {}

    void find() {
        for (at_ = 0; at_ < graph_.activations().size(); at_++) {
            const syntax::Function& function = graph_.function(at_);
            for (const Node& parameter : function.parameters) visit(parameter);
            walk(function.body, [&](const Node& node) { visit(node); });
            const TokenSpan code = graph_.tokens(at_);
            for (std::size_t at = function.body.begin; at < function.body.end && at_ != 0; at++)
                if (is_wanted(code[at]->text()) && !is_member_access(code, at))
                    add({.activation = at_}, code[at]->text());
        }
    }

private:
    bool is_wanted(std::string_view word) const { return std::ranges::count(wanted_, word) > 0; }

    void object(const std::string& why, std::size_t at) {
        if (uses_.why_not.empty())
            uses_.why_not = fmt::format("{} ({})", why, graph_.tokens(at_)[at]->place.text());
    }

    // `code` is what names the built-ins.
    void add(CodeEdit edit, std::string_view code) {
        if (!graph_.why_fixed(at_).empty() && uses_.why_not.empty())
            uses_.why_not = "a helper reads the thread's place, and " + graph_.why_fixed(at_);
        for (const std::string_view name : wanted_) {
            if (code.find(name) == std::string_view::npos) continue;
            uses_.names.insert(name);
            edit.needs.emplace_back(name);
        }
        uses_.edits.push_back(std::move(edit));
    }

    void visit(const Node& node) {
        const bool is_own_field = node.kind == Node::Kind::member && node.children.empty();
        if ((node.kind == Node::Kind::variable || is_own_field) && is_wanted(node.text))
            object(fmt::format("a parameter or variable is called {}", node.text), node.begin);
        if (node.kind != Node::Kind::call || !node.text.starts_with(groups) || makes_group(node)) return;
        const std::string answer = answer_to(node);
        const auto is_named = [&](std::string_view name) { return answer.find(name) != std::string::npos; };
        if (!is_wanted("threadIdx") && std::ranges::none_of(wanted_, is_named)) return;
        if (answer.empty() || !node.is_written ||
            !has_idle_object(graph_.tokens(at_).subspan(node.begin, node.end - node.begin)))
            return object(fmt::format("the code uses {}{}", groups, member_of_groups(node.text)), node.begin);
        const std::string& type = graph_.tree().type_of(node).spelling;
        add({at_, node.begin, node.end, fmt::format("static_cast<{}>({})", type, answer), "", true}, answer);
    }

    const CallGraph& graph_;
    std::span<const std::string_view> wanted_;
    BuiltInUses& uses_;
    std::size_t at_ = 0;
};

BuiltInUses find_uses(const Unit& unit, const CallGraph* graph, std::span<const std::string_view> wanted) {
    BuiltInUses uses;
    for (const std::string_view name : wanted)
        if (contains_token(unit.kernel_parts().body, symbol_of(name))) uses.names.insert(name);
    if (graph) BuiltInFinder(*graph, wanted, uses).find();
    return uses;
}

}  // namespace

BuiltInUses find_built_ins(const Unit& unit, const CallGraph* graph) {
    return find_uses(unit, graph, built_in_names);
}

BuiltInUses find_block_built_ins(const Unit& unit, const CallGraph* graph) {
    static constexpr std::array<std::string_view, 2> names{"blockIdx", "gridDim"};
    BuiltInUses uses = find_uses(unit, graph, names);
    for (const Declaration& declaration : unit.declarations())
        for (const Token* name : declaration.names)
            if (std::ranges::count(names, name->text()) > 0)
                uses.why_not = fmt::format("a variable is called {} ({})", name->text(), name->place.text());
    return uses;
}

}  // namespace warptune
