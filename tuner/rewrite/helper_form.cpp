// Finds whether a copy of a helper, under another name, would do just what the helper does.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "tuner/rewrite/call_graph.hpp"

namespace warptune {
namespace {

using syntax::Node;

bool is_specialisation(const Code& code, const Outline& outline) {
    return !outline.arguments.empty() || (outline.is_template && code.id(outline.begin + 2) == ">"_id);
}

bool keeps_state(TokenSpan body) {
    for (std::size_t at = 0; at < body.size(); at++) {
        const Symbol next = id_at(body, at + 1);
        const bool is_constant =
            next == "constexpr"_id || (next == "const"_id && id_at(body, at + 3) != "*"_id);
        if (body[at]->id == "__shared__"_id || (body[at]->id == "static"_id && !is_constant)) return true;
    }
    return false;
}

std::string why_no_copy(const Code& code, const Outline& outline) {
    const TokenSpan tokens = code.tokens.first(outline.end);
    if (!outline.qualifiers.empty()) return "is defined outside its class or namespace";
    if (is_specialisation(code, outline)) return "is a specialisation";
    if (contains_token(tokens.subspan(outline.begin), "..."_id)) return "has a parameter pack";
    if (keeps_state(tokens.subspan(outline.body))) return "has a static or __shared__ variable";
    if (outline.is_operator && !opens_group(code.id(outline.name_at))) return "is an operator";
    return outline.is_friend ? "is a friend" : "";
}

// Outside the class, its members have to be named through `self`. Returns false if one cannot be.
bool name_members(const Code& code, const std::vector<Outline>& members, const syntax::Function& function,
                  HelperForm& form) {
    std::map<std::size_t, const Node*> named;
    const auto note = [&](const Node& node) {
        if (node.kind == Node::Kind::variable || node.kind == Node::Kind::name ||
            node.kind == Node::Kind::member || node.kind == Node::Kind::call)
            named[node.name_at] = &node;
    };
    for (const Node& parameter : function.parameters) note(parameter);
    walk(function.body, note);
    const Outline& own = form.outline;
    for (std::size_t at = own.begin; at < own.end; at++) {
        const Token& token = *code.tokens[at];
        if (token.id == "this"_id)
            form.edits.push_back({0, at, at + 1, fmt::format("(&{})", self_name), "", true});
        if (token.id == "operator"_id && at != function.name_at) return false;
        const auto declares = [&](const Outline& member) { return contains_token(member.names, token.id); };
        if (!token.is_name() || at == own.name_at || is_member_access(code.tokens, at) ||
            std::ranges::none_of(members, declares))
            continue;
        if (!named.contains(at)) return false;
        const Node& node = *named.at(at);
        const bool is_local =
            node.kind == Node::Kind::variable ||
            (node.kind == Node::Kind::name && node.target >= own.begin && node.target < own.end);
        if (is_local) continue;
        if (node.kind != Node::Kind::member && !node.has_object) return false;
        form.edits.push_back({0, at, at + 1, fmt::format("{}.{}", self_name, token.text()), "", true});
    }
    return true;
}

std::string why_no_member_copy(const Code& code, const Outline& type, const syntax::Function& function,
                               HelperForm& form) {
    const std::vector<Outline> members = outline_members(code, type);
    const auto found = std::ranges::find_if(members, [&](const Outline& member) {
        return member.is_function() && member.begin <= function.name_at &&
               function.name_at < member.parameters;
    });
    if (found == members.end() || found->body == no_token || type.names.empty())
        return "is a member of a nested class";
    const Outline& own = form.outline = *found;
    if (std::string why = why_no_copy(code, own); !why.empty()) return why;
    const TokenSpan header = code.tokens.first(type.is_template ? skip_angles(code.tokens, 1) : 0);
    const auto hides_names = [](const Outline& member) {
        return member.kind == DeclarationKind::type && member.names.empty();
    };
    if (type.bases != no_token || is_specialisation(code, type) || contains_token(header, "..."_id) ||
        std::ranges::any_of(members, hides_names))
        return "is a member of a class that has a base, a pack or an anonymous part, or is a specialisation";
    if (own.is_template || (own.is_static && type.is_template)) return "is a member template";

    std::vector<std::string_view> arguments;
    if (type.is_template)
        for (const TokenSpan parameter : split_at_commas(header.subspan(2, header.size() - 3))) {
            if (!declared_name(parameter)) return "is a member of a template with an unnamed parameter";
            arguments.push_back(declared_name(parameter)->text());
        }
    const std::size_t after = code.partner(own.parameters) + 1;
    const bool is_const = code.id(after) == "const"_id;
    if (is_const) form.edits.push_back({0, after, after + 1, "", "", true});
    if (!own.is_static)
        form.self =
            fmt::format("{}{}{}& {}", is_const ? "const " : "", type.names[0]->text(),
                        type.is_template ? fmt::format("<{}>", fmt::join(arguments, ", ")) : "", self_name);
    form.template_header = spell(header);
    form.is_member = true;
    return name_members(code, members, function, form) ? "" : "names a type or a static member of its class";
}

}  // namespace

HelperForm helper_form(const Declaration& declaration, const syntax::Function& function) {
    const Code code(declaration.expanded);
    HelperForm form{.outline = outline_declaration(code, 0, code.tokens.size(), false)};
    const Outline whole = form.outline;
    if (whole.kind == DeclarationKind::type && whole.body != no_token)
        form.why_fixed = why_no_member_copy(code, whole, function, form);
    else if (declaration.is_library || whole.kind != DeclarationKind::function ||
             function.name_at >= whole.parameters)
        form.why_fixed = "is not a plain function";
    else
        form.why_fixed = why_no_copy(code, whole);
    return form;
}

}  // namespace warptune
