// The part of the generator that says which stored results are this problem's.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "core/hash.hpp"
#include "core/input_error.hpp"
#include "core/json_text.hpp"
#include "core/text.hpp"
#include "db/json.hpp"
#include "tuner/generator/generator.hpp"
#include "tuner/problem/data_file.hpp"
#include "tuner/source/needed_code.hpp"

namespace warptune {
namespace {

// The words in the strings that the expression could join, as a macro would paste them. "0" for a number.
std::string pasted_words(const Expression& expression, const Problem& problem) {
    std::string text = expression.text();
    bool has_strings = text.find_first_of("'\"") != std::string::npos;
    const std::set<std::string> names = expression.names();
    for (const Knob& param : problem.params)
        has_strings |= names.contains(param.name) && std::ranges::any_of(param.values, &Value::is_string);
    for (const auto& [name, value] : problem.sizes) {
        if (!names.contains(name) || !value.is_string()) continue;
        has_strings = true;
        text += " " + value.as_string();
    }
    if (!has_strings) return "0";
    std::ranges::replace_if(
        text, [](char c) { return !in_identifier(c); }, ' ');
    return fmt::format("{} ## 0", text);
}

std::vector<std::pair<std::string, std::string>> possible_macros(const Problem& problem) {
    std::vector<std::pair<std::string, std::string>> macros = problem.defines;
    for (const Knob& param : problem.params)
        for (const Value& value : param.values)
            macros.emplace_back(param.name, value.is_bool() ? (value.truthy() ? "1" : "0") : value.text());
    for (const auto& [name, value] : problem.macros) macros.emplace_back(name, pasted_words(value, problem));
    return macros;
}

// With all its namespaces: "dsp::energy" for "energy<float>".
std::string declared_as(const Unit& unit) {
    return prefix_of(unit.kernel().home).append(unit.kernel().names[0]->text());
}

// A data file counts by its contents, not by its name.
Call with_data_hashed(Call call) {
    for (std::vector<Buffer>* part : {&call.buffers, &call.regions})
        for (Buffer& buffer : *part) {
            if (!buffer.file.empty()) buffer.file = hash_file(buffer.file);
            buffer.expected_file.clear();
        }
    return call;
}

}  // namespace

class Generator::Keys {
public:
    explicit Keys(const Generator& generator)
        : generator_(generator),
          problem_(generator.problem_),
          macros_(possible_macros(problem_)),
          reference_(examine(true)),
          tuned_(problem_.original ? examine(false) : reference_) {}

    std::string source_hash() const {
        // A program's launch is numbers, and so is one of its sizes.
        const bool is_of_program = problem_.in_program && !problem_.in_program->symbol.empty();
        return hash_source(tuned_.name, is_of_program ? Launch() : problem_.tuned.launch, reference_.name,
                           {tuned_.code.text, reference_.code.text});
    }

    std::string call_hash() const { return hash_call(hashed_call(), reference_.name); }

    SourceText source_text() const {
        std::vector<std::string_view> texts = generator_.tuned_files_->texts();
        for (const auto& more :
             {generator_.original_files_->texts(), tuned_.code.unlisted, reference_.code.unlisted})
            texts.insert(texts.end(), more.begin(), more.end());
        const Call& call = hashed_call();
        const std::vector<std::string> tuned_spellings =
            problem_.original ? spellings(tuned_) : std::vector<std::string>();
        SourceText text{.loop_lines = tuned_.code.loop_lines};
        for (const std::string& reference : spellings(reference_)) {
            const std::string call_hash = hash_call(call, reference);
            for (const std::string& tuned : problem_.original ? tuned_spellings : std::vector{reference})
                text.keys.push_back({hash_source(tuned, problem_.tuned.launch, reference, texts), call_hash});
        }
        return text;
    }

private:
    // The original or the tuned kernel.
    struct Named {
        bool is_original = false;
        std::string written;
        std::string name;       // the same for all spellings
        std::string declared;   // empty if the name is not simply that of a declaration
        std::string arguments;  // of a template, and an overload's parameters, as written
        NeededCode code;
    };

    const Call& hashed_call() const {
        std::call_once(generator_.hashed_once_,
                       [&] { generator_.hashed_call_ = with_data_hashed(generator_.call()); });
        return generator_.hashed_call_;
    }

    const SourceFiles& files(bool of_original) const {
        return of_original ? *generator_.original_files_ : *generator_.tuned_files_;
    }

    NeededCode code_of(bool of_original, const std::string& kernel) const {
        std::vector<std::string> roots{kernel};
        for (const Node& symbol : problem_.symbols.children) roots.push_back(symbol.key);
        if (of_original) std::ranges::copy(named_types(problem_), std::back_inserter(roots));
        return needed_code(files(of_original), roots, macros_);
    }

    // Empty if the name is ambiguous, or names no kernel under the params' first values.
    std::string resolve(bool of_original, const std::string& kernel) const {
        try {
            return declared_as(
                extract(files(of_original), {.roots = {kernel},
                                             .macros = generator_.macros(problem_.first_values()),
                                             .arch = generator_.target_.arch,
                                             .cuda_version = generator_.cuda_version_}));
        } catch (const InputError&) {
            return {};
        }
    }

    Named examine(bool of_original) const {
        const std::string& written = (of_original ? problem_.reference() : problem_.tuned).kernel;
        Named named{.is_original = of_original, .written = written, .name = written};
        named.code = code_of(of_original, written);
        TokenStore store;
        const Tokens tokens = store.tokenize(written);
        const QualifiedName name = read_qualified_name(tokens, 0);
        std::string path;
        for (const Token* part : name.parts) path.append("::").append(part->text());
        const std::string declared = resolve(of_original, written);
        if (path.empty() || !("::" + declared).ends_with(path)) return named;
        named.name = named.declared = declared;
        const TokenSpan rest = TokenSpan(tokens).subspan(name.end - name.arguments.size());
        for (const Token* token : rest) named.name.append(" ").append(token->text());
        named.arguments = rest.empty() ? "" : written.substr(written.find_first_of("<("));
        return named;
    }

    // All that mean the same kernel here, with fewer and fewer of its namespaces. The written one is first.
    std::vector<std::string> spellings(const Named& named) const {
        std::vector<std::string> all{named.written};
        if (named.declared.empty()) return all;
        const std::string full = "::" + named.declared;
        std::vector<std::string> paths{full};
        for (std::size_t at = 0; at != std::string::npos; at = full.find("::", at + 2))
            paths.push_back(full.substr(at + 2));
        for (const std::string& path : paths) {
            const std::string spelling = path + named.arguments;
            if (spelling != named.written && resolve(named.is_original, spelling) == named.declared &&
                code_of(named.is_original, spelling).text == named.code.text)
                all.push_back(spelling);
        }
        return all;
    }

    // Sizes and the architecture are not in it, since lookups compare it across both. Nor are the params'
    // lists and the constraints, so a longer list keeps what is known. Databases hold TextKeys made in just
    // this way, and by hash_call.
    std::string hash_source(const std::string& tuned, const Launch& launch, const std::string& reference,
                            const std::vector<std::string_view>& texts) const {
        const BoundCall& bound = generator_.original_.bound;
        nlohmann::json key{WARPTUNE_VERSION, tuned,           launch,        reference, problem_.defines,
                           problem_.options, problem_.macros, bound.computed};
        for (const std::string_view text : texts) key.push_back(hash_text(text));
        for (const auto& [name, access] : bound.access) key.push_back({name, access.load_param});
        for (const LayoutSpec& layout : problem_.layouts) {
            key.push_back({layout.buffer, layout.when, layout.index});
            for (const auto& optional : {layout.unit_bytes, layout.columns, layout.length})
                key.push_back(optional ? optional->text() : "");
        }
        return hash_text(json_text(key));
    }

    std::string hash_call(Call call, const std::string& kernel) const {
        call.kernel = kernel;
        return hash_text(nlohmann::json(call).dump() + json_text(generator_.original_variant_.route.config));
    }

    const Generator& generator_;
    const Problem& problem_;
    Macros macros_;
    Named reference_;
    Named tuned_;
};

std::string Generator::source_hash() const {
    return Keys(*this).source_hash();
}

std::string Generator::call_hash() const {
    return Keys(*this).call_hash();
}

SourceText Generator::source_text() const {
    return Keys(*this).source_text();
}

}  // namespace warptune
