// The small pieces of C++ grammar that can be told from tokens alone.
#pragma once

#include <algorithm>
#include <array>

#include "tuner/source/token.hpp"

namespace warptune {

inline constexpr std::size_t no_token = static_cast<std::size_t>(-1);

// 0 outside the tokens, also for the index before the first.
inline Symbol id_at(TokenSpan tokens, std::size_t at) {
    return at < tokens.size() ? tokens[at]->id : 0;
}

inline bool opens_group(Symbol id) {
    return id == "("_id || id == "["_id || id == "{"_id;
}

inline bool closes_group(Symbol id) {
    return id == ")"_id || id == "]"_id || id == "}"_id;
}

inline bool is_decltype_auto(TokenSpan tokens, std::size_t at) {
    return id_at(tokens, at) == "decltype"_id && id_at(tokens, at + 2) == "auto"_id;
}

inline constexpr std::array<std::string_view, 4> built_in_names{"threadIdx", "blockIdx", "blockDim",
                                                                "gridDim"};

inline bool is_built_in(std::string_view word) {
    return std::ranges::find(built_in_names, word) != built_in_names.end();
}

bool contains_token(TokenSpan tokens, Symbol id);
// Comments and spacing do not count.
Symbol hash_of(TokenSpan tokens);

// From an opening bracket to just past its partner, or to the end if it has none.
std::size_t skip_group(TokenSpan tokens, std::size_t at);
// From a '<' to just past its '>'. Returns `at` if it does not open template arguments.
std::size_t skip_angles(TokenSpan tokens, std::size_t at);
// Commas within brackets and template arguments do not count.
std::vector<TokenSpan> split_at_commas(TokenSpan tokens);

// Words such as alignas and __launch_bounds__, whose parentheses are no parameter list.
bool is_attribute_word(Symbol id);
// The name in one function or template parameter. Null if it has none.
const Token* declared_name(TokenSpan parameter);
// Whether the name at `at` certainly is a member: after `f() ->` it could be a return type.
bool is_member_access(TokenSpan tokens, std::size_t at);
// Whether the '::' at `at` has nothing to its left, and so means the global namespace.
bool is_global_qualifier(TokenSpan tokens, std::size_t at);

// A name such as `dsp::Pair<float>::first`.
struct QualifiedName {
    Tokens parts;
    TokenSpan arguments;  // the last part's, with their angle brackets
    std::size_t end = 0;
};
QualifiedName read_qualified_name(TokenSpan tokens, std::size_t at);

}  // namespace warptune
