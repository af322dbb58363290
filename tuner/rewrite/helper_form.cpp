// Finds whether a copy of a helper, under another name, would do just what the helper does.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "tuner/rewrite/call_graph.hpp"

namespace warptune {
namespace {

using syntax::Node;

bool is_specialisation(const Code& code, const Outline& outline) {
    return !outline.arguments.empty() || (outline.is_template && code.id(outline.begin + 2) == ">"_id);
}

// A `static` where the tree shows no variable may declare anything.
bool keeps_state(const Code& code, const syntax::Tree& tree, const Node& body) {
    bool changes = false;
    std::set<std::size_t> shown;
    walk(body, [&](const Node& node) {
        if (!node.is_static) return;
        const syntax::Type* type = &tree.type_of(node);
        while (!type->is_const && type->kind == syntax::Type::Kind::array) type = &tree.types[type->element];
        changes |= !type->is_const;
        for (std::size_t at = node.begin; at < node.end; at++) shown.insert(at);
    });
    for (std::size_t at = body.begin; at < body.end; at++)
        changes |= code.id(at) == "__shared__"_id ||
                   (code.id(at) == "static"_id && code.id(at + 1) != "constexpr"_id && !shown.contains(at));
    return changes;
}

std::string why_no_copy(const Code& code, const Outline& outline) {
    const TokenSpan tokens = code.tokens.first(outline.end);
    if (!outline.qualifiers.empty()) return "is defined outside its class or namespace";
    if (is_specialisation(code, outline)) return "is a specialisation";
    if (contains_token(tokens.subspan(outline.begin), "..."_id)) return "has a parameter pack";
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

bool is_public(const Code& code, const Outline& type, const Token* member) {
    bool is_open = true;
    for (std::size_t at = type.specifiers; at < type.body; at++) is_open &= code.id(at) != "class"_id;
    for (std::size_t at = type.body + 1; at < type.end && code.tokens[at] != member;
         at = code.id(at) == "{"_id ? code.partner(at) : at + 1) {
        if (code.id(at) == "public"_id) is_open = true;
        if (code.id(at) == "private"_id || code.id(at) == "protected"_id) is_open = false;
    }
    return is_open;
}

// Why the members that `form.edits` name through `self` cannot be used that way; else empty.
std::string why_self_differs(const Code& code, const Outline& type, const std::vector<Outline>& members,
                             const HelperForm& form) {
    std::size_t copying_lambda = form.outline.body;
    while (copying_lambda < form.outline.end &&
           (code.id(copying_lambda) != "["_id || code.id(copying_lambda + 1) != "="_id))
        copying_lambda++;
    for (const CodeEdit& edit : form.edits) {
        // It holds a pointer to the object, but would hold a copy of `self`.
        if (edit.begin > copying_lambda) return "has a lambda that may capture `this` by [=]";
        const Symbol used = code.id(edit.begin + (code.id(edit.begin) == "this"_id ? 2 : 0));
        for (const Outline& member : members)
            for (const Token* name : member.names)
                if (name->id == used && !member.is_function() && !is_public(code, type, name))
                    return "uses a member that is not public";
    }
    return "";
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
    return name_members(code, members, function, form) ? why_self_differs(code, type, members, form)
                                                       : "names a type or a static member of its class";
}

}  // namespace

HelperForm helper_form(const Declaration& declaration, const syntax::Tree& tree,
                       const syntax::Function& function) {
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
    if (form.why_fixed.empty() && keeps_state(code, tree, function.body))
        form.why_fixed = "has a static or __shared__ variable";
    return form;
}

}  // namespace warptune
