#include "tuner/patch/later_overloads.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/input_error.hpp"

namespace warptune::patch {
namespace {

// The same for a function's prototype and its definition.
Symbol parameter_types_hash(const Code& code, const Outline& function) {
    Symbol hash = 0;
    for (const TokenSpan parameter : parameters_of(code, function)) {
        Tokens type(parameter.begin(), std::ranges::find(parameter, "="_id, &Token::id));
        std::erase(type, declared_name(parameter));
        std::erase_if(type, [](const Token* token) {
            return token->id == "const"_id || token->id == "__restrict__"_id;
        });
        hash = join_symbols(hash, hash_of(type));
    }
    return hash;
}

bool takes(const Code& code, const Outline& function, std::size_t argument_count) {
    const std::vector<TokenSpan> parameters = parameters_of(code, function);
    return parameters.size() == argument_count || std::ranges::any_of(parameters, [](TokenSpan parameter) {
               return contains_token(parameter, "="_id) || contains_token(parameter, "..."_id);
           });
}

}  // namespace

void require_same_overloads(const TunedSource& source) {
    const Code& code = source.code();
    const std::vector<const Outline*> kernels = source.declared(source.name().id, DeclarationKind::kernel);
    const auto found = std::ranges::find_if(kernels, [&](const Outline* one) {
        return one->body != no_token && one->names[0]->place.text() == source.name().place.text();
    });
    if (found == kernels.end()) return;
    const Outline& kernel = **found;
    for (std::size_t at = kernel.body; at < kernel.end; at++) {
        if (!code.tokens[at]->is_name() || code.id(at + 1) != "("_id || is_member_access(code.tokens, at))
            continue;
        const std::size_t argument_count =
            split_at_commas(code.tokens.subspan(at + 2, skip_group(code.tokens, at + 1) - at - 3)).size();
        std::set<Symbol> seen;
        for (const Outline* function : source.declared(code.id(at), DeclarationKind::function)) {
            const bool is_in_sight = code.id(at - 1) == "::"_id || is_within(kernel.scope, function->scope);
            if (!is_in_sight || function->parameters == no_token || function->is_broken) continue;
            const Symbol types = parameter_types_hash(code, *function);
            if (function->begin < kernel.begin) seen.insert(types);
            // A template may be meant to find it by its arguments, when it is instantiated.
            if (seen.contains(types) || (kernel.is_template && seen.empty()) ||
                !function->qualifiers.empty() || !function->arguments.empty() ||
                !takes(code, *function, argument_count))
                continue;
            throw InputError(fmt::format(
                "it calls {}, and a copy of it would also see the overload at {}, which it does not; rename "
                "that one, or declare it before the kernel",
                code.tokens[at]->text(), function->names[0]->place.text()));
        }
    }
}

}  // namespace warptune::patch
