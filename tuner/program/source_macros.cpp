#include "tuner/program/source_macros.hpp"

#include <fmt/format.h>

#include "core/input_error.hpp"
#include "tuner/generator/origin_reader.hpp"
#include "tuner/source/later_overloads.hpp"
#include "tuner/source/whole_file.hpp"

namespace warptune::program {
namespace {

void add_macros(const SourceFiles& files, const Unit& unit, SourceMacros& found) {
    const MacroTable& last = unit.data().context->macros;
    for (const Declaration& declaration : unit.declarations())
        for (const Macro* used : declaration.macros)
            if (const Macro* macro = last.find(used->name->id);
                macro && hash_of(macro->line) != hash_of(used->line))
                found.redefined.emplace(used->name->text());
    for (const std::string_view text : files.texts()) {
        TokenStore store;
        for (const Token* token : store.tokenize(text))
            if (const Macro* macro = last.find(token->id); macro && macro->source != MacroSource::compiler)
                found.defined.emplace(token->text());
    }
}

}  // namespace

SourceMacros source_macros(const std::filesystem::path& database, const Run& run,
                           const std::filesystem::path& root) {
    const Origin origin = read_origin(database, run.id, root);
    SourceMacros found;
    for (const auto& macro : origin.defines) found.defined.insert(macro.first);
    if (origin.readings.empty()) return found;
    try {
        const SourceFiles files = open_files(origin, origin.readings[0].source);
        add_macros(files, read_again(files, origin, origin.readings[0]), found);
    } catch (const InputError&) {
        return found;
    }
    return found;
}

void require_todays_overloads(const std::filesystem::path& database, const Run& run,
                              const std::filesystem::path& root, std::string_view winners) {
    const Origin origin = read_origin(database, run.id, root);
    if (origin.readings.empty()) return;
    std::optional<Unit> unit;
    try {
        const SourceFiles files = open_files(origin, origin.readings[0].source);
        unit = read_again(files, origin, origin.readings[0]);
        const WholeFile whole(files, extraction_of(origin, origin.readings[0]));
        require_same_overloads(*unit, whole.code, winners);
    } catch (const InputError& error) {
        if (unit)
            throw InputError(
                fmt::format("'{}' cannot stand beside its source: {}", run.subject.name, error.what()));
    }
}

}  // namespace warptune::program
