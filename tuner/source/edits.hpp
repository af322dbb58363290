// The few changes that make a declaration device code, and that keep it linkable beside the user's own.
#pragma once

#include "tuner/source/declaration.hpp"
#include "tuner/source/preprocessor.hpp"

namespace warptune {

// Replaces a range of the expanded tokens, which may be empty.
struct Edit {
    TokenRange range;
    std::string text;
};

// Removes host members, host variables and `extern "C"`; lets device code call constexpr functions.
std::vector<Edit> device_edits(const Code& code, const Outline& outline);

// Whether a test of __CUDA_ARCH__ had a say in its tokens.
bool was_chosen_by_arch(const Preprocessed& source, const Outline& function);

// Code that was chosen for the device cannot be compiled for the host, as nvcc would try to. So this takes
// __host__ off each function that holds such code, or calls one that does. `edits` runs parallel to `kept`.
void drop_host_qualifiers(const Code& code, const Preprocessed& source,
                          const std::vector<const Outline*>& kept,
                          const std::vector<std::vector<Edit>*>& edits);

// The tokens that the edits do not remove.
Tokens surviving_tokens(const Code& code, const Outline& outline, const std::vector<Edit>& edits);

// Fills in a declaration's tokens, macros and hash. Macros stay unexpanded wherever they can.
void print_tokens(const Preprocessed& source, const Outline& outline, std::vector<Edit> edits,
                  SourceContext& context, Declaration& declaration);

// The first name of the standard library or Thrust in `tokens` that device code cannot use; else empty.
std::string find_host_name(TokenSpan tokens);

}  // namespace warptune
