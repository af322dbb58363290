#include "tuner/source/code_stream.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/input_error.hpp"
#include "tuner/source/syntax.hpp"

namespace warptune {
namespace {

constexpr std::size_t max_live_tokens = 8'000'000;

}  // namespace

const Token* directive_token(TokenSpan line, TokenStore& store) {
    Token* token =
        store.respell(*line[0], line[0]->lead(), '#' + spell(line.subspan(1)), line.back()->trail());
    token->kind = TokenKind::directive;
    token->id = hash_of(line);
    return token;
}

void CodeStream::add(TokenSpan tokens) {
    if (tokens.empty()) return;
    const Token& first = *tokens[0];
    if (code.written.size() + tokens.size() > max_live_tokens)
        throw InputError(
            fmt::format("{}: the source has grown past {} tokens; move the kernel to a smaller file",
                        first.place.text(), max_live_tokens));
    code.written.insert(code.written.end(), tokens.begin(), tokens.end());
    if (carried_.empty()) return;
    carried_ += first.lead();
    code.written[code.written.size() - tokens.size()] =
        context_.store.respell(first, carried_, first.text(), first.trail());
    carried_.clear();
}

void CodeStream::expand_pending() {
    const TokenSpan written = code.written;
    while (done_ < written.size()) {
        const Token& token = *written[done_];
        if (token.id == "template"_id && !token.shielded) hide_template_parameters(done_ + 1);
        if (!hidings_.empty()) follow_template(token);
        if (token.kind != TokenKind::directive && !context_.macros.find(token.id)) {
            code.expanded.push_back(written[done_++]);
            continue;
        }
        Invocation invocation{{done_, done_ + 1}, {code.expanded.size()}, {code.invoked.size()}};
        if (token.kind != TokenKind::directive) {
            invocation.written.end = done_ + expander_.expand_first(written.subspan(done_), code.expanded);
        } else if (const Token* pragma = expand_pragma(token)) {
            code.expanded.push_back(pragma);
        }
        done_ = invocation.written.end;
        if (expander_.used.empty()) continue;
        code.invoked.insert(code.invoked.end(), expander_.used.begin(), expander_.used.end());
        expander_.used.clear();
        invocation.expanded.end = code.expanded.size();
        invocation.macros.end = code.invoked.size();
        code.invocations.push_back(invocation);
    }
}

void CodeStream::hide_template_parameters(std::size_t at) {
    const TokenSpan written = code.written;
    const std::size_t end = id_at(written, at) == "<"_id ? skip_angles(written, at) : at;
    if (end == at) return;
    const std::size_t hidden_before = expander_.hidden.size();
    for (const TokenSpan parameter : split_at_commas(written.subspan(at + 1, end - at - 2))) {
        const Token* name = declared_name(parameter);
        const Macro* macro = name ? context_.macros.find(name->id) : nullptr;
        if (macro && macro->source == MacroSource::given) expander_.hidden.push_back(name->id);
    }
    if (expander_.hidden.size() > hidden_before) hidings_.push_back({braces_, hidden_before});
}

void CodeStream::follow_template(const Token& token) {
    braces_ += (token.id == "{"_id) - (token.id == "}"_id);
    // A brace that closes a member's initializer is followed by another or by the body.
    const Symbol next = id_at(code.written, done_ + 1);
    const bool ends =
        token.id == ";"_id || (token.id == "}"_id && next != "{"_id && next != ","_id && next != ")"_id);
    while (ends && !hidings_.empty() && braces_ <= hidings_.back().braces) {
        expander_.hidden.resize(hidings_.back().hidden_before);
        hidings_.pop_back();
    }
}

// nvcc leaves the macros in a #pragma alone, where NVRTC expands them. Null stands for no pragma at all.
const Token* CodeStream::expand_pragma(const Token& pragma) {
    if (!pragma.text().starts_with("#pragma unroll") && !pragma.text().starts_with("#pragma pack"))
        return &pragma;
    if (pragma.text() == "#pragma unroll") return &pragma;
    Tokens line = context_.store.tokenize(pragma.text(), pragma.place, pragma.shielded ? shield : Annotate{});
    constexpr std::size_t operand = 3;
    const Tokens value = expander_.expand(TokenSpan(line).subspan(operand));
    if (expander_.used.empty()) return &pragma;
    if (value.size() == 1 && value[0]->id == "0"_id) return nullptr;
    line.resize(operand);
    line.insert(line.end(), value.begin(), value.end());
    const Token* expanded = directive_token(line, context_.store);
    return context_.store.respell(*expanded, pragma.lead(), expanded->text(), pragma.trail());
}

std::vector<Invocation>::const_iterator Preprocessed::invocation_from(std::size_t index) const {
    return std::ranges::partition_point(invocations,
                                        [&](const Invocation& one) { return one.expanded.end <= index; });
}

std::size_t Preprocessed::written_index(std::size_t index) const {
    const auto next = invocation_from(index);
    if (next == invocations.end()) return written.size() - (expanded.size() - index);
    return next->written.begin - (next->expanded.begin - std::min(index, next->expanded.begin));
}

}  // namespace warptune
