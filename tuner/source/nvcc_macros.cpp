#include "tuner/source/nvcc_macros.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace warptune {
namespace {

std::string including(const std::vector<std::string>& headers) {
    std::string text;
    for (const std::string& header : headers)
        text += fmt::format("#if __has_include(<{0}>)\n#include <{0}>\n#endif\n", header);
    return text;
}

}  // namespace

// Thousands of #define lines, of which only those that are asked for are tokenized.
class NvccMacros::Answer {
public:
    explicit Answer(std::string text) : text_(std::move(text)) {
        constexpr std::string_view opening = "#define ";
        for (std::string_view rest = text_; !rest.empty();) {
            const std::string_view line = rest.substr(0, rest.find('\n'));
            rest.remove_prefix(std::min(line.size() + 1, rest.size()));
            if (!line.starts_with(opening)) continue;
            const std::string_view definition = line.substr(opening.size());
            entries_[symbol_of(definition.substr(0, definition.find_first_of("( ")))].line = line;
        }
    }

    const Macro* find(Symbol name) const {
        const auto found = entries_.find(name);
        if (found == entries_.end()) return nullptr;
        Entry& entry = found->second;
        if (entry.tokens.empty()) {
            entry.tokens = store_.tokenize(entry.line);
            entry.macro = parse_macro(entry.tokens, MacroSource::compiler);
        }
        return entry.macro ? &*entry.macro : nullptr;
    }

private:
    struct Entry {
        std::string_view line;
        Tokens tokens;
        std::optional<Macro> macro;
    };

    std::string text_;
    mutable TokenStore store_;
    mutable std::unordered_map<Symbol, Entry> entries_;
};

NvccMacros::NvccMacros(AskNvcc ask) : ask_(std::move(ask)) {}
NvccMacros::~NvccMacros() = default;

const NvccMacros::Answer* NvccMacros::answer_to(const std::string& text) const {
    if (const auto known = answers_.find(text); known != answers_.end()) return known->second.get();
    std::optional<std::string> macros = ask_ ? ask_(text) : std::nullopt;
    return (answers_[text] = macros ? std::make_unique<const Answer>(std::move(*macros)) : nullptr).get();
}

bool NvccMacros::available() const {
    const std::lock_guard lock(mutex_);
    return answer_to("") != nullptr;
}

const Macro* NvccMacros::find(Symbol name, const std::vector<std::string>& included,
                              const std::vector<std::string>& possible) const {
    const std::lock_guard lock(mutex_);
    const Macro* predefined = answer_to("")->find(name);
    if (predefined || included.empty()) return predefined;
    const auto is_possible = [&](const std::string& header) {
        return std::ranges::count(possible, header) > 0;
    };
    const Answer* most =
        std::ranges::all_of(included, is_possible) ? answer_to(including(possible)) : nullptr;
    if (most && !most->find(name)) return nullptr;
    if (const Answer* exact = answer_to(including(included))) return exact->find(name);
    // One of them wants a macro or a folder that nvcc was not given here.
    for (const std::string& header : included)
        if (const Answer* alone = answer_to(including({header})); alone && alone->find(name))
            return alone->find(name);
    return nullptr;
}

bool NvccMacros::holds(std::string_view condition) const {
    const std::lock_guard lock(mutex_);
    const Answer* answer = answer_to(fmt::format("#if {}\n#define WARPTUNE_HOLDS\n#endif\n", condition));
    return answer && answer->find("WARPTUNE_HOLDS"_id);
}

}  // namespace warptune
