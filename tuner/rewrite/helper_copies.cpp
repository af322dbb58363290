// Gives the activations that have edits functions of their own.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "tuner/rewrite/edited_code.hpp"
#include "tuner/rewrite/kernel_draft.hpp"

namespace warptune {
namespace {

class HelperCopier {
public:
    HelperCopier(const Unit& unit, const CallGraph& graph, const std::vector<Handed>& handed)
        : unit_(unit), graph_(graph), handed_(handed), edits_(graph.activations().size()) {}

    EditedHelpers copy(const std::vector<CodeEdit>& edits) {
        for (const CodeEdit& edit : edits) edits_[edit.activation].push_back(edit);
        copy_callees(0);
        result_.body_edits = std::move(edits_[0]);
        return std::move(result_);
    }

private:
    // So a copy always stands after those that it calls.
    void copy_callees(std::size_t caller) {
        for (const std::size_t callee : graph_.activations()[caller].callees) {
            copy_callees(callee);
            if (edits_[callee].empty()) continue;
            std::vector<std::string> names, declared;
            for (const Handed& one : handed_) {
                const auto needs_it = [&](const CodeEdit& edit) {
                    return std::ranges::count(edit.needs, one.name) > 0;
                };
                if (std::ranges::none_of(edits_[callee], needs_it)) continue;
                names.push_back(one.name);
                // A reference to it may outlive the call.
                declared.push_back(one.type + "& " + one.name);
            }
            for (CodeEdit& edit : graph_.redirect(callee, name_of_copy(callee, declared), names)) {
                edit.needs = names;
                edits_[caller].push_back(std::move(edit));
            }
        }
    }

    // Writes it, unless another activation has the same.
    std::string name_of_copy(std::size_t activation, const std::vector<std::string>& declared) {
        const syntax::Function& function = graph_.function(activation);
        const auto [known, is_new] =
            names_.try_emplace({function.declaration, definition(activation, "", declared).text()});
        if (!is_new) return known->second;
        const HelperForm& form = graph_.form(activation);
        const Token& own = *graph_.tokens(activation)[form.outline.name_at];
        std::string name = known->second = fresh(form.outline.is_operator ? "at" : own.text());
        add(function.declaration, definition(activation, name, declared));
        if (!form.is_member) add_prototypes(graph_.declaration(activation), own.id, name, declared);
        return name;
    }

    void add(std::size_t declaration, const Listing& code) {
        Listing& copies = result_.copies[declaration];
        copies.blank_line();
        copies.add(code);
    }

    std::string fresh(std::string_view stem) {
        for (int count = 1;; count++) {
            std::string name = fmt::format("{}_tuned{}", stem, count > 1 ? fmt::format("_{}", count) : "");
            if (unused_name(unit_, name) == name && taken_.insert(name).second) return name;
        }
    }

    // Without what its new code could not live up to, and with the new name and parameters.
    static std::vector<CodeEdit> head_edits(const Code& code, const Outline& outline, const std::string& name,
                                            const std::vector<std::string>& declared) {
        std::vector<CodeEdit> edits;
        for (std::size_t at = outline.specifiers; at < outline.name_at; at++) {
            if (code.id(at) == "__host__"_id)
                edits.push_back({0, at, at + 1 + (code.id(at + 1) == "__device__"_id),
                                 code.id(at + 1) == "__device__"_id ? "__device__" : "", "", true});
            if (code.id(at) == "constexpr"_id)
                edits.push_back({0, at, at + 1, outline.is_inline ? "" : "inline", "", true});
        }
        const std::size_t open = outline.parameters;
        const bool is_void = code.id(open + 1) == "void"_id && code.partner(open) == open + 2;
        const bool needs_comma = !declared.empty() && !is_void && code.partner(open) != open + 1;
        edits.push_back({0, outline.name_at - outline.is_operator, open + 1 + is_void,
                         fmt::format("{}({}{}", name, fmt::join(declared, ", "), needs_comma ? ", " : ""), "",
                         true});
        return edits;
    }

    Listing definition(std::size_t activation, const std::string& name,
                       std::vector<std::string> declared) const {
        const HelperForm& form = graph_.form(activation);
        if (!form.self.empty()) declared.push_back(form.self);
        std::vector<CodeEdit> edits = edits_[activation];
        edits.insert(edits.end(), form.edits.begin(), form.edits.end());
        std::ranges::copy(head_edits(Code(graph_.tokens(activation)), form.outline, name, declared),
                          std::back_inserter(edits));
        Listing code;
        if (!form.template_header.empty()) code.add(form.template_header + "\n");
        add_edited(code, graph_.declaration(activation), form.outline.begin, form.outline.end,
                   std::move(edits), "");
        return code;
    }

    // Those of its overloads too, which changes no choice among them.
    void add_prototypes(const Declaration& defined, Symbol own, const std::string& name,
                        const std::vector<std::string>& declared) {
        for (std::size_t index = 0; index < unit_.declarations().size(); index++) {
            const Declaration& other = unit_.declarations()[index];
            if (other.kind != DeclarationKind::function || !contains_token(other.names, own) ||
                key_of(other.scope) != key_of(defined.scope))
                continue;
            const Code code(other.expanded);
            const Outline outline = outline_declaration(code, 0, code.tokens.size(), false);
            if (outline.body != no_token || !outline.qualifiers.empty() || code.id(2) == ">"_id) continue;
            Listing prototype;
            add_edited(prototype, other, 0, outline.end, head_edits(code, outline, name, declared), "");
            add(index, prototype);
        }
    }

    const Unit& unit_;
    const CallGraph& graph_;
    const std::vector<Handed>& handed_;
    std::vector<std::vector<CodeEdit>> edits_;                          // by activation
    std::map<std::pair<std::size_t, std::string>, std::string> names_;  // by declaration and code
    std::set<std::string> taken_;
    EditedHelpers result_;
};

}  // namespace

EditedHelpers copy_helpers(const Unit& unit, const CallGraph& graph, const std::vector<CodeEdit>& edits,
                           const std::vector<Handed>& handed) {
    return HelperCopier(unit, graph, handed).copy(edits);
}

}  // namespace warptune
