// A compiled variant, with all that a bench needs to run it.
#pragma once

#include <memory>
#include <vector>

#include "tuner/compile/builder.hpp"
#include "tuner/generator/generator.hpp"

namespace warptune {

struct CompiledLayout {
    Layout layout;
    std::shared_ptr<const Module> module;
    std::string id;  // the same for layouts that store a buffer in the same way
};

// How a variant says that its floats differ from the original's.
enum class Rounding { same, reordered, narrowed };

struct Runnable {
    Route route;
    std::shared_ptr<const Module> module;
    std::vector<CompiledLayout> layouts;
    std::string code_hash;        // the same for the same machine code, launch, arguments and layouts
    bool rounds_as_base = false;  // it is rewritten, and its floats are those of the kernel as written
    Rounding rounding = Rounding::same;

    std::string layout_id() const;  // empty for a drop-in
};

// A configuration after compiling: ready to run, or with the reason why it cannot.
struct Candidate {
    Scope config;
    Status status = Status::ok;
    std::string detail;
    bool is_transient = false;  // as in Measurement
    Runnable runnable;

    Measurement failure() const { return {config, status, detail, is_transient}; }
};

// Compiles them together.
std::vector<Candidate> make_candidates(const Generator& generator, Builder& builder,
                                       const std::vector<Config>& configs);

Candidate make_candidate(const Generator& generator, const Variant& variant, const Kernel& kernel,
                         std::vector<CompiledLayout> layouts);

}  // namespace warptune
