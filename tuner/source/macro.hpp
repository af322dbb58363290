// Macros, and their expansion as the C++ preprocessor does it.
#pragma once

#include <bitset>
#include <optional>
#include <unordered_map>

#include "tuner/source/token.hpp"

namespace warptune {

enum class MacroSource : std::uint8_t {
    given,     // a param, or -D
    file,      // a #define
    compiler,  // known to conditionals, and left to the compiler in code
};

struct Macro {
    const Token* name = nullptr;
    TokenSpan line;  // the whole #define
    TokenSpan body;
    std::vector<Symbol> parameters;
    bool function_like = false;
    bool variadic = false;
    MacroSource source = MacroSource::file;
};

// From the tokens of a #define line, which must outlive the result. Empty if the line is malformed.
std::optional<Macro> parse_macro(TokenSpan line, MacroSource source);

class MacroTable {
public:
    const Macro* find(Symbol name) const {
        if (!maybe_[name % maybe_.size()]) return nullptr;
        const auto found = macros_.find(name);
        return found == macros_.end() ? nullptr : found->second;
    }
    // Null undefines the name, also where the compiler defines it.
    void set(Symbol name, const Macro* macro) {
        maybe_.set(name % maybe_.size());
        macros_[name] = macro;
    }
    bool has_entry(Symbol name) const { return macros_.contains(name); }

private:
    std::bitset<2048> maybe_;  // most words are no macro, and this says so without a search
    std::unordered_map<Symbol, const Macro*> macros_;
};

// Throws InputError for an expansion that is too large or too deep.
class Expander {
public:
    Expander(const MacroTable& macros, TokenStore& store) : macros_(macros), store_(store) {}

    // Expands the macro that `text` starts with, if any, onto `out`. Returns how many tokens that took.
    std::size_t expand_first(TokenSpan text, Tokens& out);
    Tokens expand(TokenSpan text);
    // Also expands the compiler's macros, and spares the operands of `defined` and `__has_include`.
    Tokens expand_condition(TokenSpan text);
    // What `defined` sees.
    const Macro* find_any(Symbol name) const;

    // The compiler's macro of a name that the table has no entry for, or null. Only conditions ask.
    std::function<const Macro*(Symbol)> find_outside;
    std::vector<const Macro*> used;  // grows by each macro that is expanded
    std::vector<Symbol> hidden;      // given macros that are template parameters at this point

private:
    struct Item {
        const Token* token = nullptr;  // null marks the end of a macro's replacement

        bool spent = false;  // named its own macro, and never expands again
    };
    using Items = std::vector<Item>;
    // What is still to be scanned: replacements, last first, and then text.
    struct Input {
        Items pending;
        TokenSpan text;
    };

    void take_spacing(Item& item, const Token& model);
    const Macro* find_for(const Token& token) const;
    void rescan(Input& input, Items& out);
    bool replace(const Macro& macro, const Item& name, Input& input);
    std::optional<std::vector<Items>> take_arguments(const Macro& macro, Input& input);
    Items substitute(const Macro& macro, const std::vector<Items>& arguments);
    Items expand_argument(const Items& argument);
    Item stringize(const Items& argument, const Token& model);
    void paste(Items& left, std::span<const Item> right);
    void spend(std::size_t tokens);

    const MacroTable& macros_;
    TokenStore& store_;
    std::vector<const Macro*> active_;
    const Token* outermost_ = nullptr;
    std::size_t spent_ = 0;
    int depth_ = 0;
    bool in_condition_ = false;
};

}  // namespace warptune
