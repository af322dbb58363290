#include "tuner/source/nvcc_needs.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "tuner/source/headers.hpp"
#include "tuner/source/nvcc_options.hpp"
#include "tuner/source/preprocessor.hpp"
#include "tuner/source/syntax.hpp"

namespace warptune {
namespace {

std::string thrust_algorithm(const Unit& unit) {
    if (!unit.data().mentioned.contains("thrust"_id)) return {};
    for (const Declaration& declaration : unit.declarations()) {
        const TokenSpan tokens = declaration.expanded;
        for (std::size_t at = 0; at + 2 < tokens.size(); at++)
            if (tokens[at]->id == "thrust"_id && tokens[at + 1]->id == "::"_id &&
                !is_nvrtc_name_in_thrust(tokens[at + 2]->text()))
                return spell(tokens.subspan(at, 3));
    }
    return {};
}

// Whether <cmath> has overloads of it for integers and mixed types.
bool is_overloaded_math(const Token& name) {
    static const auto functions = [] {
        std::unordered_set<Symbol> symbols;
        for (const std::string_view function :
             words_of("acos acosh asin asinh atan atan2 atanh cbrt ceil copysign cos cosh erf erfc exp exp2 "
                      "expm1 fabs fdim "
                      "floor fma fmax fmin fmod hypot ilogb isfinite isinf isnan ldexp lgamma llrint llround "
                      "log log10 log1p "
                      "log2 logb lrint lround nearbyint nextafter pow remainder rint round signbit sin sinh "
                      "sqrt tan tanh tgamma "
                      "trunc"))
            symbols.insert(symbol_of(function));
        return symbols;
    }();
    return functions.contains(name.id);
}

// The standard library's functions are constexpr host code, and so are its mathematical functions' overloads
// for integers and mixed types.
bool may_call_host_constexpr(TokenSpan tokens) {
    static const auto headers = words_of(
        "algorithm array bit bitset complex functional limits numeric optional span string_view tuple "
        "utility variant");
    for (std::size_t at = 0; at < tokens.size(); at++)
        if (id_at(tokens, at - 2) == "include"_id
                ? std::ranges::count(headers, tokens[at]->text()) > 0
                : id_at(tokens, at + 1) == "("_id && is_overloaded_math(*tokens[at]))
            return true;
    return false;
}

bool has_annotated_lambda(TokenSpan tokens) {
    for (std::size_t at = 1; at < tokens.size(); at++)
        if (tokens[at - 1]->id == "]"_id &&
            (tokens[at]->id == "__device__"_id || tokens[at]->id == "__host__"_id) &&
            id_at(tokens, at - 2) != "]"_id)
            return true;
    return false;
}

}  // namespace

std::string why_nvcc(const Unit& unit) {
    for (const Unit::Data* data = &unit.data(); data; data = data->parent.get())
        if (!data->why_nvcc.empty()) return data->why_nvcc;
    const Unit::Data& data = unit.data();
    if (const std::string option = first_option(data.context->files->options(), OptionRole::needs_nvcc);
        !option.empty())
        return "it is built with " + option;
    if (const auto header = std::ranges::find_if(data.headers, is_nvcc_only_header);
        header != data.headers.end())
        return fmt::format("it uses <{}>", *header);
    const std::string name = thrust_algorithm(unit);
    return name.empty() ? "" : "it uses " + name;
}

Unit for_nvcc(const Unit& unit, std::string why) {
    Unit::Data data = unit.data();
    data.why_nvcc = std::move(why);
    return Unit(std::make_shared<const Unit::Data>(std::move(data)));
}

bool may_need_overloads(std::string_view source) {
    TokenStore store;
    return std::ranges::any_of(store.tokenize(source), [](const Token* token) {
        return token->id == "##"_id || is_overloaded_math(*token);
    });
}

bool has_slow_headers(const Unit& unit) {
    return !why_nvcc(unit).empty() || std::ranges::any_of(unit.data().headers, [](const std::string& header) {
        return header.starts_with("cub/") || header.starts_with("thrust/") || header == "curand_kernel.h";
    });
}

std::vector<std::string> headers_for_nvcc(const Unit& unit) {
    const Unit::Data& data = unit.data();
    // These take seconds to read, and include each other.
    const bool uses_cccl = data.mentioned.contains("cub"_id) || data.mentioned.contains("thrust"_id) ||
                           data.mentioned.contains("cuda"_id);
    std::vector<std::string> headers;
    for (const std::string& header : data.context->system_includes)
        if (uses_cccl || !(header.starts_with("cub/") || header.starts_with("thrust/")))
            headers.push_back(header);
    const NvccMacros& nvcc = data.context->files->nvcc();
    for (const std::string& header : unit.missing_includes())
        if (!nvcc.available() || nvcc.holds(fmt::format("__has_include(<{}>)", header)))
            headers.push_back(header);
    return headers;
}

std::vector<std::string> build_options(const std::vector<std::string>& options, std::string_view source) {
    std::vector<std::string> words = options_for_nvcc(options);
    const auto lacks = [&](std::string_view name) { return option_values(options, name).empty(); };
    // NVRTC needs neither of these, so the user may not have said that the program has them.
    TokenStore store;
    const Tokens tokens = store.tokenize(source);
    if (lacks("--expt-relaxed-constexpr") && may_call_host_constexpr(tokens))
        words.emplace_back("--expt-relaxed-constexpr");
    if (lacks("--extended-lambda") && lacks("--expt-extended-lambda") && has_annotated_lambda(tokens))
        words.emplace_back("--expt-extended-lambda");
    return words;
}

}  // namespace warptune
