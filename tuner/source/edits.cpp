#include "tuner/source/edits.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_set>

#include "core/input_error.hpp"
#include "tuner/source/headers.hpp"

namespace warptune {
namespace {

constexpr int max_class_depth = 100;

TokenSpan tokens_of(const Code& code, const Outline& outline) {
    return code.tokens.subspan(outline.begin, outline.end - outline.begin);
}

bool is_defaulted(const Code& code, const Outline& function) {
    return code.id(function.end - 2) == "default"_id || code.id(function.end - 2) == "delete"_id;
}

// `vector<T>` under `using namespace std`, as opposed to the user's own.
bool names_standard_container(const Code& code, const Outline& alias) {
    static const auto containers =
        words_of("vector string map unordered_map set list deque shared_ptr unique_ptr function");
    return std::ranges::any_of(tokens_of(code, alias), [&](const Token* token) {
        const auto declares = [&](const Token* key, const Token* name) {
            return name->id == token->id &&
                   (key->id == "struct"_id || key->id == "class"_id || key->id == "using"_id);
        };
        return std::ranges::find(containers, token->text()) != containers.end() &&
               !contains_token(alias.names, token->id) &&
               std::ranges::adjacent_find(code.tokens, declares) == code.tokens.end();
    });
}

bool is_host_member(const Code& code, const Outline& member) {
    if (member.kind == DeclarationKind::kernel)
        return true;  // a friend, which need not be the one that is kept
    if (member.is_function()) return !member.on_device && !member.is_constexpr && !is_defaulted(code, member);
    if (member.kind == DeclarationKind::variable && (!member.is_static || member.is_constexpr)) return false;
    if (member.kind == DeclarationKind::variable && !member.is_constant) return true;
    if (member.kind == DeclarationKind::alias && names_standard_container(code, member)) return true;
    return member.kind != DeclarationKind::type && !find_host_name(tokens_of(code, member)).empty();
}

void admit_constexpr(const Outline& function, std::vector<Edit>& edits) {
    if (function.kind == DeclarationKind::function && function.is_constexpr && !function.on_device &&
        !function.has_initializer)
        edits.push_back({{function.specifiers, function.specifiers},
                         function.on_host ? "__device__" : "__host__ __device__"});
}

bool is_base_class(const Code& code, Symbol name) {
    for (std::size_t at = 0; at < code.tokens.size(); at++) {
        const Symbol before = code.id(at - 1);
        const Symbol after = code.id(at + 1);
        const bool in_list = before == ":"_id || before == "::"_id || before == ","_id ||
                             before == "public"_id || before == "protected"_id || before == "private"_id;
        if (code.id(at) == name && in_list && (after == "{"_id || after == ","_id || after == "<"_id))
            return true;
    }
    return false;
}

// A class that has a constructor, destructor or assignment lends the padding at its end to derived classes.
// Returns a member that has the same effect, where all of those are removed.
std::string keep_padding_usable(const Code& code, const Outline& type, const std::vector<Outline>& members) {
    if (type.names.empty()) return {};
    bool removed = false;
    bool has_default = false;
    for (const Outline& member : members) {
        if (!member.is_function()) continue;
        const bool constructs =
            member.names[0]->id == type.names[0]->id && code.id(member.name_at - 1) != "~"_id;
        if (member.names[0]->id != type.names[0]->id && member.names[0]->id != "="_id) continue;
        if (!is_host_member(code, member) && !is_defaulted(code, member)) return {};
        removed = removed || is_host_member(code, member);
        has_default = has_default || (constructs && is_defaulted(code, member));
    }
    if (!removed || !is_base_class(code, type.names[0]->id)) return {};
    const std::string_view name = type.names[0]->text();
    return fmt::format("public: {1}__device__ {0}({0}*, {0}*);", name,
                       has_default ? "" : fmt::format("{}() = default; ", name));
}

// Removing members must not move data, and a virtual function brings a pointer with it.
void remove_host_members(const Code& code, const Outline& type, std::vector<Edit>& edits, int depth) {
    if (depth > max_class_depth)
        throw InputError(fmt::format("{}: classes nest more than {} deep",
                                     code.tokens[type.begin]->place.text(), max_class_depth));
    const std::vector<Outline> members = outline_members(code, type);
    if (std::string member = keep_padding_usable(code, type, members); !member.empty())
        edits.push_back({{code.partner(type.body), code.partner(type.body)}, std::move(member)});
    bool has_virtual = false;
    for (const Outline& member : members) {
        if (!is_host_member(code, member)) {
            admit_constexpr(member, edits);
            remove_host_members(code, member, edits, depth + 1);
            continue;
        }
        const bool first_virtual = member.is_virtual && !std::exchange(has_virtual, true);
        const std::size_t end =
            member.end + (member.body != no_token && code.id(member.end) == ";"_id ? 1 : 0);
        edits.push_back(
            {{member.begin, end}, first_virtual ? "__device__ virtual void warptune_virtual() {}" : ""});
    }
}

struct KeptFunction {
    Outline outline;
    std::vector<Edit>* edits = nullptr;
};

void collect_functions(const Code& code, const Outline& outline, std::vector<Edit>* edits,
                       std::vector<KeptFunction>& functions) {
    if (outline.is_function() && outline.on_device) functions.push_back({outline, edits});
    for (const Outline& member : outline_members(code, outline))
        collect_functions(code, member, edits, functions);
}

}  // namespace

bool was_chosen_by_arch(const Preprocessed& source, const Outline& function) {
    const std::size_t begin = source.written_index(function.begin);
    const std::size_t end = source.written_index(function.end - 1) + 1;
    for (const TokenRange& range : source.chosen_by_arch)
        if (range.begin < end && begin < range.end) return true;
    for (auto use = source.invocation_from(function.begin);
         use != source.invocations.end() && use->expanded.begin < function.end; ++use) {
        for (std::size_t at = use->macros.begin; at < use->macros.end; at++)
            if (source.macros_chosen_by_arch.contains(source.invoked[at])) return true;
    }
    return false;
}

std::vector<Edit> device_edits(const Code& code, const Outline& outline) {
    std::vector<Edit> edits;
    if (outline.has_linkage) edits.push_back({{outline.begin, outline.begin + 2}, ""});
    admit_constexpr(outline, edits);
    const bool always_inline = outline.is_inline || outline.is_static || outline.is_constexpr ||
                               (outline.is_template && code.id(outline.specifiers - 2) != "<"_id);
    if (outline.kind == DeclarationKind::function && outline.body != no_token && !always_inline)
        edits.push_back({{outline.specifiers, outline.specifiers}, "inline"});
    remove_host_members(code, outline, edits, 0);
    if (outline.has_declarators && !outline.on_device && !outline.is_constant && !outline.is_constexpr) {
        if (code.id(outline.begin) == "static"_id) edits.push_back({{outline.begin, outline.begin + 1}, ""});
        edits.push_back({{code.partner(outline.body) + 1, outline.end - 1}, ""});
    }
    if (outline.kind == DeclarationKind::type && code.id(outline.end - 1) != ";"_id)
        edits.push_back({{outline.end, outline.end}, ";"});
    return edits;
}

void drop_host_qualifiers(const Code& code, const Preprocessed& source,
                          const std::vector<const Outline*>& kept,
                          const std::vector<std::vector<Edit>*>& edits) {
    std::vector<KeptFunction> functions;
    bool any_on_host = false;
    for (std::size_t k = 0; k < kept.size() && !source.chosen_by_arch.empty(); k++) {
        if (is_library(code, *kept[k])) continue;
        collect_functions(code, *kept[k], edits[k], functions);
        any_on_host = any_on_host || contains_token(tokens_of(code, *kept[k]), "__host__"_id);
    }
    std::unordered_set<Symbol> device_only;
    for (bool grew = any_on_host; std::exchange(grew, false);) {
        for (KeptFunction& function : functions) {
            const Outline& outline = function.outline;
            if (!function.edits) continue;
            const auto is_device_only = [&](const Token* token) { return device_only.contains(token->id); };
            if (outline.on_host && !was_chosen_by_arch(source, outline) &&
                std::ranges::none_of(tokens_of(code, outline), is_device_only))
                continue;
            if (outline.on_host || was_chosen_by_arch(source, outline))
                device_only.insert(outline.names[0]->id);
            for (std::size_t at = outline.specifiers; at < outline.parameters; at++)
                if (code.id(at) == "__host__"_id) function.edits->push_back({{at, at + 1}, ""});
            function.edits = nullptr;
            grew = true;
        }
    }
}

Tokens surviving_tokens(const Code& code, const Outline& outline, const std::vector<Edit>& edits) {
    const TokenSpan all = tokens_of(code, outline);
    Tokens tokens(all.begin(), all.end());
    for (const Edit& edit : edits)
        for (std::size_t at = edit.range.begin; at < edit.range.end; at++)
            tokens[at - outline.begin] = nullptr;
    std::erase(tokens, nullptr);
    return tokens;
}

std::string find_host_name(TokenSpan tokens) {
    for (std::size_t at = 0; at + 2 < tokens.size(); at++) {
        if (tokens[at + 1]->id != "::"_id || id_at(tokens, at - 2) == "cuda"_id) continue;
        const Token& name = *tokens[at + 2];
        const bool in_std = tokens[at]->id == "std"_id && !is_device_name_in_std(name.id);
        const bool in_thrust = tokens[at]->id == "thrust"_id && name.text().ends_with("_vector");
        if (in_std || in_thrust) return spell(tokens.subspan(at, 3));
    }
    return {};
}

}  // namespace warptune
