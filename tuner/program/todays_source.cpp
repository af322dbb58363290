#include "tuner/program/todays_source.hpp"

#include <fmt/format.h>

#include "core/input_error.hpp"
#include "tuner/generator/origin_reader.hpp"
#include "tuner/source/later_overloads.hpp"
#include "tuner/source/whole_file.hpp"

namespace warptune::program {

TodaysSource::TodaysSource(const std::filesystem::path& database, const Run& run,
                           const std::filesystem::path& root)
    : name_(run.subject.name), origin_(read_origin(database, run.id, root)) {
    if (origin_.readings.empty()) return;
    try {
        files_ = open_files(origin_, origin_.readings[0].source);
        unit_ = read_again(*files_, origin_, origin_.readings[0]);
    } catch (const InputError&) {
        return;
    }
}

SourceMacros TodaysSource::macros() const {
    SourceMacros found;
    for (const auto& macro : origin_.defines) found.defined.insert(macro.first);
    if (!unit_) return found;
    const MacroTable& last = unit_->data().context->macros;
    for (const Declaration& declaration : unit_->declarations())
        for (const Macro* used : declaration.macros)
            if (const Macro* macro = last.find(used->name->id);
                macro && hash_of(macro->line) != hash_of(used->line))
                found.redefined.emplace(used->name->text());
    for (const std::string_view text : files_->texts()) {
        TokenStore store;
        for (const Token* token : store.tokenize(text))
            if (const Macro* macro = last.find(token->id); macro && macro->source != MacroSource::compiler)
                found.defined.emplace(token->text());
    }
    return found;
}

void TodaysSource::require_same_overloads(std::string_view winners) const {
    if (!unit_) return;
    try {
        const WholeFile whole(*files_, extraction_of(origin_, origin_.readings[0]));
        warptune::require_same_overloads(*unit_, whole.code, whole.outlines, winners);
    } catch (const InputError& error) {
        throw InputError(fmt::format("'{}' cannot stand beside its source: {}", name_, error.what()));
    }
}

}  // namespace warptune::program
