#include "tuner/source/members.hpp"

#include <algorithm>

namespace warptune {
namespace {

using FoundMembers = std::optional<DataMembers>;

bool differ(const FoundMembers& a, const FoundMembers& b) {
    return !a || !b || a->is_complete != b->is_complete ||
           !std::ranges::equal(a->named, b->named, {}, &DataMember::name, &DataMember::name);
}

// The access after any `public`, `protected` or `private` among the tokens.
bool is_public_after(TokenSpan tokens, bool is_public) {
    for (const Token* token : tokens)
        if (token->id == "public"_id || token->id == "protected"_id || token->id == "private"_id)
            is_public = token->id == "public"_id;
    return is_public;
}

void append(DataMembers& all, FoundMembers more, bool is_public) {
    all.is_complete = all.is_complete && more && more->is_complete;
    if (!more) return;
    for (DataMember& member : more->named) {
        member.is_public = member.is_public && is_public;
        if (std::erase_if(all.named, [&](const DataMember& other) { return other.name == member.name; }) > 0)
            all.is_complete = false;
        all.named.push_back(std::move(member));
    }
}

class MemberFinder {
public:
    explicit MemberFinder(const Unit& unit) : unit_(unit) {}

    // Empty where the tokens do not tell.
    FoundMembers of_type(TokenSpan type) {
        constexpr int most_lookups = 200;
        if (++lookups_ > most_lookups) return std::nullopt;
        const auto first = std::ranges::find_if(type, &Token::is_name);
        const QualifiedName name = read_qualified_name(type, static_cast<std::size_t>(first - type.begin()));
        const TokenSpan parts = name.parts;
        // It may start with a program's namespace for the unit, and end with nested classes.
        for (std::size_t skipped = 0; skipped < std::min<std::size_t>(2, parts.size()); skipped++)
            for (std::size_t end = parts.size(); end > skipped; end--)
                if (const Declaration* found = unit_.find(parts.subspan(skipped, end - skipped)))
                    return of_name(*found, parts.subspan(end - 1), name.arguments);
        return std::nullopt;
    }

private:
    // Without a specialisation that is spelled like `arguments`, all that could apply must agree.
    FoundMembers of_name(const Declaration& first, TokenSpan path, TokenSpan arguments) {
        std::vector<FoundMembers> answers;
        for (const Declaration& declaration : unit_.declarations()) {
            if (key_of(declaration.home) != key_of(first.home) ||
                !contains_token(declaration.names, path[0]->id))
                continue;
            const Code code(declaration.expanded);
            const Outline outline = outline_declaration(code, 0, code.tokens.size(), false);
            if (outline.kind != DeclarationKind::type || outline.body == no_token ||
                !outline.qualifiers.empty()) {
                if (&declaration == &first && outline.kind == DeclarationKind::alias)
                    answers.push_back(of_alias(code, outline));
                if (!answers.empty() && !answers.back()) answers.pop_back();
                continue;
            }
            const bool is_explicit = code.id(0) == "template"_id && code.id(2) == ">"_id;
            if (is_explicit && hash_of(outline.arguments) == hash_of(arguments))
                return of_class(code, outline, path.subspan(1));
            if (!is_explicit) answers.push_back(of_class(code, outline, path.subspan(1)));
        }
        const bool agree = std::ranges::adjacent_find(answers, differ) == answers.end();
        return agree && !answers.empty() ? answers[0] : std::nullopt;
    }

    FoundMembers of_alias(const Code& code, const Outline& alias) {
        const auto equals = std::ranges::find(code.tokens.subspan(alias.specifiers), "="_id, &Token::id);
        const TokenSpan target = equals == code.tokens.end()
                                     ? code.tokens.first(std::min(alias.name_at, code.tokens.size()))
                                     : TokenSpan(equals, code.tokens.end());
        return contains_token(target, alias.names[0]->id) ? std::nullopt : of_type(target);
    }

    FoundMembers of_class(const Code& code, const Outline& type, TokenSpan nested) {
        const std::vector<Outline> members = outline_members(code, type);
        if (!nested.empty()) {
            for (const Outline& member : members)
                if (member.kind == DeclarationKind::type && member.body != no_token &&
                    contains_token(member.names, nested[0]->id))
                    return of_class(code, member, nested.subspan(1));
            return std::nullopt;
        }
        DataMembers all;
        const TokenSpan head = code.tokens.first(type.body).subspan(type.specifiers);
        bool is_public = !contains_token(head, "class"_id);
        if (type.bases != no_token && !type.is_enum)
            for (const TokenSpan base :
                 split_at_commas(code.tokens.subspan(type.bases, type.body - type.bases)))
                append(all, of_type(base), is_public_after(base, is_public));
        std::size_t at = type.body;
        for (const Outline& member : members) {
            is_public = is_public_after(code.tokens.subspan(at, member.begin - at), is_public);
            append(all, of_member(code, member), is_public);
            at = member.end;
        }
        return all;
    }

    FoundMembers of_member(const Code& code, const Outline& member) {
        DataMembers found;
        if (member.is_bit_field) return std::nullopt;
        if (member.is_static || member.is_friend) return found;
        const bool is_type = member.kind == DeclarationKind::type && member.body != no_token;
        if (is_type && member.names.empty())
            return of_class(code, member, {});  // an anonymous union or struct
        if (member.kind != DeclarationKind::variable && !member.has_declarators) return found;
        const TokenSpan declarators =
            is_type ? code.tokens.first(member.end).subspan(code.partner(member.body)) : code.tokens;
        const bool is_unnamed = is_type && !member.is_enum && member.name_at > member.body;
        for (const Token* name : member.names)
            if (std::ranges::find(declarators, name) != declarators.end())
                found.named.push_back(
                    {.name = std::string(name->text()),
                     .of_unnamed_type = is_unnamed ? of_class(code, member, {}) : std::nullopt});
        return found;
    }

    const Unit& unit_;
    int lookups_ = 0;
};

}  // namespace

DataMembers data_members(const Unit& unit, std::string_view type) {
    TokenStore store;
    return MemberFinder(unit).of_type(store.tokenize(type)).value_or(DataMembers{.is_complete = false});
}

}  // namespace warptune
