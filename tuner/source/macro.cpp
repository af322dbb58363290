#include "tuner/source/macro.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/input_error.hpp"
#include "tuner/source/headers.hpp"

namespace warptune {
namespace {

constexpr std::size_t max_expanded_tokens = 4'000'000;
constexpr std::size_t max_macro_depth = 256;

// Returns the index past the list's closing parenthesis, or 0 if it has none.
std::size_t parse_macro_parameters(TokenSpan line, std::size_t at, Macro& macro) {
    for (; at < line.size(); at++) {
        const Token& token = *line[at];
        if (token.id == ")"_id) return at + 1;
        if (token.is_word()) macro.parameters.push_back(token.id);
        if (token.id != "..."_id) continue;
        macro.variadic = true;
        if (!line[at - 1]->is_word()) macro.parameters.push_back("__VA_ARGS__"_id);
    }
    return 0;
}

// The body with each __VA_OPT__(...) replaced by its contents, or by nothing.
Tokens resolve_optional_parts(TokenSpan body, bool present) {
    Tokens resolved;
    int depth = 0;
    for (std::size_t at = 0; at < body.size(); at++) {
        if (depth == 0 && body[at]->id == "__VA_OPT__"_id) {
            depth = 1;
            at++;
            continue;
        }
        if (depth > 0 && body[at]->id == "("_id) depth++;
        if (depth > 0 && body[at]->id == ")"_id && --depth == 0) continue;
        if (depth == 0 || present) resolved.push_back(body[at]);
    }
    return resolved;
}

}  // namespace

std::optional<Macro> parse_macro(TokenSpan line, MacroSource source) {
    if (line.size() < 3 || !line[2]->is_word()) return std::nullopt;
    Macro macro{.name = line[2], .line = line, .source = source};
    std::size_t body = 3;
    if (line.size() > body && line[body]->id == "("_id && line[body]->lead_size == 0) {
        macro.function_like = true;
        body = parse_macro_parameters(line, body + 1, macro);
        if (body == 0) return std::nullopt;
    }
    macro.body = line.subspan(body);
    return macro;
}

const Macro* Expander::find_any(Symbol name) const {
    return macros_.has_entry(name) || !find_outside ? macros_.find(name) : find_outside(name);
}

const Macro* Expander::find_for(const Token& token) const {
    if (!token.is_word()) return nullptr;
    if (in_condition_) return find_any(token.id);
    const Macro* macro = macros_.find(token.id);
    if (!macro) return nullptr;
    // nvcc's host pass reads the same text, and has no __CUDA_ARCH__.
    if (macro->source == MacroSource::compiler) return token.id == "__CUDA_ARCH__"_id ? macro : nullptr;
    if (token.shielded && !macro->name->shielded && !token.text().starts_with("WARPTUNE_")) return nullptr;
    return std::ranges::find(hidden, token.id) == hidden.end() ? macro : nullptr;
}

std::size_t Expander::expand_first(TokenSpan text, Tokens& out) {
    if (!find_for(*text[0])) {
        out.push_back(text[0]);
        return 1;
    }
    outermost_ = text[0];
    Input input{{Item{text[0]}}, text.subspan(1)};
    Items result;
    rescan(input, result);
    for (const Item& item : result) out.push_back(item.token);
    return text.size() - input.text.size();
}

Tokens Expander::expand(TokenSpan text) {
    Tokens out;
    while (!text.empty()) text = text.subspan(expand_first(text, out));
    return out;
}

Tokens Expander::expand_condition(TokenSpan text) {
    if (text.empty()) return {};
    outermost_ = text[0];
    Items items;
    for (const Token* token : text) items.push_back(Item{token});
    in_condition_ = true;
    items = expand_argument(items);
    in_condition_ = false;
    Tokens out;
    for (const Item& item : items) out.push_back(item.token);
    return out;
}

void Expander::rescan(Input& input, Items& out) {
    bool in_operand = false;
    while (!input.pending.empty()) {
        Item item = input.pending.back();
        input.pending.pop_back();
        if (!item.token) {
            active_.pop_back();
            continue;
        }
        const Symbol id = item.token->id;
        const Macro* macro = item.spent || in_operand ? nullptr : find_for(*item.token);
        if (in_condition_ && (id == "defined"_id || id == "__has_include"_id)) {
            in_operand = true;
            macro = nullptr;
        } else if (in_operand) {
            in_operand = id != ")"_id && !(out.back().token->id == "defined"_id && id != "("_id);
        }
        if (macro && std::ranges::find(active_, macro) != active_.end()) item.spent = true;
        if (!macro || item.spent || !replace(*macro, item, input)) out.push_back(item);
    }
}

void Expander::take_spacing(Item& item, const Token& model) {
    if (item.token->lead() == model.lead() && item.token->starts_line == model.starts_line) return;
    spend(model.lead_size / sizeof(Token));
    Token* token = store_.respell(*item.token, model.lead(), item.token->text(), "");
    token->starts_line = model.starts_line;
    item.token = token;
}

bool Expander::replace(const Macro& macro, const Item& name, Input& input) {
    const auto arguments = macro.function_like ? take_arguments(macro, input) : std::vector<Items>{};
    if (!arguments) return false;
    used.push_back(&macro);
    Items replacement = substitute(macro, *arguments);
    spend(replacement.size() + 1);
    if (!replacement.empty()) take_spacing(replacement[0], *name.token);
    active_.push_back(&macro);
    input.pending.emplace_back();
    input.pending.insert(input.pending.end(), replacement.rbegin(), replacement.rend());
    return true;
}

// Takes nothing unless there is a whole, fitting list: the call may be in broken host code.
std::optional<std::vector<Expander::Items>> Expander::take_arguments(const Macro& macro, Input& input) {
    std::vector<Items> arguments(1);
    const std::size_t pending = input.pending.size();
    std::size_t taken = 0;
    std::size_t ended = 0;
    int braces = 0;
    for (int depth = 0;;) {
        if (taken == pending + input.text.size()) return std::nullopt;
        const Item item =
            taken < pending ? input.pending[pending - 1 - taken] : Item{input.text[taken - pending]};
        taken++;
        spend(1);
        if (!item.token) {
            ended++;
            continue;
        }
        const Symbol id = item.token->id;
        braces += (id == "{"_id) - (id == "}"_id);
        if ((depth == 0 && id != "("_id) || braces < 0) return std::nullopt;
        if (id == "("_id && depth++ == 0) continue;
        if (id == ")"_id && --depth == 0) break;
        if (id == ","_id && depth == 1 && !(macro.variadic && arguments.size() == macro.parameters.size())) {
            arguments.emplace_back();
        } else {
            arguments.back().push_back(item);
        }
    }
    if (macro.parameters.empty() && arguments.size() == 1 && arguments[0].empty()) arguments.clear();
    if (macro.variadic && arguments.size() + 1 == macro.parameters.size()) arguments.emplace_back();
    if (arguments.size() != macro.parameters.size()) return std::nullopt;
    input.pending.resize(pending - std::min(taken, pending));
    input.text = input.text.subspan(taken - std::min(taken, pending));
    active_.resize(active_.size() - ended);
    return arguments;
}

Expander::Items Expander::substitute(const Macro& macro, const std::vector<Items>& arguments) {
    const Tokens resolved =
        macro.variadic ? resolve_optional_parts(macro.body, !arguments.back().empty()) : Tokens{};
    const TokenSpan body = macro.variadic ? resolved : macro.body;
    const auto id_at = [&](std::size_t at) { return at < body.size() ? body[at]->id : 0; };
    const auto argument_at = [&](std::size_t at) -> const Items* {
        const auto found = std::ranges::find(macro.parameters, id_at(at));
        return found == macro.parameters.end() ? nullptr : &arguments[found - macro.parameters.begin()];
    };
    Items out;
    Items piece;
    bool left_is_empty = true;
    for (std::size_t at = 0; at < body.size(); at++) {
        const bool pasted = id_at(at) == "##"_id && at + 1 < body.size();
        if (pasted) at++;
        if (!pasted && !argument_at(at) && id_at(at) != "#"_id) {
            out.push_back({body[at]});
            left_is_empty = false;
            continue;
        }
        const Item written = Item{body[at]};
        const Items* argument = argument_at(at);
        if (id_at(at) == "#"_id && argument_at(at + 1)) {
            piece = {stringize(*argument_at(++at), *written.token)};
        } else if (argument) {
            piece = pasted || id_at(at + 1) == "##"_id ? *argument : expand_argument(*argument);
        } else {
            piece = {written};
        }
        spend(piece.size());
        if (!piece.empty()) take_spacing(piece[0], *written.token);
        // GNU's `, ## __VA_ARGS__` pastes nothing, and drops the comma before an empty list.
        const bool after_comma = pasted && !left_is_empty && macro.variadic &&
                                 argument == &arguments.back() && out.back().token->id == ","_id;
        if (after_comma && piece.empty()) out.pop_back();
        if (pasted && !left_is_empty && !after_comma && !piece.empty()) {
            paste(out, piece);
        } else {
            out.insert(out.end(), piece.begin(), piece.end());
        }
        left_is_empty = piece.empty() && (left_is_empty || !pasted || after_comma);
    }
    return out;
}

Expander::Items Expander::expand_argument(const Items& argument) {
    depth_++;
    spend(argument.size());
    Input input{{argument.rbegin(), argument.rend()}, {}};
    Items out;
    rescan(input, out);
    depth_--;
    return out;
}

Expander::Item Expander::stringize(const Items& argument, const Token& model) {
    std::string text = "\"";
    for (const Item& item : argument) {
        if ((item.token->lead_size > 0 || item.token->starts_line) && text.size() > 1) text += ' ';
        for (const char c : item.token->text()) {
            if (item.token->kind == TokenKind::literal && (c == '"' || c == '\\')) text += '\\';
            text += c;
        }
    }
    spend(text.size());
    Token* token = store_.respell(model, model.lead(), text + '"', "");
    token->kind = TokenKind::literal;
    token->id = symbol_of(token->text());
    return {token};
}

void Expander::paste(Items& left, std::span<const Item> right) {
    const Item first = left.back();
    const std::string text =
        fmt::format("{}{}{}", first.token->lead(), first.token->text(), right[0].token->text());
    spend(text.size());
    left.pop_back();
    const auto like_first = [&](Token& token, std::size_t /*offset*/) {
        token.shielded = first.token->shielded;
        token.starts_line = token.starts_line && first.token->starts_line;
    };
    for (const Token* token : store_.tokenize(text, outermost_->place, like_first)) left.push_back({token});
    left.insert(left.end(), right.begin() + 1, right.end());
}

void Expander::spend(std::size_t tokens) {
    spent_ += tokens;
    const bool too_deep = active_.size() + static_cast<std::size_t>(depth_) > max_macro_depth;
    if (!too_deep && spent_ <= max_expanded_tokens) return;
    throw InputError(fmt::format("{}: at '{}', macros {}; move the kernel to a file without them",
                                 outermost_->place.text(), outermost_->text(),
                                 too_deep
                                     ? fmt::format("nest more than {} deep", max_macro_depth)
                                     : fmt::format("have expanded to over {} tokens", max_expanded_tokens)));
}

}  // namespace warptune
