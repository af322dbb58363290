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

// The variable itself, and not what it points to or a template's argument.
bool is_constant(const Declaration& variable) {
    bool is_const = false;
    int depth = 0;
    for (const Token* token : variable.expanded) {
        if (token == variable.names.front()) break;
        if (token->id == "constexpr"_id) return true;
        depth +=
            static_cast<int>(std::ranges::count(token->text(), '<') - std::ranges::count(token->text(), '>'));
        if (depth == 0) is_const = token->id == "const"_id || (is_const && token->id != "*"_id);
    }
    return is_const;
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
