#include "tuner/source/closure.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "tuner/source/locals.hpp"

namespace warptune {
namespace {

// The sign by which a token would call an operator function.
Symbol operator_sign(const Token& token) {
    const bool has_suffix =
        token.kind == TokenKind::number && token.text().find('_') != std::string_view::npos;
    return has_suffix ? "\"\""_id : token.id;
}

Symbol sign_of_operator(const Outline& function) {
    return function.names[0]->kind == TokenKind::literal ? "\"\""_id : function.names[0]->id;
}

// A declaration's tokens without the blocks that are nested in its own, such as its methods' bodies.
Tokens outside_functions(TokenSpan tokens) {
    Tokens outer;
    int depth = 0;
    for (const Token* token : tokens) {
        depth += (token->id == "{"_id) - (token->id == "}"_id);
        if (depth <= 1) outer.push_back(token);
    }
    return outer;
}

bool is_deduction_guide(const Code& code, const Outline& outline) {
    return outline.is_function() && !outline.is_broken && outline.name_at == outline.specifiers &&
           code.id(code.partner(outline.parameters) + 1) == "->"_id;
}

// The toolkit's complex numbers are other names for float2 and double2.
bool is_of_complex_numbers(std::string_view name) {
    return name.find("Complex") != std::string_view::npos || name.starts_with("cuC");
}

}  // namespace

Closure::Closure(const Code& code, const std::vector<Outline>& outlines, const NameIndex& index,
                 TokenStore& store)
    : candidates(outlines.size()), code_(code), outlines_(outlines), index_(index), store_(store) {
    mentioned.insert("uint3"_id);  // the type of threadIdx
    for (std::size_t k = 0; k < outlines.size(); k++) {
        if (outlines[k].kind == DeclarationKind::directive) keep(k);
        if (outlines[k].is_operator && !outlines[k].names.empty()) operators_.push_back(k);
    }
}

void Closure::keep_root(std::size_t index, const std::vector<Edit>& edits) {
    candidates[index].edits = edits;
    keep(index);
}

void Closure::keep_mentioned(TokenSpan tokens) {
    scan(tokens, from_root);
}

void Closure::prepare(std::size_t index) {
    Prospect& candidate = candidates[index];
    if (!candidate.tokens.empty()) return;
    std::ranges::move(device_edits(code_, outlines_[index]), std::back_inserter(candidate.edits));
    candidate.tokens = surviving_tokens(code_, outlines_[index], candidate.edits);
}

void Closure::keep(std::size_t index) {
    if (is_kept(index)) return;
    prepare(index);
    candidates[index].state = Prospect::State::kept;
    to_scan_.push_back(index);
}

void Closure::request(std::size_t index) {
    Prospect& candidate = candidates[index];
    if (candidate.state != Prospect::State::unseen) return;
    const Outline& outline = outlines_[index];
    if (const std::string why = why_not_on_device(index); !why.empty()) {
        candidate.state = Prospect::State::refused;
        const Token& name = *code_.tokens[outline.name_at == no_token ? outline.begin : outline.name_at];
        const std::string_view text = (outline.name_at == no_token ? *outline.names[0] : name).text();
        refusals.emplace(text,
                         fmt::format("{}: note: '{}' was left out because {}", name.place.text(), text, why));
    } else if (is_ready(index)) {
        keep(index);
    } else {
        candidate.state = Prospect::State::waiting;
        waiting_.push_back(index);
    }
}

// Host code is met whenever it shares a name with one of the kernel's locals, so it is no error here.
std::string Closure::why_not_on_device(std::size_t index) {
    const Outline& outline = outlines_[index];

    if (outline.on_device || (outline.is_function() && (outline.is_constexpr || outline.has_initializer)))
        return {};
    if (is_deduction_guide(code_, outline)) return {};
    if (outline.is_function()) return "it is a host function; mark it __device__";
    const bool is_variable = outline.kind == DeclarationKind::variable;
    if (is_variable && !((outline.is_constant || outline.is_constexpr) && outline.has_initializer))
        return "it is a host variable; make it constexpr, __constant__ or an argument";
    if (outline.is_broken) return "its brackets do not pair up";
    prepare(index);
    const Tokens& tokens = candidates[index].tokens;
    // Without a specialisation or a constant, code could still compile and mean something else.
    const bool must_stay = outline.is_constexpr || !outline.arguments.empty();
    std::string name = find_host_name(must_stay ? outline.arguments : TokenSpan(outside_functions(tokens)));
    const auto is_host_only = [&](std::size_t other) {
        const Outline& used = outlines_[other];
        const bool has_space =
            used.is_function() || (used.kind == DeclarationKind::variable && !used.is_constant);
        return has_space && !used.on_device && !used.is_constexpr;
    };
    for (std::size_t at = 1; is_variable && !outline.is_constexpr && name.empty() && at < tokens.size();
         at++) {
        const auto& known = index_.find(tokens[at]->id);
        const bool is_member = tokens[at - 1]->id == "."_id || tokens[at - 1]->id == "::"_id;
        if (!is_member && !known.empty() && std::ranges::all_of(known, is_host_only))
            name = tokens[at]->text();
    }
    return name.empty() ? "" : fmt::format("it uses {}, which device code cannot", name);
}

// A specialisation, an operator or one of many overloads is of no use until the types that it is for are.
bool Closure::is_ready(std::size_t index) const {
    const Outline& outline = outlines_[index];
    const auto is_class = [&](std::size_t other) { return outlines_[other].kind == DeclarationKind::type; };
    const TokenSpan template_header = code_.tokens.first(outline.specifiers).subspan(outline.begin);
    const auto is_absent_class = [&](const Token* token) {
        const auto& known = index_.find(token->id);
        return !known.empty() && !contains_token(template_header, token->id) &&
               token->id != outline.names[0]->id && !mentioned.contains(token->id) &&
               std::ranges::all_of(known,
                                   [&](std::size_t other) { return is_class(other) && !is_kept(other); });
    };
    if (std::ranges::any_of(outline.arguments, is_absent_class)) return false;
    if (outline.parameters == no_token || outline.is_broken) return true;
    if (!outline.is_operator &&
        (!outline.qualifiers.empty() || index_.find(outline.names[0]->id).size() <= 2))
        return true;

    bool any_absent = false;
    bool any_present = false;
    for (std::size_t at = outline.parameters; at < code_.partner(outline.parameters); at++) {
        const Token* token = code_.tokens[at];
        if (!token->is_name()) continue;
        if (vector_type_in(token->text()) == token->text() && !mentioned.contains(token->id)) return false;
        (is_absent_class(token) ? any_absent : any_present) |=
            std::ranges::any_of(index_.find(token->id), is_class);
    }
    return !outline.is_operator || any_present || !any_absent;
}

void Closure::scan(TokenSpan tokens, std::size_t user) {
    const std::vector<bool> is_local = find_local_names(tokens);
    std::unordered_set<Symbol> resolved;  // names, with all around them that bears on their meaning
    for (std::size_t at = 0; at < tokens.size(); at++) {
        const Token& token = *tokens[at];
        const Symbol before = id_at(tokens, at - 1);
        if (token.kind == TokenKind::directive && token.text().starts_with("#pragma unroll ")) {
            scan(TokenSpan(store_.tokenize(token.text())).subspan(3), user);
        } else if (token.kind == TokenKind::literal && id_at(tokens, at - 2) == "_Pragma"_id &&
                   token.text().starts_with("\"unroll ")) {
            scan(TokenSpan(store_.tokenize(token.text().substr(1, token.size - 2))).subspan(1), user);
        } else if (!token.is_name()) {
            if (!operators_.empty()) mentioned.insert(operator_sign(token));
        } else if (!is_local[at] && !is_member_access(tokens, at)) {
            const bool is_new = mentioned.insert(token.id).second;
            if (is_new && !vector_type_in(token.text()).empty())
                mentioned.insert(symbol_of(vector_type_in(token.text())));
            if (is_new && is_of_complex_numbers(token.text()) && index_.find(token.id).empty())
                mentioned.insert({"float2"_id, "double2"_id});
            const Symbol qualifier = before == "::"_id ? id_at(tokens, at - 2) : 0;
            const Symbol use = join_symbols(join_symbols(token.id, qualifier), id_at(tokens, at + 1));
            if (index_.find(token.id).empty() || (resolved.insert(use).second && !resolve(tokens, at, user)))
                note_unresolved(tokens, at);
        }
    }
}

// The innermost namespace around `user` in which the name hides those of outer ones.
const NamespaceScope* Closure::hiding_scope(Symbol name, std::size_t user) const {
    const NamespaceScope* hiding = nullptr;
    for (const std::size_t index : index_.find(name)) {
        const DeclarationKind kind = outlines_[index].kind;
        const NamespaceScope* home = index_.home(index);
        if (index <= user && (kind == DeclarationKind::variable || kind == DeclarationKind::type) &&
            outlines_[index].qualifiers.empty() && is_within(index_.home(user), home) &&
            is_within(home, hiding))
            hiding = home;
    }
    return hiding;
}

Closure::Reach Closure::reach(TokenSpan tokens, std::size_t at, std::size_t user, std::size_t index) const {
    const Outline& outline = outlines_[index];
    const NamespaceScope* home = index_.home(index);
    const Symbol before = id_at(tokens, at - 1);
    const Symbol after = id_at(tokens, at + 1);
    const auto direct_if = [](bool condition) { return condition ? Reach::direct : Reach::none; };
    if (outline.kind == DeclarationKind::kernel) return Reach::none;
    if (outline.kind == DeclarationKind::namespace_alias)
        return direct_if(after == "::"_id || before == "namespace"_id);
    if (before == "::"_id && id_at(tokens, at - 2) == "std"_id)
        return direct_if(home && home->name->id == "std"_id);
    // `T ::f()` and `a ::f()` look alike, so a spaced qualifier may be the global one.
    if (before == "::"_id)
        return direct_if(home || is_global_qualifier(tokens, at - 1) || tokens[at - 1]->lead_size > 0);
    if (user == from_root) return Reach::direct;

    const NamespaceScope* from = index_.home(user);
    if (is_library(code_, outlines_[user])) return direct_if(is_within(home, from));
    if (index_.is_visible(index, from, tokens)) {
        const NamespaceScope* hiding = from ? hiding_scope(tokens[at]->id, user) : nullptr;
        return direct_if(key_of(hiding) == key_of(home) || !is_within(hiding, home));
    }
    return outline.is_function() && after == "("_id && !is_library(code_, outline) ? Reach::by_argument
                                                                                   : Reach::none;
}

// Returns whether the file declares the name for the device.
bool Closure::resolve(TokenSpan tokens, std::size_t at, std::size_t user) {
    // What follows counts only if it was declared ahead, or is a function that a template may call.
    bool sees_later = user == from_root;
    bool found = false;
    for (const std::size_t index : index_.find(tokens[at]->id)) {
        const Outline& outline = outlines_[index];
        if (index > user && !sees_later && !(outlines_[user].is_template && outline.is_function())) continue;
        const Reach way = reach(tokens, at, user, index);
        if (way == Reach::none) continue;
        sees_later = sees_later || !outline.is_function() || outline.body == no_token || outline.is_template;
        request(index);
        if (candidates[index].state == Prospect::State::refused) continue;
        found = true;
        candidates[index].found_by_argument |= way == Reach::by_argument;
        if (user != from_root) candidates[user].needs.push_back(index);
    }
    return found && id_at(tokens, at - 2) != "std"_id;
}

void Closure::note_unresolved(TokenSpan tokens, std::size_t at) {
    const Token& name = *tokens[at];
    if (name.id == "std"_id && id_at(tokens, at - 1) == "namespace"_id) uses_std_locally_ = true;
    if (name.id == "cub"_id)
        headers_.note_name_in_cub(
            id_at(tokens, at + 1) == "::"_id && at + 2 < tokens.size() ? tokens[at + 2]->text() : "");
    if (id_at(tokens, at - 1) != "::"_id || is_global_qualifier(tokens, at - 1)) {
        unresolved_.try_emplace(name.id, &name);
    } else if (id_at(tokens, at - 2) == "std"_id && id_at(tokens, at - 4) != "cuda"_id) {
        headers_.add_name_in_std(name.id);
    }
}

void Closure::keep_members(std::size_t type) {
    if (outlines_[type].kind != DeclarationKind::type && outlines_[type].kind != DeclarationKind::alias)
        return;
    for (const Token* name : outlines_[type].names)
        for (const std::size_t member : index_.members_of(name->id))
            if (key_of(index_.home(member)) == key_of(index_.home(type))) request(member);
}

void Closure::keep_operators() {
    // Their functors call operators that the code never spells.
    const bool has_functors =
        mentioned.contains("cub"_id) || mentioned.contains("thrust"_id) || mentioned.contains("cuda"_id);
    for (const std::size_t index : operators_) {
        const Symbol sign = sign_of_operator(outlines_[index]);
        const bool suits_a_functor = outlines_[index].on_device && sign != "<<"_id && sign != ">>"_id;
        if (mentioned.contains(sign) || (has_functors && suits_a_functor)) request(index);
    }
}

void Closure::follow_references() {
    do {
        while (!to_scan_.empty()) {
            const std::size_t index = to_scan_.back();
            to_scan_.pop_back();
            scan(candidates[index].tokens, index);
            keep_members(index);
        }
        keep_operators();
        for (const std::size_t index : waiting_)
            if (!is_kept(index) && is_ready(index)) keep(index);
    } while (!to_scan_.empty());
}

// An assertion may guard against a wrong configuration. One about anything that is not kept cannot.
bool Closure::can_check(const Outline& assertion) const {
    for (std::size_t at = assertion.begin; at < assertion.end; at++) {
        const Token& token = *code_.tokens[at];
        if (!token.is_name() || token.id == "std"_id || mentioned.contains(token.id)) continue;
        const bool qualified = code_.id(at - 1) == "::"_id;
        if (qualified && (code_.id(at - 2) != "std"_id || is_device_name_in_std(token.id))) continue;
        const auto& known = index_.find(token.id);
        const auto is_constant = [&](std::size_t index) { return outlines_[index].is_constexpr; };
        if (known.empty() || !std::ranges::all_of(known, is_constant)) return false;
    }
    return !is_library(code_, assertion);
}

bool Closure::is_directive_needed(std::size_t index) {
    const Outline& directive = outlines_[index];
    bool precedes_kept_code = false;
    bool target_is_kept = false;
    const NamespaceScope* target = index_.find_namespace(directive.scope, directive.qualifiers);
    for (std::size_t other = 0; other < outlines_.size(); other++) {
        if (!is_kept(other)) continue;
        precedes_kept_code = precedes_kept_code || other > index;
        target_is_kept = target_is_kept || (target && is_within(index_.home(other), target));
    }
    if (!precedes_kept_code || directive.qualifiers.empty()) return false;
    const bool is_std = directive.qualifiers.size() == 1 && directive.qualifiers[0]->id == "std"_id;
    bool needed = target_is_kept;
    for (const auto& [id, name] : unresolved_) {
        needed |= is_std ? headers_.add_name_maybe_in_std(id)
                         : may_be_from_namespace(*directive.qualifiers[0], name->text());
    }
    return needed;
}

void Closure::note_operator_calls() {
    std::unordered_set<Symbol> seen;
    for (const std::size_t function : operators_) {
        if (!is_kept(function)) continue;
        candidates[function].found_by_argument = true;
        const Symbol sign = sign_of_operator(outlines_[function]);
        if (!seen.insert(join_symbols(key_of(index_.home(function)), sign)).second) continue;
        const auto calls = [&](const Token* token) { return operator_sign(*token) == sign; };
        for (std::size_t user = 0; user < outlines_.size(); user++) {
            const bool can_see = user > function || outlines_[user].is_template;
            if (is_kept(user) && can_see && !is_library(code_, outlines_[user]) &&
                std::ranges::any_of(candidates[user].tokens, calls))
                candidates[user].needs.push_back(function);
        }
    }
}

std::vector<std::string> Closure::finish(const std::vector<std::string>& included) {
    follow_references();
    for (std::size_t index = 0; index < outlines_.size(); index++) {
        const DeclarationKind kind = outlines_[index].kind;
        if (kind == DeclarationKind::assertion && can_check(outlines_[index])) keep(index);
    }
    follow_references();
    for (std::size_t index = 0; index < outlines_.size(); index++)
        if (outlines_[index].kind == DeclarationKind::using_directive && is_directive_needed(index))
            keep(index);
    follow_references();

    note_operator_calls();
    for (const auto& [id, name] : unresolved_) {
        headers_.add_name(*name);
        headers_.add_library(*name, included);
        if (uses_std_locally_) headers_.add_name_maybe_in_std(id);
    }
    return headers_.headers();
}

}  // namespace warptune
