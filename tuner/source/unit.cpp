#include "tuner/source/unit.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "tuner/source/name_index.hpp"
#include "tuner/source/preprocessor.hpp"

namespace warptune {
namespace {

std::vector<KernelParameter> with_names(const std::vector<TokenSpan>& list) {
    std::vector<KernelParameter> parameters;
    parameters.reserve(list.size());
    for (const TokenSpan tokens : list) parameters.push_back({tokens, declared_name(tokens)});
    return parameters;
}

Outline outline_of(const Code& code) {
    return outline_declaration(code, 0, code.tokens.size(), false);
}

// The braces that end `tokens`, with what is between them; empty if they end otherwise.
TokenSpan final_block(TokenSpan tokens) {
    if (tokens.back()->id != "}"_id) return {};
    int depth = 0;
    for (std::size_t at = tokens.size(); at-- > 0;) {
        depth += (tokens[at]->id == "}"_id) - (tokens[at]->id == "{"_id);
        if (depth == 0) return tokens.subspan(at);
    }
    return {};
}

}  // namespace

const std::set<std::string>& Unit::used_macros() const {
    return data_->context->used_macros;
}

std::string Unit::fingerprint() const {
    return fmt::format("{:016x}", data_->hash);
}

const std::vector<std::string>& Unit::missing_includes() const {
    return data_->context->missing_includes;
}

KernelParts Unit::kernel_parts() const {
    const TokenSpan tokens = kernel().expanded;
    const Code code(tokens);
    const Outline outline = outline_of(code);
    const std::size_t header_end = outline.is_template ? skip_angles(tokens, 1) : 0;
    const std::size_t name_begin = outline.name_at - 2 * outline.qualifiers.size();
    KernelParts parts{.template_header = tokens.first(header_end),
                      .specifiers = tokens.subspan(header_end, std::max(name_begin, header_end) - header_end),
                      .name = tokens[outline.name_at],
                      .parameters = with_names(parameters_of(code, outline)),
                      .body = tokens.subspan(outline.body),
                      .written_body = final_block(kernel().written)};
    if (header_end > 2)
        parts.template_parameters = with_names(split_at_commas(tokens.subspan(2, header_end - 3)));
    if (parts.written_body.empty() || parts.written_body[0] != parts.body[0]) parts.written_body = parts.body;
    return parts;
}

std::vector<std::string> Unit::parameter_names() const {
    std::vector<std::string> names;
    for (const KernelParameter& parameter : kernel_parts().parameters)
        names.push_back(parameter.name ? std::string(parameter.name->text())
                                       : fmt::format("arg{}", names.size()));
    return names;
}

const Declaration* Unit::find(TokenSpan qualified_name) const {
    const Declaration* best = nullptr;
    ScopeMatch best_match = ScopeMatch::none;
    for (const Declaration& declaration : declarations()) {
        if (qualified_name.empty() || !contains_token(declaration.names, qualified_name.back()->id)) continue;
        const ScopeMatch match =
            match_scope(declaration.home, qualified_name.first(qualified_name.size() - 1));
        if (match > best_match) best = &declaration;
        best_match = std::max(best_match, match);
    }
    return best;
}

Tokens Unit::expand(std::string_view text, TokenStore& store) const {
    return Expander(data_->context->macros, store).expand(store.tokenize(text));
}

}  // namespace warptune
