// Splits a file as it is written, with all its branches and no macro expanded, into passages that a kernel
// needs whole or not at all.
#pragma once

#include "tuner/source/all_macros.hpp"

namespace warptune {

// A declaration, a directive, or all the directives of a conditional or the braces of a namespace.
struct Passage {
    enum class Needed : std::uint8_t {
        by_others,  // which it encloses or includes; host code has none
        by_name,
        as_kernel,  // only if it is the one that is tuned
        always,
        for_doubt,  // always too, since it could declare anything
    };

    Needed needed = Needed::by_others;
    Tokens tokens;
    std::vector<std::string> names;
    const Token* space = nullptr;    // a kernel's innermost namespace, where that is certain
    std::vector<std::size_t> needs;  // passages of its file
};

// An #include.
struct Inclusion {
    std::size_t passage = 0;
    const Directive* directive = nullptr;
    bool in_declaration = false;
};

struct Passages {
    std::vector<Passage> all;         // the first stands for the file, and every other needs it
    std::vector<std::size_t> owners;  // each token's passage
    std::vector<Inclusion> inclusions;
};

struct MacroKinds {
    const AllMacros& all;
    std::unordered_set<Symbol> unbalanced = all.unbalanced();
    std::unordered_set<Symbol> declaring = all.declaring();
};

// Nothing if it cannot be told where its declarations end.
std::optional<Passages> split_passages(const SourceFile& file, const MacroKinds& macros);
// The file as one passage.
Passages whole_passage(const SourceFile& file, Passage::Needed needed);

}  // namespace warptune
