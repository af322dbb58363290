#include "tuner/capture/lambda_types.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstdlib>
#include <map>
#include <sstream>

#include "core/input_error.hpp"
#include "tuner/variant/symbol_names.hpp"

namespace warptune::capture {
namespace {

// Without directives and unnamed namespaces, and with each '>' a token of its own.
std::string plain_code(const std::string& text) {
    std::string code;
    std::istringstream lines(text);
    for (std::string line; std::getline(lines, line);) {
        if (line.starts_with('#')) continue;
        constexpr std::string_view unnamed = "_NV_ANON_NAMESPACE::";
        for (std::size_t at = 0; (at = line.find(unnamed, at)) != std::string::npos;)
            line.erase(at, unnamed.size());
        for (std::size_t at = 0; (at = line.find(">>", at)) != std::string::npos;) line.insert(++at, " ");
        code.append(line).append("\n");
    }
    return code;
}

// The stretches between separators that are in no brackets, up to a '>' that closes nothing.
std::vector<TokenSpan> split_at(TokenSpan tokens, Symbol separator) {
    std::vector<TokenSpan> parts;
    std::size_t begin = 0;
    std::size_t at = 0;
    for (int depth = 0; at < tokens.size();) {
        const Symbol id = tokens[at]->id;
        if (id_at(tokens, at - 1) != "operator"_id) depth += (id == "<"_id) - (id == ">"_id);
        if (depth < 0) break;
        if (depth == 0 && id == separator) {
            parts.push_back(tokens.subspan(begin, at - begin));
            begin = at + 1;
        }
        at = opens_group(id) ? skip_group(tokens, at) : at + 1;
    }
    parts.push_back(tokens.subspan(begin, at - begin));
    return parts;
}

TokenSpan inside_group(TokenSpan tokens, std::size_t open) {
    const std::size_t end = skip_group(tokens, open);
    return end < open + 2 ? TokenSpan() : tokens.subspan(open + 1, end - open - 2);
}

// `__nv_dl_wrapper_t<__nv_dl_tag<int (*)(), (&::main), 1>, float*, int>`, and its kin.
struct Wrapper {
    std::vector<TokenSpan> function;  // the parts of its name
    std::size_t function_parameters = 0;
    std::size_t number = 0;
    std::vector<TokenSpan> captures;
    bool is_also_for_host = false;
    std::size_t end = 0;
};

std::optional<Wrapper> wrapper_at(TokenSpan tokens, std::size_t at) {
    const Symbol id = tokens[at]->id;
    const bool is_hdl_type = id == "__nv_hdl_wrapper_t"_id;
    if ((id != "__nv_dl_wrapper_t"_id && id != "__nv_hdl_create_wrapper_t"_id && !is_hdl_type) ||
        id_at(tokens, at + 1) != "<"_id)
        return std::nullopt;
    const std::vector<TokenSpan> arguments = split_at(tokens.subspan(at + 2), ","_id);
    const auto tag = std::ranges::find_if(arguments, [](TokenSpan argument) {
        return argument.size() > 2 && argument[0]->text().starts_with("__nv_dl_");
    });
    if (tag == arguments.end()) return std::nullopt;
    const std::vector<TokenSpan> facts = split_at(tag->subspan(2), ","_id);
    if (facts.size() < 3 || facts[1].size() < 4 || inside_group(facts[1], 0).empty() ||
        facts.back().size() != 1 || facts.back()[0]->kind != TokenKind::number)
        return std::nullopt;

    Wrapper wrapper{.function = split_at(inside_group(facts[1], 0).subspan(1), "::"_id),
                    .number = std::strtoul(std::string(facts.back()[0]->text()).c_str(), nullptr, 10),
                    .is_also_for_host = id != "__nv_dl_wrapper_t"_id,
                    .end = static_cast<std::size_t>(arguments.back().data() - tokens.data()) +
                           arguments.back().size() + 1};
    std::erase_if(wrapper.function, [](TokenSpan part) { return part.empty(); });
    for (std::size_t k = 0; k + 2 < facts[0].size(); k++) {
        if (facts[0][k]->id != "*"_id || facts[0][k + 1]->id != ")"_id || facts[0][k + 2]->id != "("_id)
            continue;
        const TokenSpan list = inside_group(facts[0], k + 2);
        if (!list.empty() && spell(list) != "void")
            wrapper.function_parameters = split_at(list, ","_id).size();
        break;
    }
    // The type of a __host__ __device__ lambda has its signature after its tag.
    wrapper.captures.assign(std::min(tag + (is_hdl_type ? 2 : 1), arguments.end()), arguments.end());
    if (wrapper.function.empty()) return std::nullopt;
    return wrapper;
}

// Where a lambda is built, templates still have their parameters, and a name may lack its outer scopes.
bool is_built_as(const Wrapper& built, const Wrapper& type) {
    const auto name = [](TokenSpan part) { return part[part[0]->id == "template"_id ? 1 : 0]->id; };
    return built.number == type.number && built.function_parameters == type.function_parameters &&
           built.captures.size() == type.captures.size() && built.function.size() <= type.function.size() &&
           std::ranges::equal(built.function, std::span(type.function).last(built.function.size()), {}, name,
                              name);
}

// As in "run<(int)2>".
bool is_cast_of_number_to_int(TokenSpan tokens) {
    return tokens.size() > 3 && spell(tokens.first(3)) == "(int)" && tokens[3]->kind == TokenKind::number;
}

class LambdaNamer {
public:
    LambdaNamer(const HostCode& host, const WholeFile& file) : file_(file) {
        const Tokens& tokens = program_ = store_.tokenize(plain_code(host.program));
        for (std::size_t at = 0; at < tokens.size(); at++)
            if (std::optional<Wrapper> wrapper = wrapper_at(tokens, at))
                built_.push_back(std::move(*wrapper));
    }

    // As people write it, with a struct for each lambda.
    std::string spell_type(TokenSpan tokens) {
        std::string text;
        for (std::size_t at = 0; at < tokens.size();) {
            if (is_cast_of_number_to_int(tokens.subspan(at))) at += 3;
            const std::optional<Wrapper> wrapper = wrapper_at(tokens, at);
            const std::string word = wrapper ? struct_for(*wrapper) : std::string(tokens[at]->text());
            const bool is_global =
                word == "::" && (at == 0 || !(tokens[at - 1]->is_name() || tokens[at - 1]->id == ">"_id));
            const bool after_word = at > 0 && tokens[at - 1]->is_word();
            if (!text.empty() && (text.back() == ',' || (after_word && (is_global || tokens[at]->is_word()))))
                text += ' ';
            if (!is_global) text += word;
            at = wrapper ? wrapper->end : at + 1;
        }
        return text;
    }

    std::string structs;

private:
    // Each is the operand of a decltype.
    std::vector<std::string> captured_expressions(const Wrapper& type, const std::string& function) const {
        std::set<std::vector<std::string>> found;
        for (const Wrapper& built : built_) {
            if (!is_built_as(built, type)) continue;
            std::vector<std::string> expressions;
            for (const TokenSpan capture : built.captures) {
                const auto word = std::ranges::find(capture, "decltype"_id, &Token::id) - capture.begin();
                expressions.push_back(spell(inside_group(capture, static_cast<std::size_t>(word) + 1)));
            }
            found.insert(expressions);
        }
        if (found.size() == 1) return *found.begin();
        throw InputError(
            fmt::format("the kernel takes a lambda of {} whose captures cannot be told, since {}", function,
                        found.empty() ? "it captures a parameter pack"
                                      : "another function of that name holds a lambda too"));
    }

    std::string struct_for(const Wrapper& wrapper) {
        DeviceLambda lambda{.function_parameters = wrapper.function_parameters,
                            .number = wrapper.number,
                            .is_also_for_host = wrapper.is_also_for_host};
        for (const TokenSpan part : wrapper.function) lambda.function.push_back(spell_type(part));
        const std::string function = fmt::format("{}", fmt::join(lambda.function, "::"));
        const std::vector<std::string> expressions = captured_expressions(wrapper, function);
        for (const TokenSpan type : wrapper.captures)
            lambda.captures.push_back({spell_type(type), expressions[lambda.captures.size()]});

        std::string& type =
            types_[fmt::format("{} {} {}", function, lambda.function_parameters, lambda.number)];
        if (!type.empty()) return type;
        std::string name = fmt::format("{}_lambda_{}", wrapper.function.back()[0]->text(), lambda.number);
        if (const int namesakes = names_[name]++; namesakes > 0) name += fmt::format("_{}", namesakes + 1);
        const LambdaStruct written = lambda_struct(file_, lambda, name);
        structs += "\n" + written.text;
        return type = written.type;
    }

    const WholeFile& file_;
    TokenStore store_;
    Tokens program_;
    std::vector<Wrapper> built_;
    std::map<std::string, std::string> types_;
    std::map<std::string, int> names_;
};

}  // namespace

// An entry reads `__cudaRegisterEntry(handle, ((void (*)(PARAMETERS))NAME), SYMBOL, limit)`.
LambdaKernel name_lambdas(const std::string& kernel, const HostCode& host, const WholeFile& file) {
    TokenStore store;
    const Tokens stubs = store.tokenize(plain_code(host.stubs));
    for (std::size_t at = 0; at < stubs.size(); at++) {
        if (stubs[at]->id != "__cudaRegisterEntry"_id) continue;
        const std::vector<TokenSpan> entry = split_at(inside_group(stubs, at + 1), ","_id);
        if (entry.size() < 3) continue;
        const std::string declaration = source_name(spell(entry[2]));
        if (declaration != "void " + kernel && function_name(declaration) != kernel) continue;
        const TokenSpan cast = inside_group(entry[1], 0);
        if (cast.empty()) continue;
        LambdaNamer namer(host, file);
        const std::string name = namer.spell_type(cast.subspan(skip_group(cast, 0)));
        return {declaration, name, namer.structs};
    }
    throw InputError(
        fmt::format("the source does not launch {}; build the program from it, with the same -D", kernel));
}

}  // namespace warptune::capture
