#include "tuner/rewrite/edited_code.hpp"

#include <algorithm>
#include <optional>
#include <tuple>
#include <unordered_map>
#include <utility>

#include "core/text.hpp"

namespace warptune {
namespace {

std::string indentation(std::string_view text) {
    text.remove_prefix(text.rfind('\n') + 1);
    return std::string(text.substr(0, text.find_first_not_of(" \t")));
}

// Moves the range and the edits to the declaration's written tokens, if all their ends are among those.
bool move_to_written(const Declaration& declaration, CodeEdit& range, std::vector<CodeEdit>& edits) {
    std::unordered_map<const Token*, std::size_t> written;
    for (const Token* token : declaration.written) written.emplace(token, written.size());
    if (written.size() != declaration.written.size()) return false;
    const auto move = [&](CodeEdit& edit) {
        const auto first = written.find(declaration.expanded[edit.begin]);
        const auto last = written.find(declaration.expanded[edit.end - 1]);
        const bool opens = &edit == &range && edit.begin == 0;
        if ((!opens && first == written.end()) || last == written.end()) return false;
        edit.begin = opens ? 0 : first->second;
        edit.end = last->second + 1;
        return true;
    };
    return move(range) && std::ranges::all_of(edits, move);
}

class EditPrinter {
public:
    EditPrinter(Listing& out, TokenSpan tokens, std::vector<CodeEdit> edits, std::string_view lead)
        : out_(out), tokens_(tokens), edits_(std::move(edits)), lead_(lead) {
        // What replaces tokens goes inside what surrounds them.
        std::ranges::stable_sort(edits_, {}, [](const CodeEdit& edit) {
            return std::tuple(edit.begin, no_token - edit.end, !edit.before.starts_with('#'), edit.replaces);
        });
    }

    void print(std::size_t at, std::size_t end) {
        while (at < end) {
            // Edits within tokens that were replaced go with them.
            while (next_ < edits_.size() && edits_[next_].begin < at) next_++;
            if (next_ < edits_.size() && edits_[next_].begin == at) {
                const CodeEdit& edit = edits_[next_++];
                apply(edit);
                at = edit.end;
            } else {
                const std::size_t stop = next_ < edits_.size() ? std::min(edits_[next_].begin, end) : end;
                add_unchanged(tokens_.subspan(at, stop - at));
                at = stop;
            }
        }
    }

    void finish() { out_.add(trail_).end_line(); }

private:
    std::string take_lead(const Token& token) {
        out_.add(std::exchange(trail_, ""));
        if (!lead_ && token.starts_line) out_.end_line();
        return std::exchange(lead_, std::nullopt).value_or(std::string(token.lead()));
    }

    void add_unchanged(TokenSpan run) {
        const Token& last = *run.back();
        Tokens tokens(run.begin(), run.end());
        if (last.trail_size != 0) tokens.back() = store_.respell(last, last.lead(), last.text(), "");
        out_.add(tokens, take_lead(*run.front()));
        trail_ = last.trail();
    }

    void apply(const CodeEdit& edit) {
        const Token& first = *tokens_[edit.begin];
        if (edit.before.starts_with('#')) {
            out_.add(std::exchange(trail_, ""));
            if (!edit.replaces)
                lead_ = first.starts_line ? std::string(first.lead()) : indentation(out_.text()) + "    ";
            out_.end_line();
            out_.add(edit.before + "\n");
        } else if (!edit.replaces || !edit.before.empty()) {
            out_.add(take_lead(first));
            // As in `return*p`.
            const bool would_join =
                !out_.text().empty() && is_letter(out_.text().back()) && is_letter(edit.before[0]);
            out_.add((would_join ? " " : "") + edit.before);
            if (!edit.replaces) lead_ = "";
        }
        if (edit.replaces)
            trail_ += edit.before.starts_with('#') ? "" : tokens_[edit.end - 1]->trail();
        else
            print(edit.begin, edit.end);
        out_.add(edit.after);
    }

    Listing& out_;
    TokenSpan tokens_;
    std::vector<CodeEdit> edits_;
    std::size_t next_ = 0;
    TokenStore store_;
    std::optional<std::string> lead_;  // for the next token, in place of its own
    std::string trail_;                // of the last token, which waits for what closes an edit
};

}  // namespace

void add_edited(Listing& out, const Declaration& declaration, std::size_t begin, std::size_t end,
                std::vector<CodeEdit> edits, std::string_view lead) {
    std::erase_if(edits, [](const CodeEdit& edit) { return edit.begin == edit.end; });
    CodeEdit range{.begin = begin, .end = end};
    std::vector<CodeEdit> moved = edits;
    const bool as_written = move_to_written(declaration, range, moved);
    EditPrinter printer(out, as_written ? declaration.written : declaration.expanded,
                        as_written ? std::move(moved) : std::move(edits), lead);
    printer.print(as_written ? range.begin : begin, as_written ? range.end : end);
    printer.finish();
}

}  // namespace warptune
