// The way from files to a unit: preprocess, split, pick, print.
#include <fmt/format.h>

#include <algorithm>

#include "core/input_error.hpp"
#include "tuner/source/closure.hpp"
#include "tuner/source/extern_variables.hpp"
#include "tuner/source/namesakes.hpp"
#include "tuner/source/unit.hpp"
#include "tuner/source/writer.hpp"

namespace warptune {
namespace {

class Extractor {
public:
    Extractor(std::shared_ptr<SourceContext> context, const SourceFile& file, const Extraction& extraction)
        : context_(std::move(context)),
          source_(preprocess(file, extraction, *context_)),
          code_(source_.expanded),
          outlines_(merge_extern_variables(code_, outline_file(code_, context_->store))),
          index_(outlines_) {}

    std::vector<std::string> kernel_names() const {
        std::vector<std::string> names;
        for (std::size_t index = 0; index < outlines_.size(); index++) {
            if (!is_kernel_definition(index)) continue;
            std::string name = prefix_of(index_.home(index)).append(outlines_[index].names[0]->text());
            if (std::ranges::find(names, name) == names.end()) names.push_back(std::move(name));
        }
        return names;
    }

    Unit::Data extract(const Extraction& extraction) {
        const std::vector<std::string>& roots = extraction.roots;
        if (roots.empty()) fail_to_find("no kernel is named");
        Unit::Data unit{.context = context_, .roots = roots};
        Closure closure(code_, outlines_, index_, context_->store);
        std::size_t kernel = no_token;
        for (const std::string& root : roots) {
            const Tokens tokens = expand_root(root);
            unit.hash = join_symbols(unit.hash, hash_of(tokens));
            if (kernel == no_token)
                kernel = keep_kernel(find_kernel(root, tokens), extraction, closure, unit);
            closure.keep_mentioned(tokens);
        }
        for (const std::string& name : extraction.further_kernels) {
            const Tokens tokens = expand_root(name);
            const Namesakes namesakes(code_, outlines_, index_, find_kernel(name, tokens));
            for (const auto& [index, edits] : namesakes.to_keep({})) closure.keep_root(index, edits);
            closure.keep_mentioned(tokens);
        }
        unit.headers = closure.finish(context_->system_includes);
        sort_headers(unit.headers);
        print_kept(closure.candidates, kernel, unit);
        unit.mentioned = std::move(closure.mentioned);
        unit.refusals = std::move(closure.refusals);
        return unit;
    }

private:
    bool is_kernel_definition(std::size_t index) const {
        const Outline& outline = outlines_[index];
        return outline.kind == DeclarationKind::kernel && (outline.body != no_token || outline.is_broken);
    }

    // Returns the definition that the unit calls its kernel.
    std::size_t keep_kernel(std::size_t found, const Extraction& extraction, Closure& closure,
                            Unit::Data& unit) {
        const Namesakes namesakes(code_, outlines_, index_, found);
        for (const auto& [index, edits] : namesakes.to_keep(extraction)) closure.keep_root(index, edits);
        if (!extraction.definition) {
            if (namesakes.need_choice()) unit.choices = namesakes.spellings();
            return found;
        }
        const std::size_t chosen = namesakes.definition(*extraction.definition);
        outlines_[chosen].scope = index_.home(chosen);
        return chosen;
    }

    Tokens expand_root(const std::string& root) {
        Expander expander(context_->macros, context_->store);
        Tokens tokens = expander.expand(context_->store.tokenize(root));
        for (const Macro* macro : expander.used) context_->note_used(*macro);
        return tokens;
    }

    [[noreturn]] void fail_to_find(std::string_view what) const {
        const std::vector<std::string> names = kernel_names();
        std::string advice = names.empty() ? "it defines no __global__ function"
                                           : fmt::format("it defines {}", fmt::join(names, ", "));
        if (!context_->missing_includes.empty())
            advice += fmt::format(" (not found, so not read: {}; add their folders to include_dirs)",
                                  fmt::join(context_->missing_includes, ", "));
        throw InputError(fmt::format("{}: {}; {}", context_->files->main_file().name, what, advice));
    }

    std::size_t find_kernel(const std::string& root, TokenSpan tokens) const {
        const QualifiedName name = read_qualified_name(tokens, 0);
        const std::size_t end = id_at(tokens, name.end) == "("_id ? skip_group(tokens, name.end) : name.end;
        if (name.parts.empty() || end != tokens.size())
            fail_to_find(fmt::format("'{}' is not a C++ name", root));
        std::size_t best = no_token;
        ScopeMatch best_match = ScopeMatch::none;
        bool ambiguous = false;
        for (const std::size_t index : index_.find(name.parts.back()->id)) {
            const ScopeMatch match =
                match_scope(index_.home(index), TokenSpan(name.parts).first(name.parts.size() - 1));
            if (!is_kernel_definition(index) || match == ScopeMatch::none || match < best_match) continue;
            ambiguous =
                match == best_match && (ambiguous || key_of(index_.home(index)) != key_of(index_.home(best)));
            if (match > best_match) best = index;
            best_match = match;
        }
        if (best == no_token) fail_to_find(fmt::format("there is no kernel '{}'", root));
        if (ambiguous) fail_to_find(fmt::format("'{}' needs its namespace", root));
        return best;
    }

    void print_kept(std::vector<Prospect>& candidates, std::size_t kernel, Unit::Data& unit) {
        std::vector<std::size_t> place_in_unit(outlines_.size(), no_token);
        std::vector<const Outline*> kept;
        std::vector<std::vector<Edit>*> edits;
        for (std::size_t index = 0; index < outlines_.size(); index++) {
            if (candidates[index].state != Prospect::State::kept) continue;
            if (outlines_[index].is_broken)
                throw InputError(
                    fmt::format("{}: the brackets of the declaration that starts here do not pair up",
                                code_.tokens[outlines_[index].begin]->place.text()));
            place_in_unit[index] = kept.size();
            kept.push_back(&outlines_[index]);
            edits.push_back(&candidates[index].edits);
        }
        drop_host_qualifiers(code_, source_, kept, edits);
        unit.kernel = place_in_unit[kernel];
        unit.declarations.reserve(kept.size());
        for (std::size_t index = 0; index < outlines_.size(); index++) {
            if (place_in_unit[index] == no_token) continue;
            Declaration& declaration = unit.declarations.emplace_back(print(index, candidates[index]));
            for (const std::size_t needed : candidates[index].needs)
                if (place_in_unit[needed] != no_token) declaration.needs.push_back(place_in_unit[needed]);
            unit.hash = join_symbols(join_symbols(unit.hash, key_of(declaration.scope)), declaration.hash);
        }
    }

    Declaration print(std::size_t index, Prospect& candidate) {
        const Outline& outline = outlines_[index];
        Declaration declaration{.kind = outline.kind,
                                .scope = outline.scope,
                                .home = index_.home(index),
                                .names = outline.names,
                                .pack = outline.pack,
                                .is_operator = outline.is_operator,
                                .is_library = is_library(code_, outline),
                                .found_by_argument = candidate.found_by_argument};
        if (outline.has_declarators)
            std::erase_if(declaration.names,
                          [&](const Token* name) { return !contains_token(candidate.tokens, name->id); });
        declaration.targets = index_.namespaces_named_in(candidate.tokens, declaration.home);
        if (outline.is_function() && !outline.is_operator && outline.qualifiers.empty())
            declaration.parameter_types = parameter_types_hash(code_, outline);
        print_tokens(source_, outline, std::move(candidate.edits), *context_, declaration);
        return declaration;
    }

    std::shared_ptr<SourceContext> context_;
    Preprocessed source_;
    Code code_;
    std::vector<Outline> outlines_;
    NameIndex index_;
};

std::shared_ptr<SourceContext> make_context(std::shared_ptr<const FileSet> files) {
    auto context = std::make_shared<SourceContext>();
    context->files = std::move(files);
    return context;
}

// The unit as a file of its own, with `code` for its kernel.
Listing list_with_kernel(const Unit& unit, const Listing& code,
                         const std::map<std::size_t, Listing>& additions) {
    Listing listing;
    std::set<std::string> libraries{"access.cuh", "arithmetic.cuh", "atomics.cuh",
                                    "blocks.cuh", "rewrite.cuh",    "spread.cuh"};
    for (const Declaration& declaration : unit.declarations())
        if (declaration.is_library) libraries.insert(*declaration.written[0]->place.file);
    // These are read only for the few variants that need them.
    const auto names = [&](std::string_view word) { return code.text().find(word) != std::string::npos; };
    if (names("warptune::Window")) libraries.insert("wide.cuh");
    if (names("warptune::RecordParts")) libraries.insert("split_records.cuh");
    if (names("warptune::Staged")) libraries.insert({"async_copy.cuh", "stage.cuh"});
    for (const std::string& name : libraries) listing.add(fmt::format("#include <warptune/{}>\n", name));
    DeclarationWriter writer(listing);
    for (const Declaration& declaration : unit.declarations()) {
        if (&declaration == &unit.kernel()) {
            writer.prepare(declaration);
            listing.add(code);
        } else if (!declaration.is_library && declaration.kind != DeclarationKind::kernel) {
            writer.write(declaration);
        }
        const auto added =
            additions.find(static_cast<std::size_t>(&declaration - unit.declarations().data()));
        if (added != additions.end()) listing.add(added->second);
    }
    writer.finish();
    return listing;
}

}  // namespace

Unit extract(const SourceFiles& files, const Extraction& extraction) {
    Extractor extractor(make_context(files.set()), files.set()->main_file(), extraction);
    return Unit(std::make_shared<const Unit::Data>(extractor.extract(extraction)));
}

std::vector<std::string> kernel_names(const SourceFiles& files, const Extraction& extraction) {
    return Extractor(make_context(files.set()), files.set()->main_file(), extraction).kernel_names();
}

Unit Unit::with_kernel(const Listing& code, const std::string& kernel_name,
                       const std::vector<std::string>& further_kernels,
                       const std::map<std::size_t, Listing>& additions) const {
    const SourceContext& old = *data_->context;
    const auto context = make_context(old.files);
    context->used_macros = old.used_macros;
    context->system_includes = old.system_includes;
    context->missing_includes = old.missing_includes;
    context->header_settings = old.header_settings;

    const Listing listing = list_with_kernel(*this, code, additions);
    const auto annotate = [&](Token& token, std::size_t offset) {
        token.place = listing.origin(token.place.line);
        token.shielded = listing.is_generated(offset);
    };
    const SourceFile& file =
        context->made_files.emplace_back("", listing.text(), MacroSource::file, annotate);
    Extractor extractor(context, file, {.arch = old.arch, .cuda_version = old.cuda_version});
    context->macros = old.macros;  // for the roots, and for Program::qualify

    std::vector<std::string> roots = data_->roots;
    roots[0] = kernel_name;
    Data unit = extractor.extract({.roots = roots, .further_kernels = further_kernels});
    unit.parent = data_;
    unit.refusals.insert(data_->refusals.begin(), data_->refusals.end());
    return Unit(std::make_shared<const Data>(std::move(unit)));
}

}  // namespace warptune
