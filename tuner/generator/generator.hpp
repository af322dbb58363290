// Makes a problem's space and variants. The same source is timed and exported.
#pragma once

#include <memory>
#include <mutex>
#include <optional>

#include "search/space.hpp"
#include "tuner/transforms/rewriter.hpp"
#include "tuner/variant/original.hpp"
#include "tuner/variant/variant.hpp"

namespace warptune {

struct GeneratorOptions {
    bool bit_identical = false;  // leaves out the variants that reorder sums, and compares floats exactly
    bool float_math = false;     // adds the variants that compute in float what the original does in double
    bool for_host = false;       // leaves __CUDA_ARCH__ undefined in variants, so tests can run them as C++
    bool drop_in_only = false;   // leaves out the variants that need data stored differently
};

// Safe to share between threads if the compiler is.
class Generator {
public:
    // Compiles the original. Throws InputError for a problem that cannot be tuned.
    Generator(Problem problem, const Target& target, Compiler& compiler,
              const GeneratorOptions& options = {});

    const Problem& problem() const { return problem_; }
    const Target& target() const { return target_; }
    Compiler& compiler() const { return compiler_; }
    const Call& call() const { return original_.bound.call; }
    const Scope& tuned_scope() const { return original_.tuned_scope; }
    const Original& examined() const { return original_; }

    const Space& space() const { return *space_; }
    const Expression& is_relaid() const { return is_relaid_; }  // a condition on the params
    // What was left out of the space, and why.
    const std::vector<std::string>& notes() const { return notes_; }

    // Where a search should begin: the first values, and then derived ones that are often good. Those that
    // remove the original's bottlenecks, which come dearest first, lead.
    std::vector<Config> starting_points(const std::vector<Bottleneck>& found = {}) const;
    // Whether some variant reorders sums or narrows doubles.
    bool may_round_otherwise() const;

    const Variant& original() const { return original_variant_; }
    // Throws InputError if the configuration's launch or source makes no sense.
    Variant variant(const Config& config) const;

    // Each buffer's length in a launcher's terms.
    std::map<std::string, Expression> lengths() const;

    // Together with the device, these say which stored measurements are this problem's.
    std::string source_hash() const;
    std::string call_hash() const;
    SourceText source_text() const;

    using Macros = std::vector<std::pair<std::string, std::string>>;
    // What the user's source is given at those values of its params.
    Macros macros(const Scope& params) const;

private:
    class Keys;

    bool follows_params(const std::string& variable) const;
    bool add_set_variables();
    void drop_missing_loads();
    void make_space();
    Variant users_variant(const Scope& params) const;
    Variant rewrite_base(const Scope& params) const;
    Scope constants(const Scope& params) const;
    KernelSource extract_source(bool of_original, const Macros& macros) const;
    std::vector<TextureBinding> textures(const Scope& params, const std::vector<LayoutSource>& layouts) const;
    void bind_arguments(Variant& variant, const std::vector<TextureBinding>& textures,
                        bool is_original) const;
    Scalar extra_type(const KernelSource& source, const std::string& name) const;
    void add_assumptions(Variant& variant, const std::vector<TextureBinding>& textures) const;

    Problem problem_;
    Target target_;
    Compiler& compiler_;
    GeneratorOptions options_;
    int cuda_version_;
    std::shared_ptr<const SourceFiles> tuned_files_, original_files_;

    Original original_;
    Variant original_variant_;
    std::string original_fingerprint_;
    Expression::Replacements sizes_;  // in a launcher's terms
    std::optional<Rewriter> rewriter_;
    std::optional<Space> space_;
    Expression is_relaid_{Value(false)};
    std::vector<std::string> notes_;

    mutable std::once_flag hashed_once_;
    mutable Call hashed_call_;  // with its data's hashes in place of their files' names
    mutable std::mutex extra_types_mutex_;
    mutable std::map<std::string, Scalar> extra_types_;
};

}  // namespace warptune
