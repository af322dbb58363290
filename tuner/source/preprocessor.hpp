// Inlines local headers and resolves conditionals, giving the code both as written and expanded.
#pragma once

#include <set>

#include "tuner/source/extraction.hpp"
#include "tuner/source/file.hpp"

namespace warptune {

struct TokenRange {
    std::size_t begin = 0;
    std::size_t end = 0;

    bool empty() const { return begin == end; }
};

// An outermost use of a macro.
struct Invocation {
    TokenRange written;
    TokenRange expanded;
    TokenRange macros;  // in Preprocessed::invoked
};

// What preprocessing makes that has to live as long as its tokens are used.
struct SourceContext {
    std::shared_ptr<const FileSet> files;
    std::deque<SourceFile> made_files;
    TokenStore store;
    MacroTable macros;  // as they stand at the end
    int arch = 0;
    int cuda_version = 0;
    std::set<std::string> used_macros;         // the given ones that mattered
    std::vector<std::string> system_includes;  // those that were live, in order
    std::vector<std::string> missing_includes;
    std::set<std::string> guessed_macros;  // the host compiler's that conditions test, with no nvcc to ask
    std::vector<const Macro*> header_settings;  // such as __CUDA_NO_HALF_OPERATORS__

    void note_used(const Macro& macro) {
        if (macro.source == MacroSource::given) used_macros.emplace(macro.name->text());
    }
};

// Of all directives, only #pragma and #error lines remain, as one token each.
struct Preprocessed {
    Tokens written;
    Tokens expanded;
    std::vector<Invocation> invocations;
    std::vector<const Macro*> invoked;
    // The written tokens, and the macros, that were chosen by testing __CUDA_ARCH__.
    std::vector<TokenRange> chosen_by_arch;
    std::set<const Macro*> macros_chosen_by_arch;

    // The first invocation that does not end before the expanded token at `index`.
    std::vector<Invocation>::const_iterator invocation_from(std::size_t index) const;
    // Where the expanded token at `index` was written, or the macro that made it.
    std::size_t written_index(std::size_t index) const;
};

Preprocessed preprocess(const SourceFile& file, const Extraction& extraction, SourceContext& context);

}  // namespace warptune
