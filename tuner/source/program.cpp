#include "tuner/source/program.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <stdexcept>

#include "tuner/source/headers.hpp"
#include "tuner/source/nvcc_needs.hpp"
#include "tuner/source/preprocessor.hpp"
#include "tuner/source/writer.hpp"

namespace warptune {
namespace {

bool is_directive(const Declaration& declaration) {
    return declaration.kind == DeclarationKind::using_directive;
}

std::string spell_name(const Declaration& declaration, const Token& name) {
    return fmt::format("{}{}{}", prefix_of(declaration.home), declaration.is_operator ? "operator " : "",
                       name.text());
}

bool any_needs_nvcc(const std::vector<NamedUnit>& units) {
    return std::ranges::any_of(units, [](const NamedUnit& named) { return !why_nvcc(named.unit).empty(); });
}

Symbol outermost(const NamespaceScope* scope) {
    return scope->parent ? outermost(scope->parent) : scope->name->id;
}

// The outermost namespaces that a unit's own section opens again.
class Mirrors {
public:
    Mirrors(const Unit& unit, const Sharing& sharing) {
        for (const Declaration& declaration : unit.declarations())
            if (declaration.home && !is_directive(declaration) && sharing.is_own(declaration))
                names_.insert(outermost(declaration.home));
    }

    bool has_name(Symbol name) const { return names_.contains(name); }
    bool include(const NamespaceScope* scope) const { return scope && has_name(outermost(scope)); }
    // Whether the section repeats this using-directive or namespace alias.
    bool repeat(const Declaration& link) const { return !link.scope || include(link.scope); }

private:
    std::unordered_set<Symbol> names_;
};

void write_shared(const std::vector<NamedUnit>& units, const Sharing& sharing, Listing& out) {
    std::vector<const Declaration*> shared;
    std::unordered_set<Symbol> seen;
    for (const NamedUnit& named : units) {
        const Mirrors mirrors(named.unit, sharing);
        // Directives that the unit's own section repeats matter here only before shared code.
        std::vector<const Declaration*> held_back;
        for (const Declaration& declaration : named.unit.declarations()) {
            if (!is_directive(declaration) && sharing.is_own(declaration)) continue;
            held_back.push_back(&declaration);
            if (is_directive(declaration) && mirrors.repeat(declaration)) continue;
            for (const Declaration* one : std::exchange(held_back, {}))
                if (seen.insert(join_symbols(key_of(one->scope), one->hash)).second) shared.push_back(one);
        }
    }
    // Each unit brings its own parts of the library, and only their order in it is sure to work.
    const auto users =
        std::stable_partition(shared.begin(), shared.end(), std::mem_fn(&Declaration::is_library));
    std::ranges::stable_sort(shared.begin(), users, {}, [](const Declaration* one) {
        const SourcePlace place = one->written[0]->place;
        return std::pair(place.file ? std::string_view(*place.file) : "", place.line);
    });
    DeclarationWriter writer(out);
    for (const Declaration* declaration : shared) writer.write(*declaration);
    for (const NamedUnit& named : units)
        for (const Declaration& declaration : named.unit.declarations())
            for (const NamespaceScope* target : declaration.targets) writer.declare(target);
    writer.finish();
}

// Writes what is one unit's own, so that every name in it finds what it found in the user's file.
class OwnSection {
public:
    OwnSection(const NamedUnit& named, const Sharing& sharing, Listing& out)
        : name_(named.name),
          all_(named.unit.declarations()),
          sharing_(sharing),
          out_(out),
          writer_(out),
          needed_(all_.size()),
          mirrors_(named.unit, sharing) {
        for (const Declaration& declaration : all_) {
            if (is_directive(declaration) || !sharing.is_own(declaration)) continue;
            for (const std::size_t index : declaration.needs) needed_[index] = true;
        }
    }

    void write() {
        std::set<std::string_view> hidden;
        for (const Declaration& declaration : all_)
            if (hides_built_in(declaration)) hidden.insert(declaration.names[0]->text());
        // The declaration matches no call. It is there so that the name can be imported whether CUDA has it
        // or not.
        for (const std::string_view name : hidden)
            out_.add(fmt::format("template <int> __device__ void {}();\n", name));
        out_.add(fmt::format("namespace {} {{\n", name_));
        for (const std::string_view name : hidden)
            writer_.write_line(nullptr, fmt::format("using ::{};", name));
        for (std::size_t index = 0; index < all_.size(); index++) write(all_[index], needed_[index]);
        writer_.finish();
        out_.add(fmt::format("}}  // namespace {}\n\n", name_));
    }

private:
    // A using-directive for the mirrored namespace would otherwise hide the global function.
    bool has_mirrored_overload(const Declaration& global) const {
        return !global.home && global.kind == DeclarationKind::function && !global.is_operator &&
               std::ranges::any_of(all_, [&](const Declaration& other) {
                   return !other.is_library && mirrors_.include(other.home) &&
                          contains_token(other.names, global.names[0]->id);
               });
    }

    bool hides_built_in(const Declaration& declaration) const {
        return declaration.kind == DeclarationKind::function && !declaration.home &&
               !declaration.is_operator && sharing_.is_own(declaration) &&
               may_be_built_in_function(declaration.names[0]->text());
    }

    void write(const Declaration& declaration, bool needed) {
        const bool names_namespace =
            is_directive(declaration) || declaration.kind == DeclarationKind::namespace_alias;
        if (names_namespace) {
            if (mirrors_.repeat(declaration)) writer_.write(with_mirrored_targets(declaration));
        } else if (sharing_.is_own(declaration)) {
            writer_.write(with_globals_redirected(with_mirrored_targets(declaration)));
            // Its arguments' types may be in the shared namespace, where lookup would then search alone.
            if (declaration.found_by_argument && declaration.home)
                writer_.write_line(nullptr,
                                   fmt::format("using {};", spell_name(declaration, *declaration.names[0])));
        } else if (needed && (mirrors_.include(declaration.home) || has_mirrored_overload(declaration))) {
            for (const Token* name : declaration.names) {
                const std::string line = fmt::format("using ::{};", spell_name(declaration, *name));
                if (imported_.insert(line).second) writer_.write_line(declaration.home, line);
            }
        }
    }

    // Declared here, any other namespace would hide the real one.
    Declaration with_mirrored_targets(Declaration declaration) const {
        std::erase_if(declaration.targets, [&](const NamespaceScope* one) { return !mirrors_.include(one); });
        return declaration;
    }

    // `::name` would step out of the unit's namespace.
    Declaration with_globals_redirected(Declaration declaration) {
        Tokens tokens;
        const TokenSpan old = declaration.expanded;
        for (std::size_t at = 0; at < old.size(); at++) {
            const Symbol name = id_at(old, at + 1);
            if (!is_global_qualifier(old, at) || !(mirrors_.has_name(name) || declares_own_global(name))) {
                tokens.push_back(old[at]);
                continue;
            }
            tokens.push_back(
                store_.respell(*old[at], old[at]->lead(), fmt::format("::{}::", name_), old[at]->trail()));
            declaration.macros.clear();
            declaration.written.clear();
        }
        if (declaration.written.empty()) declaration.written = std::move(tokens);
        return declaration;
    }

    bool declares_own_global(Symbol name) const {
        return sharing_.is_own_global(name) && std::ranges::any_of(all_, [&](const Declaration& one) {
                   return !one.home && contains_token(one.names, name);
               });
    }

    const std::string& name_;
    const std::vector<Declaration>& all_;
    const Sharing& sharing_;
    Listing& out_;
    DeclarationWriter writer_;
    TokenStore store_;
    std::vector<bool> needed_;
    Mirrors mirrors_;
    std::set<std::string> imported_;
};

// "at line 12 of warptune_program.cu" becomes "at app.cu:40".
void cite_instantiations(std::string& log, const Listing& listing) {
    constexpr std::string_view opening = "line ";
    const std::string ending = fmt::format(" of {}", program_file);
    for (std::size_t end = 0; (end = log.find(ending, end)) != std::string::npos; end++) {
        const std::size_t start = log.rfind(opening, end);
        if (start == std::string::npos) continue;
        std::size_t line = 0;
        if (std::from_chars(&log[start + opening.size()], &log[end], line).ptr != &log[end]) continue;
        const SourcePlace place = listing.origin(line);
        if (!place.file) continue;
        log.replace(start, end + ending.size() - start, place.text());
        end = start;
    }
}

std::set<std::string> notes_on(std::string_view log, const std::vector<NamedUnit>& units) {
    std::set<std::string> notes;
    if (log.find("error") == std::string_view::npos) return notes;
    for (const NamedUnit& named : units) {
        for (const auto& [name, note] : named.unit.data().refusals)
            for (const std::string_view complaint : {"identifier", "no member"})
                if (log.find(fmt::format("{} \"{}\"", complaint, name)) != std::string_view::npos)
                    notes.insert(note);
        if (!named.unit.missing_includes().empty())
            notes.insert(
                fmt::format("note: not found, so not read: {}; if the kernel needs them, add their folders "
                            "to include_dirs",
                            fmt::join(named.unit.missing_includes(), ", ")));
    }
    return notes;
}

}  // namespace

void write_includes(const std::vector<NamedUnit>& units, Listing& out) {
    std::vector<std::string> headers;
    std::set<std::string> settings;
    for (const NamedUnit& named : units) {
        const Unit::Data& unit = named.unit.data();
        headers.insert(headers.end(), unit.headers.begin(), unit.headers.end());
        for (const Macro* macro : unit.context->header_settings) settings.insert(spell(macro->line));
    }
    sort_headers(headers);
    for (std::size_t k = 0; any_needs_nvcc(units) && k < units.size(); k++) {
        const std::vector<std::string> included = headers_for_nvcc(units[k].unit);
        std::erase_if(headers,
                      [&](const std::string& header) { return std::ranges::count(included, header) > 0; });
        headers.insert(headers.begin(), included.begin(), included.end());
    }
    for (const std::string& setting : settings) out.add(setting).end_line();
    for (const std::string& header : headers) out.add(fmt::format("#include <{}>\n", header));
}

Program::Program(const std::vector<NamedUnit>& units) : units_(units), sharing_(units) {
    needs_nvcc_ = any_needs_nvcc(units);
    write_includes(units, listing_);
    write_shared(units, sharing_, listing_);
    for (const NamedUnit& named : units) OwnSection(named, sharing_, listing_).write();
}

Program::Program(const NamedUnit& unit, Sharing sharing) : units_{unit}, sharing_(std::move(sharing)) {
    OwnSection(unit, sharing_, listing_).write();
}

std::string Program::qualify(std::string_view unit, std::string_view name) const {
    const auto named = std::ranges::find(units_, unit, &NamedUnit::name);
    if (named == units_.end()) throw std::logic_error(fmt::format("the program has no unit '{}'", unit));
    TokenStore store;
    const Tokens tokens = named->unit.expand(name, store);
    Tokens result;
    for (std::size_t at = 0; at < tokens.size(); at++) {
        const bool is_global = is_global_qualifier(tokens, at);
        const bool starts_name = is_global || (tokens[at]->is_name() && id_at(tokens, at - 1) != "::"_id);
        const Tokens parts = starts_name ? read_qualified_name(tokens, at).parts : Tokens{};
        const Token* token = tokens[at];
        for (std::size_t count = 1; count <= parts.size(); count++) {
            const Declaration* found = named->unit.find(TokenSpan(parts).first(count));
            if (!found || found->kind == DeclarationKind::namespace_alias) continue;
            const std::string prefix = sharing_.is_own(*found) ? fmt::format("{}::", unit) : "";
            token = store.respell(*token, token->lead(), prefix + spell_name(*found, *parts[count - 1]), "");
            at = static_cast<std::size_t>(
                std::find(tokens.begin() + static_cast<std::ptrdiff_t>(at), tokens.end(), parts[count - 1]) -
                tokens.begin());
            break;
        }
        result.push_back(token);
    }
    return spell(result);
}

std::string Program::cite(std::string_view log) const {
    const std::set<std::string> notes = notes_on(log, units_);
    std::string cited;
    // The device's compiler writes "FILE(12)", and nvcc's preprocessor "FILE:12".
    for (std::size_t at = 0; (at = log.find(program_file)) != std::string_view::npos;) {
        cited += log.substr(0, at);
        log.remove_prefix(at + program_file.size());
        std::size_t line = 0;
        std::size_t length = 0;
        if (log.starts_with('(') || log.starts_with(':'))
            length = std::from_chars(log.data() + 1, log.data() + log.size(), line).ptr - log.data();
        if (log.starts_with('(') && !log.substr(length++).starts_with(')')) line = 0;
        const SourcePlace place = line > 0 ? listing_.origin(line) : SourcePlace{};
        cited += place.file ? place.text() : std::string(program_file);
        if (place.file) log.remove_prefix(length);
    }
    cited += log;
    cite_instantiations(cited, listing_);
    for (const std::string& note : notes)
        cited += fmt::format("{}{}\n", cited.ends_with('\n') ? "" : "\n", note);
    return cited;
}

}  // namespace warptune
