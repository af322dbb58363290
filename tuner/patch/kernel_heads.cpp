#include "tuner/patch/kernel_heads.hpp"

#include <algorithm>

namespace warptune::patch {
namespace {

Tokens without_directives(const UsersFile& file) {
    Tokens kept;
    for (std::size_t at = 0; at < file.tokens().size(); at = file.line_end(at))
        if (const TokenSpan line = file.tokens().subspan(at, file.line_end(at) - at); line[0]->id != "#"_id)
            kept.insert(kept.end(), line.begin(), line.end());
    return kept;
}

bool has_default_from(const std::vector<TokenSpan>& parameters, std::size_t first) {
    for (std::size_t k = first; k < parameters.size(); k++)
        if (contains_token(parameters[k], "="_id)) return true;
    return false;
}

bool is_one_instance(const Code& code, const Outline& kernel) {
    return code.id(kernel.begin) == "template"_id &&
           (code.id(kernel.begin + 1) != "<"_id || code.id(kernel.begin + 2) == ">"_id);
}

std::vector<TokenSpan> template_parameters_of(const Code& code, const Outline& kernel) {
    const std::size_t end = kernel.is_template ? skip_angles(code.tokens, kernel.begin + 1) : 0;
    if (end < kernel.begin + 3) return {};
    return split_at_commas(code.tokens.subspan(kernel.begin + 2, end - kernel.begin - 3));
}

}  // namespace

Implicit left_implicit(const Code& code, const std::vector<Outline>& outlines, const QualifiedName& name,
                       std::size_t argument_count) {
    if (name.parts.empty()) return Implicit::nothing;
    const std::size_t given =
        name.arguments.size() > 2
            ? split_at_commas(name.arguments.subspan(1, name.arguments.size() - 2)).size()
            : 0;
    std::map<Symbol, std::size_t> definitions, prototypes;  // by namespace
    std::set<Symbol> kernel_spaces, function_spaces;
    bool chooses = false;
    for (const Outline& one : outlines) {
        if (!one.is_function() || !contains_token(one.names, name.parts.back()->id) || one.is_broken ||
            one.parameters == no_token || is_one_instance(code, one))
            continue;
        if (one.kind == DeclarationKind::function) {
            if (one.qualifiers.empty()) function_spaces.insert(key_of(one.scope));
            continue;
        }
        const std::vector<TokenSpan> chosen = template_parameters_of(code, one);
        if (has_default_from(parameters_of(code, one), argument_count) || has_default_from(chosen, given))
            return Implicit::defaults;
        kernel_spaces.insert(key_of(one.scope));
        const std::size_t namesakes = ++(one.body == no_token ? prototypes : definitions)[key_of(one.scope)];
        chooses = chooses || namesakes > 1 || chosen.size() > given ||
                  (!chosen.empty() && contains_token(chosen.back(), "..."_id));
    }
    // A host function is an overload too, and so is what two namespaces declare where both are in sight.
    const bool is_bare = name.parts.size() == 1;
    for (const Symbol space : kernel_spaces)
        chooses = chooses || function_spaces.contains(space) ||
                  (is_bare && definitions.size() + function_spaces.size() > 1);
    return chooses ? Implicit::choice : Implicit::nothing;
}

WrittenHeads::WrittenHeads(const UsersFile& file)
    : tokens(without_directives(file)), code(tokens), outlines(outline_file(code, store)) {}

}  // namespace warptune::patch
