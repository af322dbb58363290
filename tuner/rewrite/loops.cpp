#include "tuner/rewrite/loops.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace warptune {
namespace {

// A `while (...);` ends a `do`, or has nothing to unroll.
bool starts_loop(TokenSpan code, std::size_t at) {
    const Symbol id = code[at]->id;
    return id == "for"_id || id == "do"_id ||
           (id == "while"_id && id_at(code, skip_group(code, at + 1)) != ";"_id);
}

// An unbraced `else` is missed, which only makes a loop in it seem less deep.
std::size_t loop_end(TokenSpan code, std::size_t at) {
    while (at < code.size() && code[at]->id != ";"_id && code[at]->id != "{"_id)
        at = opens_group(code[at]->id) ? skip_group(code, at) : at + 1;
    return skip_group(code, at);
}

// The do { ... } while (0) that makes a macro one statement.
bool runs_once(TokenSpan code, std::size_t at) {
    const std::size_t end = loop_end(code, at);
    const Symbol condition = id_at(code, end + 2);
    return code[at]->id == "do"_id && (condition == "0"_id || condition == "false"_id) &&
           id_at(code, end + 3) == ")"_id;
}

// Parentheses may hold a macro's arguments, where no directive can stand.
std::unordered_set<const Token*> outside_parentheses(TokenSpan written) {
    std::unordered_set<const Token*> tokens;
    for (std::size_t at = 0; at < written.size();
         at = written[at]->id == "("_id ? skip_group(written, at) : at + 1)
        tokens.insert(written[at]);
    return tokens;
}

class LoopFinder {
public:
    LoopFinder(const Unit& unit, const CallGraph* graph) : unit_(unit), graph_(graph) {}

    std::vector<Loop> find() {
        add_body();
        for (std::size_t activation = 1; graph_ && activation < graph_->activations().size(); activation++)
            add_helper(activation);
        return std::move(loops_);
    }

private:
    struct Extent {
        std::size_t loop, begin, end;
    };

    // Where the tree has a loop that no system macro is around.
    std::set<std::size_t> shown_loops(std::size_t activation) const {
        std::set<std::size_t> shown;
        if (graph_)
            walk(graph_->function(activation).body, [&](const syntax::Node& node) {
                if (node.is_loop && node.is_written) shown.insert(node.begin);
            });
        return shown;
    }

    // The innermost, also among the callers.
    std::size_t loop_around(std::size_t activation, std::size_t at) {
        const std::vector<Extent>& extents = extents_[activation];
        for (std::size_t k = extents.size(); k-- > 0;)
            if (extents[k].begin < at && at < extents[k].end) return extents[k].loop;
        if (activation == 0) return no_token;
        const syntax::Activation& own = graph_->activations()[activation];
        return loop_around(own.caller, own.call->begin);
    }

    static std::string why_pragma_stays(TokenSpan code, std::size_t at) {
        const std::size_t begin = pragma_before(code, at);
        if (begin == at) return "";
        const bool unrolls = spell(code.subspan(begin, at - begin)).find("unroll") != std::string::npos;
        return unrolls && pragma_before(code, begin) == begin ? "" : "it has a pragma of another kind";
    }

    static CodeEdit place_of(std::size_t activation, TokenSpan code, std::size_t at) {
        const std::size_t begin = pragma_before(code, at);
        return {.activation = activation,
                .begin = begin,
                .end = std::max(at, begin + 1),
                .replaces = begin != at};
    }

    void add_body() {
        const KernelParts parts = unit_.kernel_parts();
        const TokenSpan code = unit_.kernel().expanded;
        const std::unordered_set<const Token*> written = outside_parentheses(parts.written_body);
        const std::set<std::size_t> shown = shown_loops(0);
        std::map<std::uint32_t, int> count_by_line;
        for (std::size_t at = code.size() - parts.body.size() + 1; at < code.size(); at++) {
            if (!starts_loop(code, at)) continue;
            const std::uint32_t line = code[at]->place.line;
            const int count = ++count_by_line[line];
            const bool has_pragma = pragma_before(code, at) != at;
            Loop loop{.name = fmt::format("line{}{}", line, count > 1 ? fmt::format("_{}", count) : ""),
                      .keyword = code[at],
                      .outer = loop_around(0, at),
                      .needs_tree = has_pragma || !written.contains(code[at]),
                      .places = {place_of(0, code, at)}};
            if (loop.needs_tree && runs_once(code, at))
                loop.why_fixed = "it runs once";
            else if (loop.needs_tree && !shown.contains(at))
                loop.why_fixed = has_pragma ? "it has a pragma already" : "it is inside a macro or a call";
            else
                loop.why_fixed = why_pragma_stays(code, at);
            if (loop.outer != no_token) loops_[loop.outer].is_innermost = false;
            extents_[0].push_back({loops_.size(), at, loop_end(code, at)});
            loops_.push_back(std::move(loop));
        }
    }

    void add_helper(std::size_t activation) {
        const TokenSpan code = graph_->tokens(activation);
        const Token& function = *code[graph_->function(activation).name_at];
        for (const std::size_t at : shown_loops(activation)) {
            if (!starts_loop(code, at) || runs_once(code, at) || graph_->declaration(activation).is_library)
                continue;
            const auto [known, is_new] = helper_loops_.try_emplace(code[at], loops_.size());
            if (is_new) {
                const std::size_t outer = loop_around(activation, at);
                if (std::ranges::count(extents_[activation], outer, &Extent::loop) > 0)
                    loops_[outer].is_innermost = false;
                loops_.push_back(
                    {.name = fmt::format("{}.loop{}", function.text(), ++count_by_name_[function.id]),
                     .keyword = code[at],
                     .outer = outer,
                     .needs_tree = true,
                     .why_fixed = graph_->why_fixed(activation)});
            }
            Loop& loop = loops_[known->second];
            extents_[activation].push_back({known->second, at, loop_end(code, at)});
            if (!graph_->why_fixed(activation).empty()) continue;
            loop.why_fixed = why_pragma_stays(code, at);
            loop.places.push_back(place_of(activation, code, at));
        }
    }

    const Unit& unit_;
    const CallGraph* graph_;
    std::vector<Loop> loops_;
    std::map<std::size_t, std::vector<Extent>> extents_;  // by activation
    std::map<const Token*, std::size_t> helper_loops_;
    std::map<Symbol, int> count_by_name_;
};

}  // namespace

std::size_t pragma_before(TokenSpan code, std::size_t at) {
    if (code[at - 1]->kind == TokenKind::directive) return at - 1;
    return id_at(code, at - 4) == "_Pragma"_id ? at - 4 : at;
}

std::vector<Loop> find_loops(const Unit& unit, const CallGraph* graph) {
    return LoopFinder(unit, graph).find();
}

bool may_hide_loops(const Unit& unit) {
    for (const Declaration& declaration : unit.declarations()) {
        const TokenSpan code = declaration.expanded;
        for (std::size_t at = 0;
             at < code.size() && !declaration.is_library && &declaration != &unit.kernel(); at++)
            if (starts_loop(code, at) && !runs_once(code, at)) return true;
    }
    return std::ranges::any_of(find_loops(unit, nullptr), &Loop::needs_tree);
}

}  // namespace warptune
