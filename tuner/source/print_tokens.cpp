// Maps a declaration's expanded tokens back to what the user wrote.
#include <algorithm>

#include "tuner/source/edits.hpp"
#include "tuner/source/headers.hpp"

namespace warptune {
namespace {

class TokenPrinter {
public:
    TokenPrinter(const Preprocessed& source, const Outline& outline, std::vector<Edit> edits,
                 SourceContext& context, Declaration& declaration)
        : source_(source),
          range_{outline.begin, outline.end},
          edits_(std::move(edits)),
          context_(context),
          out_(declaration) {
        std::ranges::stable_sort(
            edits_, {}, [](const Edit& edit) { return std::pair(edit.range.begin, edit.range.end); });
    }

    void print() {
        auto use = source_.invocation_from(range_.begin);
        find_clashes(use);
        // A macro that expands to nothing, such as an export marker, may hold the comment above.
        const Token* first = source_.written[source_.written_index(range_.begin)];
        if (use != source_.invocations.begin() && !first->starts_line && use[-1].expanded.empty() &&
            use[-1].expanded.begin == range_.begin)
            first = source_.written[use[-1].written.begin];
        pass_lead(own_comment(first->lead()), true);

        out_.expanded.reserve(range_.end - range_.begin);
        out_.written.reserve(range_.end - range_.begin);
        for (std::size_t at = range_.begin; at < range_.end;) {
            const std::size_t use_begin = use == source_.invocations.end() ? range_.end : use->expanded.begin;
            if (at < use_begin) {
                for (; at < std::min(use_begin, range_.end); at++)
                    if (survives(at, *source_.expanded[at])) add(source_.expanded[at]);
            } else {
                print_invocation(*use);
                at = (use++)->expanded.end;
            }
        }
        if (next_edit_ < edits_.size()) insert(edits_.back().text, *out_.expanded.back(), "");
        out_.hash = join_symbols(hash_of(out_.expanded), static_cast<Symbol>(out_.pack));
    }

private:
    std::span<const Macro* const> macros_of(const Invocation& use) const {
        return std::span(source_.invoked).subspan(use.macros.begin, use.macros.end - use.macros.begin);
    }

    // Macros that cannot simply be defined before the declaration and undefined after it: those whose name
    // has a second meaning within it, or to the compiler.
    void find_clashes(std::vector<Invocation>::const_iterator use) {
        MacroTable used;
        bool any = false;
        for (; use != source_.invocations.end() && use->expanded.begin < range_.end; ++use) {
            for (const Macro* macro : macros_of(*use)) {
                const Token& name = *macro->name;
                const Macro* other = used.find(name.id);
                if (other == macro) continue;
                if (other || !name.is_name() || macro->source == MacroSource::compiler ||
                    guessed_macros().find(name.id))
                    clashes_.push_back(name.id);
                used.set(name.id, macro);
                any = true;
            }
        }
        for (std::size_t at = range_.begin; any && at < range_.end; at++)
            if (const Macro* macro = used.find(source_.expanded[at]->id)) {
                clashes_.push_back(macro->name->id);
                used.set(macro->name->id, nullptr);
            }
    }

    bool can_stay_as_written(const Invocation& use) const {
        const auto clashes = [&](const Macro* macro) {
            return std::ranges::find(clashes_, macro->name->id) != clashes_.end();
        };
        const auto touches = [&](const Edit& edit) {
            return edit.range.begin < use.expanded.end && use.expanded.begin < edit.range.end;
        };
        return use.expanded.begin >= range_.begin && use.expanded.end <= range_.end &&
               source_.written[use.written.begin]->kind != TokenKind::directive &&
               std::ranges::none_of(macros_of(use), clashes) && std::ranges::none_of(edits_, touches);
    }

    void print_invocation(const Invocation& use) {
        const bool as_written = can_stay_as_written(use);
        const Token& first = *source_.written[use.written.begin];
        const Token& last = *source_.written[use.written.end - 1];
        bool matters = as_written || use.expanded.empty();
        if (as_written) {
            if (!use.expanded.empty()) survives(use.expanded.begin, first);
            out_.written.push_back(lead_ ? with_passed_lead(first) : &first);
            for (std::size_t at = use.written.begin + 1; at < use.written.end; at++)
                out_.written.push_back(source_.written[at]);
        }
        for (std::size_t at = std::max(use.expanded.begin, range_.begin);
             at < std::min(use.expanded.end, range_.end); at++) {
            const Token& made = *source_.expanded[at];
            const bool opens = at == use.expanded.begin;
            Token* token =
                context_.store.respell(made, opens ? first.lead() : lead_in_macro(made), made.text(),
                                       at + 1 == use.expanded.end ? last.trail() : "");
            token->place = first.place;
            token->starts_line = opens && first.starts_line;
            if (!as_written && !survives(at, *token)) continue;
            add(token, !as_written);
            matters = true;
        }
        if (as_written) lead_.reset();
        for (const Macro* macro : macros_of(use)) {
            if (matters) context_.note_used(*macro);
            if (as_written && std::ranges::find(out_.macros, macro) == out_.macros.end())
                out_.macros.push_back(macro);
        }
    }

    // A macro's continued lines become lines of their own.
    static std::string_view lead_in_macro(const Token& token) {
        const std::string_view lead = token.lead();
        const std::size_t line = lead.rfind('\n');
        if (line != std::string_view::npos &&
            lead.find_first_not_of(" \t", line + 1) == std::string_view::npos)
            return lead.substr(line);
        return lead.empty() && !token.starts_line ? "" : " ";
    }

    // Carries out the edits that start at `at`.
    bool survives(std::size_t at, const Token& token) {
        for (; next_edit_ < edits_.size() && edits_[next_edit_].range.begin <= at; next_edit_++) {
            const Edit& edit = edits_[next_edit_];
            removed_until_ = std::max(removed_until_, edit.range.end);
            if (!edit.text.empty()) {
                if (!lead_) pass_lead(token.lead(), token.starts_line);
                insert(edit.text, token, " ");
                if (edit.range.empty()) pass_lead(" ", false);
            } else if (!lead_ && edit.range.end - edit.range.begin <= 2 && token.kind == TokenKind::keyword) {
                pass_lead(token.lead(), token.starts_line);  // a qualifier goes, and its line stays
            }
        }
        return at >= removed_until_;
    }

    void insert(std::string_view text, const Token& beside, std::string_view lead) {
        Tokens tokens = context_.store.tokenize(text, beside.place);
        for (const Token* token : tokens) {
            Token* placed =
                context_.store.respell(*token, token == tokens[0] ? lead : token->lead(), token->text(), "");
            placed->starts_line = false;
            add(placed);
        }
    }

    void pass_lead(std::string_view lead, bool starts_line) {
        lead_ = lead;
        lead_starts_line_ = starts_line;
    }

    const Token* with_passed_lead(const Token& token) {
        Token* moved = context_.store.respell(token, *lead_, token.text(), token.trail());
        moved->starts_line = lead_starts_line_;
        return moved;
    }

    void add(const Token* token, bool written_too = true) {
        if (lead_) token = with_passed_lead(*token);
        lead_.reset();
        out_.expanded.push_back(token);
        if (written_too) out_.written.push_back(token);
    }

    const Preprocessed& source_;
    TokenRange range_;
    std::vector<Edit> edits_;
    SourceContext& context_;
    Declaration& out_;
    std::vector<Symbol> clashes_;
    std::size_t next_edit_ = 0;
    std::size_t removed_until_ = 0;
    std::optional<std::string_view> lead_;  // for the next token, in place of its own
    bool lead_starts_line_ = false;
};

}  // namespace

void print_tokens(const Preprocessed& source, const Outline& outline, std::vector<Edit> edits,
                  SourceContext& context, Declaration& declaration) {
    TokenPrinter(source, outline, std::move(edits), context, declaration).print();
}

}  // namespace warptune
