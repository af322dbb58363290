// A kernel with all that it needs, taken out of the files that it came in.
#pragma once

#include <map>
#include <set>
#include <unordered_set>

#include "tuner/source/declaration.hpp"
#include "tuner/source/extraction.hpp"
#include "tuner/source/listing.hpp"

namespace warptune {

struct SourceContext;

struct KernelParameter {
    TokenSpan tokens;             // with its name and any default value
    const Token* name = nullptr;  // null if it has none
};

// A kernel's definition in pieces, which point into its declaration's expanded tokens.
struct KernelParts {
    TokenSpan template_header;  // from `template` to '>'; empty if there is none
    std::vector<KernelParameter> template_parameters;
    TokenSpan specifiers;  // all from there to the name: __global__, void, __launch_bounds__(...)
    const Token* name = nullptr;
    std::vector<KernelParameter> parameters;
    TokenSpan body;          // with its braces
    TokenSpan written_body;  // the same with macros unexpanded, unless a macro makes the whole kernel
};

// Device code with its conditionals resolved, and no declaration or macro that the roots do not need.
// Cheap to copy. It keeps its files alive, and its tokens last as long as any copy of it.
class Unit {
public:
    struct Data {
        std::shared_ptr<const SourceContext> context;
        std::shared_ptr<const Data> parent;  // owns the file names that a rewritten unit cites
        std::vector<std::string> roots;
        std::vector<Declaration> declarations;
        std::size_t kernel = 0;
        std::vector<std::string> choices;
        std::vector<std::string> headers;
        std::unordered_set<Symbol> mentioned;
        std::map<std::string, std::string> refusals;  // by name, a note on why a declaration was left out
        Symbol hash = 0;
        std::string why_nvcc;  // set by for_nvcc
    };

    explicit Unit(std::shared_ptr<const Data> data) : data_(std::move(data)) {}

    // The given macros that mattered, in a conditional or in the code.
    const std::set<std::string>& used_macros() const;
    // The same for two units exactly when their code is. Comments and spacing do not count.
    std::string fingerprint() const;
    // Live includes that were not found, other than standard and CUDA ones. Their macros counted as
    // undefined.
    const std::vector<std::string>& missing_includes() const;

    // The kernel's parameters as declared. One with no name gets "arg0", "arg1", ... by its position.
    std::vector<std::string> parameter_names() const;

    const std::vector<Declaration>& declarations() const { return data_->declarations; }
    const Declaration& kernel() const { return data_->declarations[data_->kernel]; }
    KernelParts kernel_parts() const;
    // Empty unless the kernel has overloads or specialisations and Extraction::definition chose none. Then it
    // names each, and kernel() is just the first.
    const std::vector<std::string>& choices() const { return data_->choices; }
    // The declaration that a name without template arguments refers to, or null.
    const Declaration* find(TokenSpan qualified_name) const;

    // The unit with `code`, which may hold several declarations and use access.cuh, in its kernel's place
    // and namespace. `kernel_name` replaces the first root; the given macros apply to it.
    // `further_kernels` are other kernels of `code` to keep, which a second call would drop.
    // `additions` follow other declarations, by their index, in their namespaces and under their macros.
    Unit with_kernel(const Listing& code, const std::string& kernel_name,
                     const std::vector<std::string>& further_kernels = {},
                     const std::map<std::size_t, Listing>& additions = {}) const;

    // The text with the macros expanded that stand at the end of the source.
    Tokens expand(std::string_view text, TokenStore& store) const;
    const Data& data() const { return *data_; }

private:
    std::shared_ptr<const Data> data_;
};

// Throws InputError, with file and line, for a kernel that is not there (naming those that are),
// and for text that cannot be split into declarations. A live #error stays in the unit, for NVRTC.
Unit extract(const SourceFiles& files, const Extraction& extraction);

// The C++ names of the __global__ functions that the files define. `roots` is ignored.
std::vector<std::string> kernel_names(const SourceFiles& files, const Extraction& extraction);

}  // namespace warptune
