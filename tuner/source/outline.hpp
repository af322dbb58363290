// Splits expanded code into declarations, and says what each declares, without parsing C++.
#pragma once

#include "tuner/source/syntax.hpp"

namespace warptune {

// A named namespace. Null stands for the global one; unnamed namespaces count as their parents.
struct NamespaceScope {
    const NamespaceScope* parent = nullptr;
    const Token* name = nullptr;
    bool is_inline = false;
    Symbol key = 0;  // the same wherever the namespace is opened
};

inline Symbol key_of(const NamespaceScope* scope) {
    return scope ? scope->key : 0;
}
std::string prefix_of(const NamespaceScope* scope);  // "a::b::", or ""
bool is_within(const NamespaceScope* inner, const NamespaceScope* outer);

enum class DeclarationKind : std::uint8_t {
    kernel,
    function,
    type,
    alias,  // typedef and using
    variable,
    using_directive,
    namespace_alias,
    assertion,
    directive,
    other,
};

// Positions are indexes of tokens, or no_token.
struct Outline {
    DeclarationKind kind = DeclarationKind::other;
    const NamespaceScope* scope = nullptr;
    Tokens names;  // an operator is named by its sign; an enum also by its enumerators
    Tokens
        qualifiers;  // the `Grid` of `float Grid::at()`; for a using-directive or namespace alias, its target
    std::size_t begin = 0;
    std::size_t end = 0;
    std::size_t specifiers = 0;  // past any `extern "C"` and template header
    std::size_t name_at = no_token;
    std::size_t parameters = no_token;
    std::size_t bases = no_token;
    std::size_t body = no_token;
    TokenSpan arguments;  // of a specialisation
    int pack = 0;         // the #pragma pack in force

    bool on_device = false;  // __device__, __global__, __constant__ and the like
    bool on_host = false;    // an explicit __host__
    bool is_constant = false;
    bool is_constexpr = false;
    bool is_template = false;
    bool is_operator = false;
    bool is_inline = false;
    bool is_static = false;
    bool is_virtual = false;
    bool is_friend = false;
    bool is_using = false;
    bool is_enum = false;
    bool is_bit_field = false;
    bool has_linkage = false;      // starts with `extern "C"`
    bool has_initializer = false;  // also `= default`, `= delete` and `= 0`
    bool has_declarators = false;  // follow a type's body
    bool is_in_unnamed = false;    // an unnamed namespace within its scope
    bool is_broken = false;        // its brackets do not pair up

    bool is_function() const { return kind == DeclarationKind::function || kind == DeclarationKind::kernel; }
};

// Tokens with their brackets paired as far as they can be.
class Code {
public:
    explicit Code(TokenSpan code);

    Symbol id(std::size_t at) const { return id_at(tokens, at); }
    // The bracket that closes the one at `at`, or no_token.
    std::size_t partner(std::size_t at) const { return partners_[at] == 0 ? no_token : partners_[at]; }
    bool braces_pair_up() const { return braces_pair_up_; }

    TokenSpan tokens;

private:
    std::vector<std::uint32_t> partners_;
    bool braces_pair_up_ = true;
};

// Whether the declaration is from access.cuh or another of warptune's own headers.
bool is_library(const Code& code, const Outline& outline);

// Each parameter of a function whose brackets pair up.
std::vector<TokenSpan> parameters_of(const Code& code, const Outline& function);
// The same for a prototype and its definition, if they spell the types alike.
Symbol parameter_types_hash(const Code& code, const Outline& function);

// The declaration that starts at `at`. It ends after `at` and no later than `limit`.
Outline outline_declaration(const Code& code, std::size_t at, std::size_t limit, bool in_class);
// Every declaration in a namespace, and an `other` one where a namespace opens. Broken ones end where their
// indentation suggests.
std::vector<Outline> outline_file(const Code& code, TokenStore& store);
std::vector<const Outline*> outlines_named(const std::vector<Outline>& outlines, Symbol name,
                                           DeclarationKind kind);
// The declarations in a class's body.
std::vector<Outline> outline_members(const Code& code, const Outline& type);

}  // namespace warptune
