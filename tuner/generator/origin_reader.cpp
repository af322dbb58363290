#include "tuner/generator/origin_reader.hpp"

#include <algorithm>

#include "core/input_error.hpp"
#include "core/text_file.hpp"
#include "tuner/source/preprocessor.hpp"

namespace warptune {
namespace {

// RADIUS, where the files launch `box<RADIUS>`. It chose the instance that was tuned.
std::set<std::string> macros_in_arguments(const SourceFiles& files, const Unit& unit) {
    std::set<std::string> names;
    for (const std::string_view text : files.texts()) {
        if (text.find(unit.kernel().names[0]->text()) == text.npos) continue;
        TokenStore store;
        const Tokens tokens = store.tokenize(text);
        for (std::size_t at = 0; at + 1 < tokens.size(); at++) {
            if (tokens[at]->id != unit.kernel().names[0]->id || tokens[at + 1]->id != "<"_id) continue;
            for (std::size_t k = at + 1, end = skip_angles(tokens, k); k < end; k++)
                if (const Macro* macro = unit.data().context->macros.find(tokens[k]->id);
                    macro && macro->source != MacroSource::compiler)
                    names.emplace(tokens[k]->text());
        }
    }
    return names;
}

}  // namespace

SourceFiles open_files(const Origin& origin, const std::string& source) {
    return {source, {origin.include_dirs.begin(), origin.include_dirs.end()}, {.options = origin.options}};
}

Extraction extraction_of(const Origin& origin, const Reading& reading) {
    return {.roots = reading.roots,
            .macros = reading.macros,
            .arch = origin.arch,
            .cuda_version = origin.cuda_version};
}

Unit read_again(const SourceFiles& files, const Origin& origin, const Reading& reading) {
    return extract(files, extraction_of(origin, reading));
}

std::optional<std::map<std::string, std::string>> stated_macros(const std::string& problem_file) try {
    const Problem problem = load_problem(problem_file);
    std::map<std::string, std::string> macros(problem.defines.begin(), problem.defines.end());
    for (const auto& [name, value] : problem.macros) macros[name] = value.text();
    return macros;
} catch (const InputError&) {
    return std::nullopt;
}

OriginReader::OriginReader(const Generator& generator) : generator_(generator) {
    const Problem& problem = generator.problem();
    if (problem.tuned.source.string().starts_with(built_in_folder)) return;
    common_ = {.options = problem.options,
               .defines = problem.defines,
               .arch = generator.target().arch,
               .cuda_version = generator.compiler().info().version,
               .is_of_program = problem.in_program.has_value()};
    for (const std::filesystem::path& folder : problem.include_dirs)
        common_.include_dirs.push_back(std::filesystem::absolute(folder));
    if (!problem.in_program)
        common_.stated_macros = stated_macros(problem.file).value_or(common_.stated_macros);
    original_files_ = open_files(common_, problem.reference().source);
    tuned_files_ = problem.original ? open_files(common_, problem.tuned.source) : original_files_;
}

Origin OriginReader::origin(const std::vector<Winner>& winners) const {
    if (!original_files_) return {};
    const Problem& problem = generator_.problem();
    Origin origin = common_;
    add_reading(problem.reference(), *original_files_, problem.first_values(), origin);
    for (const Winner& winner : winners) {
        Scope params = problem.first_values();
        for (auto& [name, value] : params)
            if (winner.config.contains(name)) value = winner.config.at(name);
        if (problem.original || params != problem.first_values())
            add_reading(problem.tuned, *tuned_files_, params, origin);
    }
    return origin;
}

void OriginReader::add_reading(const KernelSpec& spec, const SourceFiles& files, const Scope& params,
                               Origin& origin) const try {
    Reading reading{.source = std::filesystem::absolute(spec.source),
                    .roots = {spec.kernel},
                    .macros = generator_.macros(params)};
    if (spec.kernel.find('<') != std::string::npos)
        std::ranges::copy(macros_in_arguments(files, read_again(files, origin, reading)),
                          std::back_inserter(reading.roots));
    reading.fingerprint = read_again(files, origin, reading).fingerprint();
    origin.readings.push_back(std::move(reading));
} catch (const InputError&) {
    return;  // only nvcc's own macros lead to the kernel, so there is nothing to compare later
}

}  // namespace warptune
