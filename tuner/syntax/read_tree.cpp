#include "tuner/syntax/read_tree.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <set>
#include <stdexcept>

#include "tuner/source/program.hpp"
#include "tuner/syntax/tree_worker.hpp"

namespace warptune::syntax {
namespace {

// The oldest libclang that is taken knows all of these.
int known_arch(int arch) {
    constexpr std::array known{90, 86, 80, 75, 72, 70, 62, 60};
    const auto* found = std::ranges::find_if(known, [&](int one) { return one <= arch; });
    return found == known.end() ? 53 : *found;
}

std::string opening_of(const NamespaceScope* scope) {
    if (!scope) return "";
    return fmt::format("{}{}namespace {} {{\n", opening_of(scope->parent), scope->is_inline ? "inline " : "",
                       scope->name->text());
}

// The body of a lambda is shown as that of its function. That would mislead where it is a template, or where
// it declares its captures.
bool is_plain_lambda(TokenSpan tokens) {
    const std::size_t captures_end = skip_group(tokens, 0);
    for (std::size_t at = 2; at < captures_end; at++)
        if (tokens[at]->id == "="_id || opens_group(tokens[at]->id) || tokens[at - 1]->id == "*"_id)
            return false;
    const TokenSpan head(tokens.begin(), std::ranges::find(tokens, "{"_id, &Token::id));
    return id_at(tokens, captures_end) != "<"_id && !contains_token(head, "auto"_id);
}

// libclang leaves out the parts that a head lacks, and shows its declarations among the others. Returns
// whether the children could be put as the statement's form promises.
bool arrange_head(Node& node, TokenSpan tokens) {
    if (!node.is_written || id_at(tokens, node.begin + 1) != "("_id || node.children.empty()) return false;
    const std::size_t body = skip_group(tokens, node.begin + 1);
    if (std::ranges::any_of(node.children, [](const Node& child) {
            return child.kind == Node::Kind::variable || child.begin == child.end;
        }))
        return false;
    std::vector<std::size_t> ends;
    for (std::size_t at = node.begin + 2; at < body;) {
        if (tokens[at]->id == ";"_id) ends.push_back(at);
        at = opens_group(tokens[at]->id) ? skip_group(tokens, at) : at + 1;
    }
    if (node.form != Node::Form::for_loop) return ends.empty() && node.children.size() >= 2;
    if (ends.size() != 2) return false;
    ends.push_back(body - 1);
    for (std::size_t part = 0; part < ends.size(); part++) {
        if (part == node.children.size()) return false;
        if (node.children[part].begin < ends[part]) continue;
        node.children.insert(
            node.children.begin() + static_cast<std::ptrdiff_t>(part),
            Node{.kind = Node::Kind::inert, .type = node.type, .begin = ends[part], .end = ends[part]});
    }
    return node.children.size() == 4;
}

class TreeReader {
public:
    explicit TreeReader(const TreeRequest& request) : request_(request), unit_(request.unit) {}

    TreeReading read() {
        std::vector<std::string> arguments{"-std=" + request_.standard,
                                           fmt::format("--cuda-gpu-arch=sm_{}", known_arch(request_.arch))};
        for (const std::string& folder : request_.include_dirs)
            arguments.insert(arguments.end(), {"-isystem", folder});
        print();
        Parsed parsed = parse_in_worker(text_.text(), arguments);
        for (const std::size_t offset : parsed.tree.array_parameters) note_array_parameter(offset);
        if (!as_pointers_.empty()) {
            print();
            parsed = parse_in_worker(text_.text(), arguments);
        }
        if (!parsed.error.empty())
            return {.why_not = fmt::format("libclang rejects the kernel: {}{}", parsed.error,
                                           cite(parsed.error_at))};
        for (Function& function : parsed.tree.functions) locate(function);
        if (parsed.tree.functions.front().declaration != unit_.data().kernel)
            return {.why_not = "libclang finds another kernel by that name"};
        return {.tree = std::move(parsed.tree)};
    }

private:
    void note_array_parameter(std::size_t offset) {
        const std::size_t index = declaration_at(offset);
        if (index == none) return;
        const TokenSpan tokens = unit_.declarations()[index].expanded;
        const std::size_t at = token_at(index, offset);
        if (id_at(tokens, at + 1) == "["_id) as_pointers_.emplace(index, at);
    }

    void print() {
        text_ = {};
        starts_.clear();
        write_includes({{"", unit_}}, text_);
        for (const Declaration& declaration : unit_.declarations()) {
            for (const NamespaceScope* target : declaration.targets) in_namespace(target, [] {});
            in_namespace(declaration.scope, [&] { print(declaration); });
        }
        // The user may have left out its namespaces.
        text_.add(fmt::format("auto* const {} = &{};\n", kernel_variable,
                              Program({{"", unit_}}).qualify("", request_.kernel)));
    }

    template <class Print>
    void in_namespace(const NamespaceScope* scope, const Print& print_inside) {
        text_.add(opening_of(scope));
        print_inside();
        for (; scope; scope = scope->parent) text_.add("}\n");
    }

    void print(const Declaration& declaration) {
        if (declaration.pack != 0) text_.add(fmt::format("#pragma pack(push, {})\n", declaration.pack));
        std::vector<std::size_t>& starts = starts_.emplace_back();
        const TokenSpan tokens = declaration.expanded;
        for (std::size_t at = 0; at < tokens.size(); at = starts.size()) {
            const bool as_pointer = as_pointers_.contains({starts_.size() - 1, at});
            if (as_pointer) text_.add("(*");
            text_.add(tokens.subspan(at, 1));
            starts.push_back(text_.text().size() - tokens[at]->size - tokens[at]->trail_size);
            if (!as_pointer) continue;
            starts.resize(skip_group(tokens, at + 1), text_.text().size());
            text_.add(")");
        }
        text_.end_line();
        if (declaration.pack != 0) text_.add("#pragma pack(pop)\n");
    }

    // The one that holds the offset, or none.
    std::size_t declaration_at(std::size_t offset) const {
        const auto after =
            std::ranges::partition_point(starts_, [&](const auto& one) { return one.front() <= offset; });
        if (after == starts_.begin() || offset > after[-1].back()) return none;
        return static_cast<std::size_t>(after - starts_.begin()) - 1;
    }

    std::size_t token_at(std::size_t declaration, std::size_t offset) const {
        if (declaration_at(offset) != declaration) return none;
        const std::vector<std::size_t>& starts = starts_[declaration];
        return static_cast<std::size_t>(std::ranges::upper_bound(starts, offset) - starts.begin()) - 1;
    }

    std::string cite(std::size_t offset) const {
        const std::size_t index = declaration_at(offset);
        if (index == none) return "";
        return fmt::format(" ({})",
                           unit_.declarations()[index].expanded[token_at(index, offset)]->place.text());
    }

    void locate(Function& function) const {
        function.declaration = declaration_at(function.name_at);
        if (function.declaration == none)
            throw std::runtime_error("libclang shows a function outside the code");
        function.name_at = token_at(function.declaration, function.name_at);
        for (Node& parameter : function.parameters) locate(parameter, function.declaration);
        locate(function.body, function.declaration);
    }

    void locate(Node& node, std::size_t declaration) const {
        const TokenSpan tokens = unit_.declarations()[declaration].expanded;
        const std::size_t first = token_at(declaration, node.begin);
        // The offset may lie within the declaration's last token.
        const std::size_t last = node.end - 1 > starts_[declaration].back() && node.end != none
                                     ? tokens.size() - 1
                                     : token_at(declaration, node.end - 1);
        const bool is_inside = first != none && last != none && first <= last;
        node.begin = is_inside ? first : 0;
        node.end = is_inside ? last + 1 : 0;
        node.is_written = node.is_written && is_inside;
        node.name_at = token_at(declaration, node.name_at);
        if (node.kind == Node::Kind::name) node.target = token_at(declaration, node.target);
        if (node.kind == Node::Kind::lambda &&
            !(node.is_written && is_plain_lambda(tokens.subspan(node.begin, node.end - node.begin)))) {
            node.kind = Node::Kind::opaque;
            node.children.clear();
        }
        for (Node& child : node.children) locate(child, declaration);
        // A pragma wraps its loop in a statement of its own.
        if (node.kind == Node::Kind::statement && node.form == Node::Form::other && !node.is_loop &&
            node.children.size() == 1 && node.children[0].is_loop) {
            node = Node(std::move(node.children[0]));
            return;
        }
        const bool has_head = node.form == Node::Form::for_loop || node.form == Node::Form::while_loop ||
                              node.form == Node::Form::branch;
        if (has_head && !arrange_head(node, tokens)) node.form = Node::Form::other;
    }

    const TreeRequest& request_;
    const Unit& unit_;
    Listing text_;
    std::vector<std::vector<std::size_t>> starts_;  // of each declaration's tokens, in the text
    // The parameters `p[n]` that are printed as `(*p)`, by declaration and token.
    std::set<std::pair<std::size_t, std::size_t>> as_pointers_;
};

}  // namespace

TreeReading read_tree(const TreeRequest& request) {
    try {
        return TreeReader(request).read();
    } catch (const std::runtime_error& error) {
        return {.why_not = error.what()};
    }
}

}  // namespace warptune::syntax
