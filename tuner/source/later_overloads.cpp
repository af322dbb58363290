#include "tuner/source/later_overloads.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/input_error.hpp"

namespace warptune {
namespace {

bool takes(const Code& code, const Outline& function, std::size_t argument_count) {
    const std::vector<TokenSpan> parameters = parameters_of(code, function);
    return parameters.size() == argument_count || std::ranges::any_of(parameters, [](TokenSpan parameter) {
               return contains_token(parameter, "="_id) || contains_token(parameter, "..."_id);
           });
}

bool is_in_sight(const std::vector<Outline>& outlines, const Outline& caller, const Outline& function) {
    const auto shows_it = [&](const Outline& one) {
        return one.kind == DeclarationKind::using_directive && !one.qualifiers.empty() &&
               one.qualifiers.back()->id == function.scope->name->id && is_within(caller.scope, one.scope);
    };
    return is_within(caller.scope, function.scope) || std::ranges::any_of(outlines, shows_it);
}

// Whether the qualifier at `at` could name that namespace.
bool is_named_by(const std::vector<Outline>& outlines, TokenSpan tokens, std::size_t at,
                 const NamespaceScope* scope) {
    if (!scope) return is_global_qualifier(tokens, at + 1);
    const auto leads_there = [&](const Outline& one) {
        return (one.kind == DeclarationKind::namespace_alias ||
                one.kind == DeclarationKind::using_directive) &&
               !one.qualifiers.empty() && one.qualifiers.back()->id == scope->name->id;
    };
    return scope->is_inline || id_at(tokens, at) == scope->name->id ||
           std::ranges::any_of(outlines, leads_there);
}

// Such as `relu(std::vector<float>&)`. If a call did choose it, the build would say so.
bool is_for_host_data(const Code& code, const Outline& function) {
    const auto is_indirect = [](TokenSpan parameter) {
        return contains_token(parameter, "*"_id) || contains_token(parameter, "&"_id) ||
               contains_token(parameter, "::"_id);
    };
    return !function.on_device && !function.is_constexpr &&
           std::ranges::any_of(parameters_of(code, function), is_indirect);
}

// The winner takes such functions from their namespace by name, which leaves out those of its unnamed one.
void require_one_namespace(const std::vector<const Outline*>& functions, const Outline& caller) {
    for (const Outline* one : functions)
        for (const Outline* other : functions)
            if (one->scope && one->is_in_unnamed && !other->is_in_unnamed &&
                key_of(one->scope) == key_of(other->scope) && is_within(caller.scope, one->scope))
                throw InputError(fmt::format(
                    "it calls {}, which has overloads both in an unnamed namespace ({}) and around it ({}); "
                    "put them together",
                    one->names[0]->text(), one->names[0]->place.text(), other->names[0]->place.text()));
}

void require_same_calls(const Code& code, const std::vector<Outline>& outlines, const Outline& caller) {
    for (std::size_t at = caller.body; at < caller.end; at++) {
        if (!code.tokens[at]->is_name() || code.id(at + 1) != "("_id || is_member_access(code.tokens, at))
            continue;
        const std::size_t argument_count =
            split_at_commas(code.tokens.subspan(at + 2, skip_group(code.tokens, at + 1) - at - 3)).size();
        std::vector<const Outline*> functions =
            outlines_named(outlines, code.id(at), DeclarationKind::function);
        std::erase_if(functions, [&](const Outline* function) {
            return function->parameters == no_token || function->is_broken ||
                   !takes(code, *function, argument_count) || is_for_host_data(code, *function) ||
                   !(code.id(at - 1) == "::"_id ? is_named_by(outlines, code.tokens, at - 2, function->scope)
                                                : is_in_sight(outlines, caller, *function));
        });
        require_one_namespace(functions, caller);
        std::set<Symbol> seen;
        for (const Outline* function : functions) {
            const Symbol types = parameter_types_hash(code, *function);
            if (function->begin <= caller.begin) seen.insert(types);
            // A template may be meant to find it by its arguments, when it is instantiated.
            if (seen.contains(types) || (caller.is_template && seen.empty()) ||
                !function->qualifiers.empty() || !function->arguments.empty())
                continue;
            throw InputError(fmt::format(
                "it calls {}, and a copy of it would also see the overload at {}, which it does not; rename "
                "that one, or declare it before {}",
                code.tokens[at]->text(), function->names[0]->place.text(),
                caller.kind == DeclarationKind::kernel ? "the kernel" : caller.names[0]->text()));
        }
    }
}

}  // namespace

std::vector<const Declaration*> later_overloads(const Unit& unit) {
    const std::vector<Declaration>& all = unit.declarations();
    const std::span earlier = std::span(all).first(unit.data().kernel + 1);
    std::vector<const Declaration*> found;
    for (std::size_t index = earlier.size(); index < all.size(); index++) {
        const Declaration& later = all[index];
        if (later.kind != DeclarationKind::function || later.is_library || later.parameter_types == 0)
            continue;
        const auto is_namesake = [&](const Declaration& one) {
            return one.kind == DeclarationKind::function && one.names[0]->id == later.names[0]->id;
        };
        const auto expects_it = [&](const Declaration& one) {
            if (is_namesake(one) && one.parameter_types == later.parameter_types) return true;
            // A class that names it, or a variable, would have to move with it.
            if (one.kind == DeclarationKind::type || one.kind == DeclarationKind::variable)
                return contains_token(one.expanded, later.names[0]->id);
            const bool calls_it =
                std::ranges::count(one.needs, index) > 0 &&
                (!is_namesake(one) || std::ranges::count(one.expanded, later.names[0]->id, &Token::id) > 1);
            return calls_it && contains_token(one.expanded, "template"_id);
        };
        if (std::ranges::any_of(earlier, is_namesake) && std::ranges::none_of(earlier, expects_it))
            found.push_back(&later);
    }
    return found;
}

void require_same_overloads(const Unit& unit, const Code& code, const std::vector<Outline>& outlines,
                            std::string_view winners) {
    for (const Declaration& declaration : unit.declarations()) {
        const bool is_kernel = &declaration == &unit.kernel();
        if (!is_kernel && declaration.kind != DeclarationKind::function) continue;
        const Token& name = *declaration.names[0];
        if (!is_kernel && winners.find(fmt::format("{}_tuned", name.text())) == winners.npos) continue;
        for (const Outline* one : outlines_named(outlines, name.id, declaration.kind))
            if (one->body != no_token && one->names[0]->place.text() == name.place.text())
                require_same_calls(code, outlines, *one);
    }
}

}  // namespace warptune
