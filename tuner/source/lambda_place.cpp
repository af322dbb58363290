#include "tuner/source/lambda_place.hpp"

#include <algorithm>

namespace warptune {
namespace {

bool may_start_local_declaration(Symbol id) {
    switch (id) {
        case "class"_id:
        case "const"_id:
        case "constexpr"_id:
        case "enum"_id:
        case "namespace"_id:
        case "static"_id:
        case "struct"_id:
        case "typedef"_id:
        case "using"_id: return true;
        default: return false;
    }
}

void add_members(const WholeFile& file, const Defined& type, std::vector<const Defined*>& seen,
                 ClassMembers& members) {
    if (std::ranges::count(seen, &type) > 0) return;
    seen.push_back(&type);
    const Outline& outline = type.outline;
    const TokenSpan tokens = file.code.tokens.first(outline.end).subspan(outline.specifiers);
    for (const Symbol word : {"class"_id, "private"_id, "protected"_id})
        members.hides_some = members.hides_some || contains_token(tokens, word);
    for (const Outline& member : outline_members(file.code, outline)) {
        if (member.is_friend || member.is_operator) continue;
        for (const Token* name : member.names) {
            const bool is_declarator = member.has_declarators && name == member.names.back();
            const bool needs_object =
                member.is_function() || member.kind == DeclarationKind::variable || is_declarator;
            if (name->id != outline.names[0]->id)
                members.needs_object.try_emplace(name->id, needs_object && !member.is_static);
        }
    }
    if (outline.bases == no_token) return;
    for (const TokenSpan base :
         split_at_commas(file.code.tokens.first(outline.body).subspan(outline.bases))) {
        const auto first =
            static_cast<std::size_t>(std::ranges::find_if(base, &Token::is_name) - base.begin());
        const Tokens parts = read_qualified_name(base, first).parts;
        for (const Defined& other : file.types)
            if (!parts.empty() && other.outline.names[0]->id == parts.back()->id)
                add_members(file, other, seen, members);
    }
}

}  // namespace

std::vector<LambdaPlace> device_lambdas(const Code& code, const Defined& function) {
    std::vector<LambdaPlace> lambdas;
    const std::size_t end = function.outline.end;
    for (std::size_t at = function.outline.body; at < end; at++) {
        if (code.id(at) != "["_id || code.partner(at) >= end) continue;
        LambdaPlace lambda{.function = &function, .begin = at, .head = code.partner(at) + 1};
        bool on_device = false;
        for (; code.id(lambda.head) == "__host__"_id || code.id(lambda.head) == "__device__"_id;
             lambda.head++)
            on_device = on_device || code.id(lambda.head) == "__device__"_id;
        if (!on_device) continue;
        for (lambda.body = lambda.head; lambda.body < end && code.id(lambda.body) != "{"_id;)
            lambda.body =
                opens_group(code.id(lambda.body)) ? skip_group(code.tokens, lambda.body) : lambda.body + 1;
        if (lambda.body >= end || code.partner(lambda.body) >= end) continue;
        at = code.partner(lambda.body);
        lambda.end = at + 1;
        lambdas.push_back(lambda);
    }
    return lambdas;
}

std::vector<Outline> declarations_before(const Code& code, const LambdaPlace& lambda) {
    std::vector<Outline> found;
    for (std::size_t at = lambda.function->outline.body + 1; at < lambda.begin;) {
        const Symbol before = code.id(at - 1);
        const bool starts_statement = before == ";"_id || before == "{"_id || before == "}"_id;
        if (opens_group(code.id(at)) && code.partner(at) < lambda.begin) {
            at = code.partner(at) + 1;
        } else if (starts_statement && may_start_local_declaration(code.id(at))) {
            const Outline outline = outline_declaration(code, at, lambda.begin, false);
            const bool is_whole = code.id(outline.end - 1) == ";"_id && !outline.is_broken;
            const bool is_variable = outline.kind == DeclarationKind::variable || outline.has_declarators;
            if (is_whole && !outline.is_function() &&
                (!is_variable || outline.is_constant || outline.is_constexpr))
                found.push_back(outline);
            at = is_whole ? outline.end : at + 1;
        } else {
            at++;
        }
    }
    return found;
}

std::optional<ClassMembers> class_members(const WholeFile& file, std::string_view name) {
    ClassMembers members;
    std::vector<const Defined*> seen;
    for (const Defined& type : file.types)
        if (type.name == name) add_members(file, type, seen, members);
    return seen.empty() ? std::nullopt : std::optional(members);
}

}  // namespace warptune
