#include "tuner/source/writer.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace warptune {
namespace {

bool is_one_line(TokenSpan tokens) {
    return tokens[0]->lead().find('\n') == std::string_view::npos &&
           tokens[0]->place.line == tokens.back()->place.line;
}

bool is_same_definition(const Macro& a, const Macro& b) {
    return &a == &b || (a.function_like == b.function_like && hash_of(a.line) == hash_of(b.line));
}

}  // namespace

// One-liners stand together, and anything longer apart.
void DeclarationWriter::separate(bool is_short) {
    out_.end_line();
    if (!is_short || !last_was_short_) out_.blank_line();
    last_was_short_ = is_short;
}

void DeclarationWriter::enter(const NamespaceScope* scope) {
    for (; !is_within(scope, scope_); scope_ = scope_->parent) {
        separate(false);
        out_.add(fmt::format("}}  // namespace {}\n", scope_->name->text()));
    }
    if (key_of(scope) == key_of(scope_)) return;
    enter(scope->parent);
    undefine(scope->name->id);
    separate(false);
    out_.add(fmt::format("{}namespace {} {{\n", scope->is_inline ? "inline " : "", scope->name->text()));
    opened_.push_back(scope->key);
    scope_ = scope;
}

void DeclarationWriter::declare(const NamespaceScope* scope) {
    if (scope && std::ranges::find(opened_, scope->key) == opened_.end()) enter(scope);
}

void DeclarationWriter::undefine(Symbol name) {
    const Macro* macro = table_.find(name);
    if (!macro) return;
    separate(true);
    out_.add(fmt::format("#undef {}\n", macro->name->text()));
    table_.set(name, nullptr);
    std::erase(defined_, macro);
}

void DeclarationWriter::define(const Macro& macro) {
    if (table_.find(macro.name->id)) return;
    const Token& first = *macro.line[0];
    const bool opens_file = std::ranges::count(first.lead(), '\n') + 1 == first.place.line;
    const std::string_view lead = opens_file ? "" : own_comment(first.lead());
    separate(macro.line.back()->place.line == first.place.line && lead.find('\n') == std::string_view::npos);
    out_.add(macro.line, lead.find('\n') == std::string_view::npos ? "" : lead);
    table_.set(macro.name->id, &macro);
    defined_.push_back(&macro);
}

void DeclarationWriter::prepare(const Declaration& declaration) {
    for (const NamespaceScope* target : declaration.targets) declare(target);
    enter(declaration.scope);
    MacroTable wanted;
    for (const Macro* macro : declaration.macros) wanted.set(macro->name->id, macro);
    const auto remove_unwanted = [&](TokenSpan tokens) {
        for (const Token* token : tokens) {
            const Macro* current = table_.find(token->id);
            const Macro* right = current ? wanted.find(token->id) : nullptr;
            if (current && !(right && is_same_definition(*current, *right))) undefine(token->id);
            if (token->kind != TokenKind::directive || defined_.empty()) continue;
            for (const Token* word : store_.tokenize(token->text()))
                if (!wanted.find(word->id)) undefine(word->id);
        }
    };
    remove_unwanted(declaration.written);
    remove_unwanted(declaration.expanded);
    for (const Macro* macro : declaration.macros) remove_unwanted(macro->line.subspan(2));

    std::vector<const Macro*> macros = declaration.macros;
    std::ranges::stable_sort(
        macros, {}, [](const Macro* macro) { return std::pair(macro->source, macro->name->place.line); });
    const auto is_new = [&](const Macro* macro) { return !table_.find(macro->name->id); };
    const bool defines = std::ranges::any_of(macros, is_new);
    if (defines) last_was_short_ = false;
    for (const Macro* macro : macros) define(*macro);
    if (defines) last_was_short_ = false;
    separate(is_one_line(declaration.written) && declaration.pack == 0 &&
             declaration.kind != DeclarationKind::kernel);
}

void DeclarationWriter::write(const Declaration& declaration) {
    prepare(declaration);
    if (declaration.pack != 0) out_.add(fmt::format("#pragma pack(push, {})\n", declaration.pack));
    const std::string_view lead = declaration.written[0]->lead();
    out_.add(declaration.written, lead == " " ? "" : lead).end_line();
    if (declaration.pack != 0) out_.add("#pragma pack(pop)\n");
}

void DeclarationWriter::write_line(const NamespaceScope* scope, std::string_view line) {
    enter(scope);
    for (const Token* token : store_.tokenize(line)) undefine(token->id);
    separate(true);
    out_.add(line).end_line();
}

void DeclarationWriter::finish() {
    last_was_short_ = false;
    while (!defined_.empty()) undefine(defined_.front()->name->id);
    enter(nullptr);
    out_.blank_line();
}

}  // namespace warptune
