#include "tuner/patch/routing.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "core/input_error.hpp"
#include "tuner/output/cpp_text.hpp"
#include "tuner/patch/generated.hpp"

namespace warptune::patch {
namespace {

std::string include_text(const UsersFile& file, const std::filesystem::path& included) {
    const std::filesystem::path folder = file.path().parent_path();
    return fmt::format("#include \"{}\"",
                       (folder.empty() ? included : included.lexically_relative(folder)).string());
}

// The '#' of the line that includes a file of that name, or no_token.
std::size_t include_of(const UsersFile& file, const std::filesystem::path& included) {
    const TokenSpan tokens = file.tokens();
    for (std::size_t at = 0; at + 2 < tokens.size(); at++) {
        if (tokens[at]->id != "#"_id || tokens[at + 1]->id != "include"_id) continue;
        const auto header = parse_header_name(tokens.subspan(at + 2, 1));
        if (header && std::filesystem::path(header->name).filename() == included.filename()) return at;
    }
    return no_token;
}

// Before the user's headers and macros, but within an include guard, and after macros such as _GNU_SOURCE.
void include_shared(const UsersFile& file, Edits& edits) {
    if (include_of(file, shared_header) != no_token) return;
    const TokenSpan tokens = file.tokens();
    std::size_t at = 0;
    for (; id_at(tokens, at) == "#"_id && at + 2 < tokens.size(); at = file.line_end(at)) {
        const Symbol keyword = tokens[at + 1]->id;
        const std::size_t next = file.line_end(at);
        const bool is_guard = at == 0 && keyword == "ifndef"_id && id_at(tokens, next + 1) == "define"_id &&
                              id_at(tokens, next + 2) == tokens[at + 2]->id &&
                              file.line_end(next) == next + 3 && id_at(tokens, next + 4) != "endif"_id &&
                              tokens.back()->id == "endif"_id;
        if (is_guard)
            at = next;
        else if (keyword != "pragma"_id &&
                 !(keyword == "define"_id && tokens[at + 2]->text().starts_with('_')))
            break;
    }
    const bool before_include =
        id_at(tokens, at + 1) == "include"_id && tokens[at]->lead().find("*/") == std::string::npos;
    const std::size_t byte = before_include ? file.line_begin_byte(file.begin_of(at))
                             : at == 0      ? file.line_begin_byte(0)
                                            : file.end_of(at - 1) + tokens[at - 1]->trail_size;
    edits[&file].insert({byte, byte, include_text(file, shared_header) + "\n"});
}

// Whether the shared header has to be read before the file that it is included in.
bool needs_header_first(const TunedSource& source) {
    for (const std::string& name : free_identifiers(shared_text()))
        if (const Macro* macro = source.unit().data().context->macros.find(symbol_of(name));
            macro && macro->source == MacroSource::file)
            return true;
    for (const SourceFile* file : source.files())
        for (const Directive& directive : file->directives) {
            if (directive.keyword != "include"_id) continue;
            const TokenSpan before = TokenSpan(file->tokens).first(directive.begin);
            if (std::ranges::count(before, "{"_id, &Token::id) >
                std::ranges::count(before, "}"_id, &Token::id))
                return true;
        }
    return false;
}

// Replaces the tokens, and the blanks on their line on the sides that are asked for.
TextEdit replacing(const UsersFile& file, TokenRange range, std::string text, bool blanks_after) {
    const std::string& bytes = file.bytes();
    std::size_t begin = file.begin_of(range.begin), end = file.end_of(range.end - 1);
    const bool follows_token =
        file.tokens()[range.begin]->lead().find_first_not_of(" \t") == std::string::npos &&
        !file.tokens()[range.begin]->starts_line;
    if (follows_token) begin = file.end_of(range.begin - 1);
    const std::size_t next = bytes.find_first_not_of(" \t", end);
    if (blanks_after) end = next;
    if (blanks_after && (bytes[next] == '\n' || bytes[next] == '\r') && text.ends_with(' ')) text.pop_back();
    return {begin, end, std::move(text)};
}

void route_by_address(const LaunchSite& site, Edits& edits) {
    const UsersFile& file = *site.file;
    const std::size_t begin = file.begin_of(site.kernel.begin);
    const bool breaks_line = file.tokens()[site.kernel.end]->starts_line;
    const std::size_t end = file.end_of(site.kernel.end - 1);
    edits[&file].insert({{begin, begin, "warptune::launch("},
                         {end, end, ","},
                         replacing(file, {site.kernel.end, site.shape.begin}, breaks_line ? "" : " ", true),
                         replacing(file, {site.shape.end, site.arguments}, ")", true)});
}

Tokens without_default(TokenSpan parameter) {
    Tokens kept(parameter.begin(), std::ranges::find(parameter, "="_id, &Token::id));
    std::erase_if(kept, [](const Token* token) { return token->id == "__grid_constant__"_id; });
    return kept;
}

// A host function with a kernel's own head, so that a call chooses as a launch does. Its user may edit the
// kernel's, so it has none of the defaults, and does not compile once the types differ.
class Twins {
public:
    explicit Twins(const TunedSource& source)
        : source_(source), name_(fmt::format("{}_launch", source.name().text())) {
        while (is_taken()) name_ += '_';
        const std::vector<const Outline*> kernels =
            source.declared(source.name().id, DeclarationKind::kernel);
        for (const Outline* kernel : kernels)
            if (source.code().id(kernel->begin + 1) != "<"_id ? !kernel->is_template
                                                              : source.code().id(kernel->begin + 2) != ">"_id)
                kernels_.push_back(kernel);
    }

    // False if it cannot be done.
    bool route(const LaunchSite& site, Edits& edits) const {
        const UsersFile& file = *site.file;
        const TokenSpan tokens = file.tokens();
        std::size_t name = site.kernel.begin;
        while (name < site.kernel.end && tokens[name]->id != source_.name().id) name++;
        const auto is_own = [&](const SourceFile* own) { return &source_.on_disk(*own) == &file; };
        if (name == site.kernel.end || tokens[site.kernel.begin]->id == "("_id ||
            std::ranges::none_of(source_.files(), is_own) ||
            !source_.declared(source_.name().id, DeclarationKind::alias).empty())
            return false;
        Edits made;
        if (!exists() &&
            !std::ranges::all_of(kernels_, [&](const Outline* kernel) { return define(*kernel, made); }))
            return false;
        made[&file].insert(
            {{file.begin_of(name), file.end_of(name), name_},
             replacing(file, {site.kernel.end, site.shape.begin}, "(warptune::Chevrons(", true),
             replacing(file, {site.shape.end, site.arguments + 1},
                       id_at(tokens, site.arguments + 1) == ")"_id ? ")" : "), ", true)});
        for (auto& [edited, more] : made) {
            edits[edited].merge(more);
            include_shared(*edited, edits);
        }
        return true;
    }

private:
    bool exists() const {
        return std::ranges::any_of(
            source_.declared(symbol_of(name_), DeclarationKind::function),
            [&](const Outline* twin) { return source_.code().id(twin->parameters + 3) == "Chevrons"_id; });
    }

    bool is_taken() const { return !exists() && contains_token(source_.code().tokens, symbol_of(name_)); }

    bool define(const Outline& kernel, Edits& edits) const {
        const std::optional<Spot> spot = source_.spot_of(*kernel.names[0]);
        if (!spot || kernel.body == no_token || !kernel.qualifiers.empty() || !spot->file->is_in_reach())
            return false;
        const UsersFile& file = *spot->file;
        const TokenSpan tokens = file.tokens();
        const auto [begin, end] = file.passage_of(spot->token);
        const std::size_t head_end =
            tokens[begin]->id == "template"_id ? skip_angles(tokens, begin + 1) : begin;
        const std::size_t open = spot->token + 1, close = skip_group(tokens, open) - 1;
        if (kernel.is_template != (head_end > begin) ||
            contains_token(tokens.subspan(begin, close - begin), "#"_id) || tokens[end - 1]->id != "}"_id ||
            tokens[end - 1]->trail_size == 0)
            return false;

        NamePool names;
        names.reserve(free_identifiers(file.text(begin, close)));
        const std::string shape = names.fresh("shape");
        std::vector<std::string> head, instance, parameters{"warptune::Chevrons " + shape}, arguments, types;
        if (kernel.is_template)
            for (const TokenSpan parameter :
                 split_at_commas(tokens.subspan(begin + 2, head_end - begin - 3))) {
                if (!declared_name(parameter) || contains_token(parameter, "..."_id)) return false;
                head.push_back(spell(without_default(parameter)));
                instance.emplace_back(declared_name(parameter)->text());
            }
        for (const TokenSpan parameter : split_at_commas(tokens.subspan(open + 1, close - open - 1))) {
            if (!declared_name(parameter) || contains_token(parameter, "..."_id)) return false;
            parameters.push_back(spell(without_default(parameter)));
            arguments.emplace_back(declared_name(parameter)->text());
        }
        const std::vector<TokenSpan> expanded = parameters_of(source_.code(), kernel);
        if (std::ranges::count(arguments, source_.name().text()) > 0 || arguments.size() != expanded.size())
            return false;
        for (std::size_t k = 0; k < arguments.size(); k++) {
            const bool is_restricted = contains_token(expanded[k], "__restrict__"_id) ||
                                       contains_token(expanded[k], "__restrict"_id);
            types.push_back(is_restricted ? fmt::format("decltype(warptune::unrestricted({}))", arguments[k])
                                          : fmt::format("decltype({})", arguments[k]));
        }
        std::string address(source_.name().text());
        if (kernel.is_template) address += fmt::format("<{}>", fmt::join(instance, ", "));
        address = fmt::format("static_cast<void (*)({})>({})", fmt::join(types, ", "), address);
        const std::size_t byte =
            std::min(file.bytes().size(), file.end_of(end - 1) + tokens[end - 1]->trail_size);
        edits[&file].insert(
            {byte, byte,
             fmt::format(
                 "\n{}{}{}}}\n", kernel.is_template ? cpp_list("template <", head, ">\n") : "",
                 cpp_list(fmt::format("{}static inline void {}(",
                                      kernels_.size() > 1 ? "WARPTUNE_MAYBE_UNUSED " : "", name_),
                          parameters, ") {\n"),
                 cpp_list(fmt::format("    warptune::launch({}, {})(", address, shape), arguments, ");\n"))});
        return true;
    }

    const TunedSource& source_;
    std::string name_;
    std::vector<const Outline*> kernels_;  // all but specialisations
};

}  // namespace

std::vector<std::string> route_launches(const TunedSource& source, const Launches& launches, Edits& edits) {
    for (const std::string_view word : {"warptune", "launch"})
        if (source.unit().data().context->macros.find(symbol_of(word)))
            throw InputError(fmt::format("the macro '{}' would change warptune::launch; rename it", word));
    const Twins twins(source);
    bool is_routed = false;
    std::vector<std::string> left;
    for (const LaunchSite& site : launches.sites) {
        const bool has_defaults = site.implicit == Implicit::defaults;
        if (has_defaults || (site.implicit == Implicit::choice && !twins.route(site, edits))) {
            left.push_back(fmt::format(
                "its launch at {} leaves {}", site.file->place(site.kernel.begin),
                has_defaults
                    ? "default arguments to the compiler, and a patch could not follow an edit to "
                      "those; write them out there"
                    : "template arguments or an overload to the compiler; launch it through a pointer "
                      "to the kernel"));
            continue;
        }
        is_routed = true;
        if (site.is_patched || site.implicit == Implicit::choice) continue;
        route_by_address(site, edits);
        include_shared(*site.file, edits);
    }
    if (!is_routed && !left.empty()) throw InputError(left.front());
    if (!is_routed)
        throw InputError(
            "no launch of it was found in this folder that has <<< >>>, is in host code, and names a "
            "single function");
    if (needs_header_first(source)) include_shared(source.main_file(), edits);
    for (std::string& sentence : left) sentence += ". Until then it runs the kernel as written";
    return left;
}

void include_generated(const UsersFile& main_file, const std::filesystem::path& generated,
                       std::string_view comment, Edits& edits) {
    const std::string& bytes = main_file.bytes();
    const std::string line = fmt::format("{}  {}", include_text(main_file, generated), comment);
    if (const std::size_t at = include_of(main_file, generated); at != no_token) {
        const std::size_t end = std::min(bytes.find_first_of("\r\n", main_file.begin_of(at)), bytes.size());
        edits[&main_file].insert({main_file.begin_of(at), end, line});
        return;
    }
    // Edits at one place are made in the order of their texts, so the line ends come first.
    const std::string_view last_line = trimmed(bytes).substr(trimmed(bytes).rfind('\n') + 1);
    if (!bytes.ends_with('\n') || !last_line.starts_with("#include"))
        edits[&main_file].insert({bytes.size(), bytes.size(), bytes.ends_with('\n') ? "\n" : "\n\n"});
    edits[&main_file].insert({bytes.size(), bytes.size(), line + "\n"});
}

bool drop_include(const UsersFile& main_file, const std::filesystem::path& generated, Edits& edits) {
    const std::size_t at = include_of(main_file, generated);
    if (at == no_token) return false;
    const std::string& bytes = main_file.bytes();
    edits[&main_file].insert({main_file.line_begin_byte(main_file.begin_of(at)),
                              std::min(bytes.find('\n', main_file.begin_of(at)), bytes.size() - 1) + 1, ""});
    return true;
}

}  // namespace warptune::patch
