#include "tuner/source/outline.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

#include "core/input_error.hpp"

namespace warptune {
namespace {

constexpr std::size_t max_namespace_depth = 200;

std::size_t indentation(const Token& token) {
    return token.lead_size - (token.lead().rfind('\n') + 1);
}

// Where a person would say that the declaration at `begin` ends, going by its indentation.
std::size_t end_by_layout(TokenSpan tokens, std::size_t begin) {
    const std::size_t margin = indentation(*tokens[begin]);
    bool in_body = false;
    bool indented = false;
    for (std::size_t at = begin + 1; at < tokens.size(); at++) {
        const Token& token = *tokens[at];
        const bool at_margin = token.starts_line && indentation(token) <= margin;
        if (in_body && id_at(tokens, at - 1) == "{"_id && !at_margin) indented = true;
        if (in_body && at_margin && token.id == "}"_id) return indentation(token) < margin ? at : at + 1;
        const bool starts_device_code = token.id == "__global__"_id || token.id == "__device__"_id ||
                                        token.id == "__constant__"_id || token.id == "template"_id;
        const bool statement = token.is_word() && id_at(tokens, at + 1) != ":"_id;
        const bool after_statement = id_at(tokens, at - 1) == ";"_id;
        if (at_margin && statement && (in_body ? indented || starts_device_code : after_statement)) return at;
        in_body = in_body || token.id == "{"_id;
    }
    return tokens.size();
}

class FileSplitter {
public:
    FileSplitter(const Code& code, TokenStore& store) : code_(code), store_(store) {}

    std::vector<Outline> split() {
        while (at_ < code_.tokens.size()) {
            const Token& token = *code_.tokens[at_];
            if (token.id == "}"_id && open_.size() > 1) open_.pop_back();
            if (token.kind == TokenKind::punctuation && token.id != "::"_id && token.id != "["_id) {
                at_++;
            } else if (!read_pragma() && !open_block()) {
                read_declaration();
            }
        }
        return std::move(outlines_);
    }

private:
    struct Block {
        const NamespaceScope* scope = nullptr;
        bool is_unnamed = false;
    };

    // Between declarations only packing changes any code.
    bool read_pragma() {
        const Token& token = *code_.tokens[at_];
        if (token.id == "_Pragma"_id && code_.id(at_ + 3) == ")"_id) {
            const std::string_view text = code_.tokens[at_ + 2]->text();
            if (text.starts_with("\"pack")) follow_pack(text.substr(1, text.size() - 2));
            at_ += 4;
            return true;
        }
        if (token.kind != TokenKind::directive || token.text().starts_with("#error")) return false;
        if (token.text().starts_with("#pragma pack")) follow_pack(token.text());
        at_++;
        return true;
    }

    void follow_pack(std::string_view text) {
        const Tokens words = store_.tokenize(text);
        if (contains_token(words, "push"_id)) pushed_packs_.push_back(pack_);
        if (contains_token(words, "pop"_id) && !pushed_packs_.empty()) {
            pack_ = pushed_packs_.back();
            pushed_packs_.pop_back();
        }
        const Token& last = *words[words.size() < 2 ? 0 : words.size() - 2];
        if (last.id == "("_id) pack_ = 0;
        if (last.kind == TokenKind::number) std::from_chars(last.start, last.start + last.size, pack_);
    }

    bool open_block() {
        const NamespaceScope* scope = open_.back().scope;
        const bool is_inline = code_.id(at_) == "inline"_id;
        std::size_t brace = at_ + (is_inline ? 1 : 0);
        if (code_.id(brace) == "namespace"_id) {
            const QualifiedName name = read_qualified_name(code_.tokens, brace + 1);
            for (const Token* part : name.parts)
                scope = store_.keep(
                    NamespaceScope{scope, part, is_inline, join_symbols(key_of(scope), part->id)});
            brace = name.end;
            while (is_attribute_word(code_.id(brace))) brace = skip_group(code_.tokens, brace + 1);
        } else if (code_.id(at_) == "extern"_id &&
                   (code_.id(at_ + 1) == "\"C\""_id || code_.id(at_ + 1) == "\"C++\""_id)) {
            brace += 2;
        } else {
            return false;
        }
        if (code_.id(brace) != "{"_id) return false;
        std::size_t depth = open_.size();
        for (const NamespaceScope* outer = scope; outer; outer = outer->parent) depth++;
        if (depth > 2 * max_namespace_depth)
            throw InputError(fmt::format("{}: namespaces nest more than {} deep",
                                         code_.tokens[at_]->place.text(), max_namespace_depth));
        // An empty namespace can be named too.
        if (scope != open_.back().scope)
            outlines_.push_back({.scope = scope, .begin = brace, .end = brace + 1});
        const bool is_unnamed = code_.id(brace - 1) == "namespace"_id;
        open_.push_back({scope, is_unnamed || (scope == open_.back().scope && open_.back().is_unnamed)});
        at_ = brace + 1;
        return true;
    }

    void read_declaration() {
        Outline outline = outline_declaration(code_, at_, code_.tokens.size(), false);
        if (outline.body != no_token && swallows_a_kernel(outline)) outline.is_broken = true;
        // Somewhere a brace is missing or extra, and host code is the place that does no harm.
        const bool suspect = !code_.braces_pair_up() && outline.is_function() && outline.body != no_token &&
                             !outline.on_device && !outline.is_constexpr && spans_lines(outline);
        if (outline.is_broken || suspect) outline.end = end_by_layout(code_.tokens, at_);
        if (outline.is_broken && outline.on_device && outline.kind == DeclarationKind::variable)
            outline.kind = code_.id(outline.name_at + 1) == "("_id ? DeclarationKind::kernel : outline.kind;
        outline.scope = open_.back().scope;
        outline.is_in_unnamed = open_.back().is_unnamed;
        outline.pack = outline.kind == DeclarationKind::type ? pack_ : 0;
        at_ = outline.end;
        if (outline.kind != DeclarationKind::other) outlines_.push_back(std::move(outline));
    }

    bool spans_lines(const Outline& outline) const {
        return code_.tokens[outline.body]->place.line != code_.tokens[outline.end - 1]->place.line;
    }

    bool swallows_a_kernel(const Outline& outline) const {
        if (!outline.is_function() && code_.braces_pair_up()) return false;  // a class can befriend a kernel
        return contains_token(code_.tokens.subspan(outline.body, outline.end - outline.body),
                              "__global__"_id);
    }

    const Code& code_;
    TokenStore& store_;
    std::size_t at_ = 0;
    std::vector<Block> open_{Block{}};
    std::vector<Outline> outlines_;
    int pack_ = 0;
    std::vector<int> pushed_packs_;
};

}  // namespace

std::string prefix_of(const NamespaceScope* scope) {
    return scope ? fmt::format("{}{}::", prefix_of(scope->parent), scope->name->text()) : "";
}

bool is_within(const NamespaceScope* inner, const NamespaceScope* outer) {
    while (inner && inner->key != key_of(outer)) inner = inner->parent;
    return key_of(inner) == key_of(outer);
}

// Braces are trusted over the other brackets, so that a stray parenthesis harms only its own block.
Code::Code(TokenSpan code) : tokens(code), partners_(code.size()) {
    std::vector<std::uint32_t> open;
    for (std::uint32_t at = 0; at < code.size(); at++) {
        const Token& token = *code[at];
        if (token.kind != TokenKind::punctuation) continue;
        if (opens_group(token.id)) open.push_back(at);
        if (!closes_group(token.id)) continue;
        const Symbol opener = token.id == "}"_id ? "{"_id : token.id == ")"_id ? "("_id : "["_id;
        while (opener == "{"_id && !open.empty() && id(open.back()) != opener) open.pop_back();
        if (!open.empty() && id(open.back()) == opener) {
            partners_[open.back()] = at;
            open.pop_back();
        } else if (opener == "{"_id) {
            braces_pair_up_ = false;
        }
    }
    if (std::ranges::any_of(open, [&](std::uint32_t at) { return id(at) == "{"_id; }))
        braces_pair_up_ = false;
}

bool is_library(const Code& code, const Outline& outline) {
    return code.tokens[outline.begin]->shielded && outline.scope && outline.scope->name->id == "warptune"_id;
}

std::vector<TokenSpan> parameters_of(const Code& code, const Outline& function) {
    const std::size_t first = function.parameters + 1;
    const TokenSpan list = code.tokens.subspan(first, code.partner(function.parameters) - first);
    return list.size() == 1 && list[0]->id == "void"_id ? std::vector<TokenSpan>{} : split_at_commas(list);
}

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

std::vector<Outline> outline_file(const Code& code, TokenStore& store) {
    return FileSplitter(code, store).split();
}

std::vector<const Outline*> outlines_named(const std::vector<Outline>& outlines, Symbol name,
                                           DeclarationKind kind) {
    std::vector<const Outline*> found;
    for (const Outline& outline : outlines)
        if (outline.kind == kind && contains_token(outline.names, name)) found.push_back(&outline);
    return found;
}

std::vector<Outline> outline_members(const Code& code, const Outline& type) {
    std::vector<Outline> members;
    if (type.kind != DeclarationKind::type || type.body == no_token || type.is_enum || type.is_broken)
        return members;
    const std::size_t end = code.partner(type.body);
    for (std::size_t at = type.body + 1; at < end;) {
        const Symbol id = code.id(at);
        if (id == ";"_id || id == ":"_id || id == "public"_id || id == "private"_id || id == "protected"_id) {
            at++;
        } else {
            at = members.emplace_back(outline_declaration(code, at, end, true)).end;
        }
    }
    return members;
}

}  // namespace warptune
