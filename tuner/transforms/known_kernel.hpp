// The kernel that is transformed, and what several transformations want to know of it.
#pragma once

#include "tuner/ptx/facts.hpp"
#include "tuner/rewrite/call_graph.hpp"
#include "tuner/syntax/pointer_flow.hpp"
#include "tuner/variant/target.hpp"
#include "tuner/variant/variant.hpp"

namespace warptune {

// A scalar argument, a field of one, or a pitch, with the value that it is tuned at.
struct KnownScalar {
    std::size_t parameter = 0;
    std::string name;  // a launcher's: "shape.extent.1"
    std::string code;  // the kernel's: "shape.extent[1]"
    Scalar scalar = Scalar::i32;
    Value value;
    bool is_field = false;
    bool needs_cast = false;  // it may be an enumeration
    bool varies = false;      // between the program's launches
};

// A pointer argument, or a field of one, that the body uses.
struct KnownPointer {
    // How another way of reading can be put in.
    enum class Reach {
        none,
        values,     // at each read that the tree found, with the address that the kernel worked out
        elements,   // also by an element's index, at those that read elements
        parameter,  // as an object in the pointer's place, since that is only indexed
    };

    std::size_t parameter = 0;
    Buffer buffer;
    std::string code;  // "view.data"
    std::string stem;  // for names in new code, and like no other pointer's: "view_data"
    bool is_field = false;
    bool is_ordered = false;  // some access is volatile or atomic
    std::string why_not_read_only;
    Reach reach = Reach::none;
    std::string why_not_indexed;
    std::vector<syntax::Read> reads;
    bool is_exposed = false;  // the kernel may use its address
};

struct KnownKernel {
    // Reads the syntax tree, the first time. Null where there is none. Not for use after the trials.
    const CallGraph* read_graph();
    const Unit& unit() const { return source.unit; }

    KernelSource source;
    std::vector<Binding> bindings;
    const Call& call;
    const Target& target;
    const CompilerInfo& compiler;
    const std::vector<std::string>& options;
    PtxFacts facts;

    Scope tuned_scope;  // the call's launcher_scope at its own sizes
    std::vector<KnownScalar> scalars;
    std::vector<KnownPointer> pointers;
    std::unique_ptr<const CallGraph> graph;
    std::string why_no_graph;  // if it was asked for
    std::optional<syntax::Reads> reads;
};

// Fills in the scope, the scalars and the pointers.
void survey_arguments(KnownKernel& kernel);

// The kernel must have a graph.
const syntax::BufferReads& reads_of(KnownKernel& kernel, const KnownPointer& pointer);

// Has the pointer's reads found in the tree, since it cannot be replaced for that reason.
void follow_pointer(KnownKernel& kernel, KnownPointer& pointer, const std::string& why_not_indexed);

// Whether the compiler has __builtin_assume and __builtin_assume_aligned.
inline bool can_assume(const KnownKernel& kernel) {
    return kernel.compiler.version >= 11020;
}

}  // namespace warptune
