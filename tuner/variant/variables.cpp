#include "tuner/variant/variables.hpp"

#include <algorithm>

#include "tuner/source/syntax.hpp"
#include "tuner/variant/symbol_names.hpp"

namespace warptune {
namespace {

// Null for one that is declared inside a function, where no other code can name it.
const Declaration* declaration_of(const std::string& variable, const Unit& unit) {
    if (variable.find('(') != std::string::npos) return nullptr;
    TokenStore store;
    const Declaration* found = unit.find(store.tokenize(variable));
    return found && found->kind == DeclarationKind::variable ? found : nullptr;
}

// Of the variable that these tokens come before, and not what it points to or a template's argument.
bool declares_constant(TokenSpan before_name) {
    bool is_const = false;
    int depth = 0;
    for (const Token* token : before_name) {
        if (token->id == "constexpr"_id) return true;
        depth +=
            static_cast<int>(std::ranges::count(token->text(), '<') - std::ranges::count(token->text(), '>'));
        if (depth == 0) is_const = token->id == "const"_id || (is_const && token->id != "*"_id);
    }
    return is_const;
}

bool is_constant(const Declaration& variable) {
    const TokenSpan tokens = variable.expanded;
    return declares_constant({tokens.begin(), std::ranges::find(tokens, variable.names.front())});
}

bool has_changeable_static(TokenSpan code, Symbol name) {
    std::size_t statement = 0;
    for (std::size_t at = 0; at < code.size(); at++) {
        const Symbol id = code[at]->id;
        // A list of values does not end its declaration.
        if (id == "="_id && id_at(code, at + 1) == "{"_id) at = skip_group(code, at + 1) - 1;
        if (id == ";"_id || id == "{"_id || id == "}"_id) statement = at + 1;
        if (id != name) continue;
        const TokenSpan before = code.subspan(statement, at - statement);
        const bool lasts = contains_token(before, "static"_id) || contains_token(before, "__device__"_id);
        if (lasts && !declares_constant(before)) return true;
    }
    return false;
}

bool may_have_other_kernels(const SourceFiles& files, const std::filesystem::path& source) {
    std::ptrdiff_t kernels = 0;
    for (const std::string_view text : files.texts()) {
        TokenStore store;
        kernels += std::ranges::count(store.tokenize(text), "__global__"_id, &Token::id);
    }
    return kernels > 1 || source.extension() != ".cu";
}

}  // namespace

std::vector<std::string> initialised_variables(const Unit& unit, const PtxFacts& facts) {
    std::vector<std::string> names;
    for (const auto& [symbol, use] : facts.variables) {
        if (!use.read || !has_initialiser(facts.ptx, symbol)) continue;
        const std::string name = source_name(symbol);
        const Declaration* declared = declaration_of(name.substr(0, name.find('<')), unit);
        if (declared && !is_constant(*declared)) names.push_back(name);
    }
    return names;
}

std::string changeable_static(const Unit& unit, const PtxFacts& facts, const SourceFiles& files,
                              const std::filesystem::path& source) {
    for (const auto& [symbol, use] : facts.variables) {
        const std::string qualified = source_name(symbol);
        if (qualified.find('(') == std::string::npos) continue;
        std::string name = qualified.substr(qualified.rfind(':') + 1);
        const auto has_it = [&](const Declaration& one) {
            return &one != &unit.kernel() && has_changeable_static(one.expanded, symbol_of(name));
        };
        if (std::ranges::any_of(unit.declarations(), has_it) && may_have_other_kernels(files, source))
            return name;
    }
    return "";
}

bool declared_alike(const std::string& variable, const Unit& unit, const Unit& other) {
    const Declaration* one = declaration_of(variable, unit);
    const Declaration* two = declaration_of(variable, other);
    return one && two && std::ranges::equal(one->expanded, two->expanded, {}, &Token::id, &Token::id);
}

bool may_be_set(const std::string& variable, const Unit& unit, const SourceFiles& files,
                const std::filesystem::path& source) {
    if (variable.find('<') != std::string::npos) return false;
    if (source.extension() != ".cu") return true;
    const Symbol name = symbol_of(variable.substr(variable.rfind(':') + 1));
    std::ptrdiff_t other_mentions = 0;
    for (const Declaration& declaration : unit.declarations())
        other_mentions -= std::ranges::count(declaration.written, name, &Token::id);
    // Another kernel can write a __device__ variable. A __constant__ one takes a call such as
    // cudaMemcpyToSymbol.
    bool has_means = !contains_token(declaration_of(variable, unit)->expanded, "__constant__"_id);
    for (const std::string_view text : files.texts()) {
        TokenStore store;
        for (const Token* token : store.tokenize(text)) {
            other_mentions += token->id == name;
            has_means = has_means || token->text().find("Symbol") != std::string_view::npos;
        }
    }
    return other_mentions > 0 && has_means;
}

}  // namespace warptune
