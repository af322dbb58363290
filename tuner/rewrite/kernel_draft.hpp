// The changes that transformations make to a kernel's code, and the source that follows from them.
#pragma once

#include <functional>

#include "tuner/compile/kernel.hpp"
#include "tuner/rewrite/edited_code.hpp"

namespace warptune {

// The statements of a kernel that runs the user's body as a device function.
class Statements {
public:
    Statements(std::string function, std::string rehearsal, std::vector<std::string> arguments)
        : function_(std::move(function)),
          rehearsal_(std::move(rehearsal)),
          arguments_(std::move(arguments)) {}

    void line(std::size_t depth, const std::string& text);
    void call_body(std::size_t depth) { call(depth, function_, ";"); }
    // Returns false if that does.
    void call_rehearsal(std::size_t depth) { call(depth, "if (!" + rehearsal_, ") return false;"); }
    // What `write` adds can return without leaving the kernel.
    void in_lambda(const std::function<void()>& write);
    const std::string& text() const { return text_; }

private:
    void call(std::size_t depth, const std::string& opening, const std::string& closing);

    std::string function_;
    std::string rehearsal_;
    std::vector<std::string> arguments_;
    std::string text_;
    std::size_t lambdas_ = 0;
};

// One of the kernel's own. What is empty stays as written.
struct ParameterDraft {
    std::string in_kernel;  // its declaration
    std::string in_body;
    std::string argument;      // what the body gets for it
    bool is_assigned = false;  // so it cannot be const
};

// Text around some tokens of the body, which keep the edits that lie wholly among them.
struct QuotedLine {
    std::size_t depth = 0;
    std::string before;
    std::size_t begin = 0;
    std::size_t end = 0;
    std::string after;
    std::vector<CodeEdit> edits;  // of this line alone
};

// How a thread runs all of its items on data in registers, where that is possible.
struct ItemsTogether {
    std::string flag;  // names whether it does so, for the body's arguments
    std::vector<std::string> declarations;
    std::vector<QuotedLine> rehearsal;    // a function with the body's parameters, which each item must pass
    std::vector<std::string> conditions;  // that must then hold
    std::vector<std::string> loads;
    std::vector<std::string> stores;
};

// Unless only declarations and the body's own text change, the body becomes a function that the kernel calls.
struct KernelDraft {
    std::vector<ParameterDraft> parameters;
    std::vector<std::string> further_parameters;  // declarations
    std::vector<Handed> handed;
    std::string
        deduced_type;  // a further template parameter of the body, which a handed value has as its type
    std::vector<CodeEdit> edits;
    std::vector<std::string> opening;  // statements that every physical thread runs first
    // Writes those that follow, once all changes are made. Without it, the body is called once.
    std::function<void(const KernelDraft&, Statements&)> run;
    std::vector<std::string> closing;             // and those that every one runs last, even if `run` returns
    std::optional<ItemsTogether> together;        // for `run` to use
    std::map<std::string, std::string> literals;  // what the body sees for these scalars, by their code
    std::optional<std::string> launch_bounds;     // the arguments in place of the user's; empty for none

    bool needs_wrapper() const;
    bool changes() const;
};

// `name`, or one like it, that the kernel's signature does not use and that the unit does not declare.
std::string fresh_name(const Unit& unit, std::string name);

// A name like `text` that stands nowhere in the unit.
std::string unused_name(const Unit& unit, std::string text);

// Without its default value, and without __grid_constant__, which only a kernel's const parameter can have.
Tokens bare_parameter(const KernelParameter& parameter, bool is_assigned = false);

// `graph` is needed only for edits of helpers.
KernelSource write_kernel(const KernelSource& source, const CallGraph* graph, const KernelDraft& draft);

}  // namespace warptune
