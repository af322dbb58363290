#include "tuner/source/namesakes.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace warptune {
namespace {

// So that code which is written around the kernel can pass them on.
void name_template_parameters(const Code& code, const Outline& kernel, std::vector<Edit>& edits) {
    if (code.id(kernel.begin) != "template"_id) return;
    const std::size_t close = skip_angles(code.tokens, kernel.begin + 1) - 1;
    if (close <= kernel.begin + 2) return;
    int number = 0;
    for (const TokenSpan parameter :
         split_at_commas(code.tokens.subspan(kernel.begin + 2, close - kernel.begin - 2))) {
        number++;
        if (parameter.empty() || declared_name(parameter)) continue;
        const auto type_size = std::ranges::find(parameter, "="_id, &Token::id) - parameter.begin();
        const auto at = static_cast<std::size_t>(parameter.data() - code.tokens.data() + type_size);
        // The name of a pointer to a function, or after a type that `>>` ends, stands elsewhere.
        if (closes_group(code.id(at - 1)) || code.id(at) == ">>"_id) continue;
        edits.push_back({{at, at + 1}, fmt::format(" unnamed_{} {}", number, code.tokens[at]->text())});
    }
}

}  // namespace

Namesakes::Namesakes(const Code& code, const std::vector<Outline>& outlines, const NameIndex& index,
                     std::size_t kernel)
    : code_(code),
      outlines_(outlines),
      name_(prefix_of(index.home(kernel)).append(outlines[kernel].names[0]->text())) {
    for (const std::size_t other : index.find(outlines[kernel].names[0]->id)) {
        const Outline& outline = outlines[other];
        if (outline.kind == DeclarationKind::kernel &&
            key_of(index.home(other)) == key_of(index.home(kernel)))
            (outline.body != no_token || outline.is_broken ? definitions_ : prototypes_).push_back(other);
    }
}

std::vector<std::string> Namesakes::parameter_types(const Outline& kernel) const {
    std::vector<std::string> types;
    if (kernel.is_broken) return types;
    for (const TokenSpan parameter : parameters_of(code_, kernel)) {
        Tokens type(parameter.begin(), std::ranges::find(parameter, "="_id, &Token::id));
        std::erase(type, declared_name(parameter));
        std::erase_if(type, [](const Token* token) {
            return token->id == "__restrict__"_id || token->id == "__grid_constant__"_id;
        });
        types.push_back(spell(type));
    }
    return types;
}

bool Namesakes::is_specialisation(const Outline& kernel) const {
    return kernel.is_template && code_.id(kernel.begin + 2) == ">"_id;
}

bool Namesakes::need_choice() const {
    const Outline& first = outlines_[definitions_.front()];
    return definitions_.size() > 1 || is_specialisation(first) ||
           std::ranges::any_of(prototypes_, [&](std::size_t index) {
               const Outline& prototype = outlines_[index];
               return !first.is_broken &&
                      (prototype.is_template != first.is_template ||
                       parameter_types(prototype).size() != parameter_types(first).size());
           });
}

std::vector<std::string> Namesakes::spellings() const {
    std::vector<std::string> all;
    for (const std::size_t index : definitions_) {
        const Outline& kernel = outlines_[index];
        const bool is_primary = kernel.is_template && !is_specialisation(kernel);
        all.push_back(fmt::format("{}{}({})", name_, is_primary ? "<...>" : spell(kernel.arguments),
                                  fmt::join(parameter_types(kernel), ", ")));
    }
    return all;
}

// With no earlier declaration to refer to, it stands in its own namespace and specialises nothing.
std::vector<Edit> Namesakes::as_only_definition(const Outline& kernel) const {
    std::vector<Edit> edits;
    if (is_specialisation(kernel)) edits.push_back({{kernel.begin, kernel.begin + 3}, ""});
    if (!kernel.qualifiers.empty() || !kernel.arguments.empty())
        edits.push_back({{kernel.name_at - 2 * kernel.qualifiers.size(), kernel.parameters},
                         std::string(kernel.names[0]->text())});
    return edits;
}

std::vector<KernelToKeep> Namesakes::to_keep(const Extraction& extraction) const {
    std::vector<KernelToKeep> kept;
    for (std::size_t number = 0; number < definitions_.size(); number++) {
        if (extraction.definition.value_or(number) != number) continue;
        const Outline& kernel = outlines_[definitions_[number]];
        std::vector<Edit>& edits = kept.emplace_back(KernelToKeep{definitions_[number]}).edits;
        if (kernel.is_broken) continue;
        if (extraction.definition) edits = as_only_definition(kernel);
        name_template_parameters(code_, kernel, edits);
        if (extraction.marks_definitions)
            edits.push_back({{kernel.body, kernel.end},
                             fmt::format("{{ asm volatile(\"// {}{}\"); }}", definition_mark, number)});
    }
    // A prototype can hold default arguments and launch bounds.
    const Outline& chosen = outlines_[kept.at(0).index];
    for (const std::size_t index : prototypes_) {
        const Outline& prototype = outlines_[index];
        if (!extraction.definition || (!is_specialisation(chosen) && !is_specialisation(prototype) &&
                                       prototype.is_template == chosen.is_template &&
                                       parameter_types(prototype) == parameter_types(chosen)))
            kept.push_back({index});
    }
    return kept;
}

}  // namespace warptune
