// What an exported launcher is handed, and how its code reaches a plan's variables and buffers from that.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/arguments.hpp"
#include "core/plan.hpp"
#include "tuner/output/arithmetic.hpp"
#include "tuner/output/cpp_text.hpp"

namespace warptune {

struct LauncherInput {
    enum class Kind {
        grid,
        block,
        shared_bytes,
        argument,  // the original's parameter `index`
        length,    // of buffer `index`, in elements
        rows,      // of the pitched buffer `index`, in all its slices
        symbol,    // the contents of buffer `index`
        handle,
        stream,
    };

    Kind kind = Kind::argument;
    std::size_t index = 0;
    std::string type;
    std::string name;
};

struct HostFunction {
    std::string name;
    std::vector<LauncherInput> inputs;  // its last parameters
    std::string declaration;            // as a comment
    std::string prototype;              // as code
    std::string definition;             // empty where the plan needs no such function

    std::vector<std::string> input_names() const;
};

struct LauncherStyle {
    bool is_beside = false;    // the original and its variables are the user's own
    bool is_internal = false;  // nothing has external linkage
    bool always_shared_bytes = false;
    int only_arch = 0;             // of the devices on which a single winner runs; 0 for any
    std::vector<int> least_archs;  // by route: its kernels are empty in a build for an older one
};

// The generated names differ from the kernel's own, whatever those are.
class LauncherInterface {
public:
    LauncherInterface(const Plan& plan, std::string_view name, LauncherStyle style = {});

    const Plan& plan() const { return *plan_; }
    const LauncherStyle& style() const { return style_; }
    // Whether the input is one that no winner decides on: the launch, the kernel's arguments and variables.
    bool is_kernels_own(const LauncherInput& input) const;
    // "gather_launch" for "launch".
    std::string global(std::string_view suffix) const { return prefix_ + "_" + std::string(suffix); }
    // "GATHER_BLOCK" for "BLOCK".
    std::string macro(std::string_view suffix) const;
    // One of helpers.cuh.
    std::string helper(std::string_view name) const { return global("detail") + "::" + std::string(name); }
    // A name for a local, which is free in every function.
    std::string local(std::string_view wish) const { return NamePool(names_).fresh(wish); }

    // Null if the launcher has no such input.
    const LauncherInput* find(LauncherInput::Kind kind, std::size_t index = 0) const;
    const std::string& name_of(LauncherInput::Kind kind, std::size_t index = 0) const;
    std::size_t index_of(const std::string& buffer) const { return buffer_index(plan_->call, buffer); }

    HostArithmetic arithmetic() const { return HostArithmetic(variables_); }
    // With what the plan knows, such as lengths, in the place of names.
    Expression resolve(const Expression& expression) const { return expression.replace(known_); }

    std::string address(const Buffer& buffer) const;
    std::string start(const Buffer& buffer) const;  // of its memory, which the address may lie within
    std::string pitch(const Buffer& buffer) const;
    // As the routes see the buffer, so re-laid if it is. Resolved.
    Expression bytes(const Buffer& buffer) const;

    // A function that takes `leading` and then the inputs that the body uses. A public one's stream has a
    // default; `whole_call` gives it the original's launch and arguments, used or not.
    struct Head {
        std::string comment;
        std::string result;
        std::string name;
        std::vector<std::string> leading;
        bool whole_call = false;
        // If set, the function takes only the kernel's own inputs and these statements define the others. Its
        // stream's default is then left to its prototype.
        std::optional<std::string> opening;
    };
    HostFunction function(const Head& head, const std::string& body) const;

    // Aliases for parameter types that cannot stand before a name, such as float (*)[4].
    const std::string& aliases() const { return aliases_; }

private:
    void add_inputs();
    void add_variables();
    void add_variable(const std::string& name, const std::string& value, Scalar scalar, bool non_negative);
    std::string member(const std::string& name, std::size_t parameter, std::size_t offset_bytes,
                       const std::string& type) const;
    std::string pitched(const Buffer& buffer) const;

    const Plan* plan_;
    LauncherStyle style_;
    std::string prefix_;
    NamePool names_;
    std::vector<LauncherInput> inputs_;
    HostVariables variables_;
    Expression::Replacements known_;
    std::string aliases_;
};

}  // namespace warptune
