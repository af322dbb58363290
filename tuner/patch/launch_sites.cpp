#include "tuner/patch/launch_sites.hpp"

#include <algorithm>

#include "core/input_error.hpp"

namespace warptune::patch {
namespace {

// From a closing bracket back to its partner. For '>', `>>` closes two.
std::size_t opening_of(TokenSpan tokens, std::size_t close) {
    const bool is_angle = !closes_group(tokens[close]->id);
    int angles = 0, groups = 0;
    for (std::size_t at = close; at != no_token; at--) {
        const Symbol id = tokens[at]->id;
        groups += closes_group(id) - opens_group(id);
        if (is_angle && groups == 0) angles += (id == ">"_id) + 2 * (id == ">>"_id) - (id == "<"_id);
        if (groups < 0 || (groups == 0 && id == ";"_id)) break;
        if (groups == 0 && angles == 0) return at;
    }
    return no_token;
}

bool in_directive(const UsersFile& file, std::size_t at) {
    return file.tokens()[file.line_start(at)]->id == "#"_id;
}

// The first token that code on that token's line can have, which in a #define is its body's.
std::size_t code_floor(const UsersFile& file, std::size_t at) {
    const TokenSpan tokens = file.tokens();
    if (in_directive(file, at)) {
        const std::size_t after_name = file.line_start(at) + 3;
        const bool has_parameters = id_at(tokens, after_name) == "("_id && tokens[after_name]->lead().empty();
        return has_parameters ? skip_group(tokens, after_name) : after_name;
    }
    for (at = file.line_start(at); at > 0 && !in_directive(file, at - 1);) at = file.line_start(at - 1);
    return at;
}

// Where the expression begins that ends before `end`: `dsp::blur<3>`, `(*kernel)`, `table[k].run`, `a##b`.
std::size_t callee_begin(const UsersFile& file, std::size_t end) {
    const TokenSpan tokens = file.tokens();
    const std::size_t floor = code_floor(file, end);
    for (std::size_t at = end; at > floor;) {
        const Symbol id = tokens[--at]->id;
        if (id == ">"_id || id == ">>"_id || id == "]"_id || id == ")"_id) {
            at = opening_of(tokens, at);
            if (at == no_token || at < floor) break;
            const bool follows_name =
                at > floor && (tokens[at - 1]->is_name() || tokens[at - 1]->id == ">"_id);
            if (id == ")"_id && !follows_name) return at;
            continue;
        }
        if (!tokens[at]->is_name() && id != "this"_id) break;
        if (at > floor && tokens[at - 1]->id == "template"_id) at--;
        const Symbol joiner = at > floor ? tokens[at - 1]->id : 0;
        if (joiner == "::"_id && (at - 1 == floor || is_global_qualifier(tokens, at - 1))) return at - 1;
        if (joiner != "::"_id && joiner != "."_id && joiner != "->"_id && joiner != "##"_id) return at;
        at--;
    }
    return no_token;
}

std::optional<LaunchSite> site_at(const UsersFile& file, std::size_t at) {
    const TokenSpan tokens = file.tokens();
    const auto is = [&](std::size_t offset, Symbol id) { return id_at(tokens, at + offset) == id; };
    if (is(0, "warptune"_id) && is(1, "::"_id) && is(2, "launch"_id) && is(3, "("_id)) {
        const std::size_t end = skip_group(tokens, at + 3);
        const std::vector<TokenSpan> parts = split_at_commas(tokens.subspan(at + 4, end - at - 5));
        if (parts.size() < 2) return std::nullopt;
        const std::size_t comma = at + 4 + parts[0].size();
        return LaunchSite{&file, {at + 4, comma}, {comma + 1, end - 1}, end, true};
    }
    if (!is(0, "<<"_id) || !is(1, "<"_id) || id_at(tokens, at - 1) == "operator"_id) return std::nullopt;
    const std::size_t begin = callee_begin(file, at);
    for (std::size_t close = at + 2;
         begin != no_token && close < tokens.size() && tokens[close]->id != ";"_id;) {
        if (tokens[close]->id == ">>"_id && id_at(tokens, close + 1) == ">"_id) {
            if (id_at(tokens, close + 2) != "("_id) break;
            return LaunchSite{&file, {begin, at}, {at + 2, close}, close + 2};
        }
        close = opens_group(tokens[close]->id) ? skip_group(tokens, close) : close + 1;
    }
    return std::nullopt;
}

TokenSpan tokens_in(const UsersFile& file, TokenRange range) {
    return file.tokens().subspan(range.begin, range.end - range.begin);
}

// A pack may be empty, and a macro may stand for several.
std::size_t least_arguments(const LaunchSite& site) {
    const std::size_t close = skip_group(site.file->tokens(), site.arguments) - 1;
    if (close <= site.arguments) return 0;
    return std::ranges::count_if(
        split_at_commas(tokens_in(*site.file, {site.arguments + 1, close})), [](TokenSpan argument) {
            return !contains_token(argument, "..."_id) && !contains_token(argument, "__VA_ARGS__"_id);
        });
}

class SiteFinder {
public:
    SiteFinder(const TunedSource& source, FolderFiles& folder)
        : source_(source), folder_(folder), name_(source.name().id) {}

    Launches find() {
        for (const SourceFile* file : source_.files()) {
            own_paths_.insert(std::filesystem::relative(TunedSource::path_of(*file)));
            if (file->text.find("<<") != std::string::npos ||
                file->text.find("warptune") != std::string::npos || contains_token(file->tokens, name_))
                files_.push_back(&source_.on_disk(*file));
        }
        for (const UsersFile* other : folder_.naming(source_.name().text()))
            if (std::ranges::count(files_, other) == 0) add_other(*other);
        for (const UsersFile* file : files_) read(*file);
        // With no site of its own, a macro may have pasted its name together.
        if (launches_.escapes || launches_.sites.empty())
            launches_.sites.insert(launches_.sites.end(), indirect_.begin(), indirect_.end());
        return std::move(launches_);
    }

private:
    bool is_own(const UsersFile& file) const { return own_paths_.contains(file.path()); }

    // Whether it stands before the parameters of a kernel's declaration.
    static bool is_declared_at(const UsersFile& file, std::size_t at) {
        const TokenSpan head = tokens_in(file, {file.passage_of(at).first, at});
        return contains_token(head, "__global__"_id) && !contains_token(head, "{"_id);
    }

    void add_other(const UsersFile& file) {
        std::set<std::string> headers;
        for (const Outline* kernel : source_.declared(name_, DeclarationKind::kernel))
            if (const SourceFile* header = source_.file_of(*kernel->names[0]);
                header && kernel->body == no_token)
                headers.insert(std::filesystem::path(header->name).filename());
        const SourceFile* home = source_.file_of(source_.name());
        // A header can come in through any other.
        bool may_see_body = !home || &source_.on_disk(*home) != &source_.main_file();
        bool declares = false;
        const TokenSpan tokens = file.tokens();
        for (std::size_t at = 0; at < tokens.size(); at++) {
            if (tokens[at]->id == name_ && is_declared_at(file, at)) {
                // A file that defines a kernel of that name belongs to another program.
                if (tokens[file.passage_of(at).second - 1]->id != ";"_id) return;
                declares = true;
            }
            if (tokens[at]->id != "include"_id || !in_directive(file, at)) continue;
            const auto header = parse_header_name(tokens_in(file, {at + 1, file.line_end(at)}));
            const std::string included = std::filesystem::path(header ? header->name : "").filename();
            declares = declares || headers.contains(included);
            may_see_body = may_see_body || included == source_.main_file().path().filename();
        }
        if (declares && file.path().extension() == ".cu")
            files_.push_back(&file);
        else if (declares || may_see_body)
            launches_.has_other_users = true;
    }

    void read(const UsersFile& file) {
        const TokenSpan tokens = file.tokens();
        std::set<std::size_t> launched;
        for (std::size_t at = 0; at < tokens.size(); at++) {
            std::optional<LaunchSite> site = site_at(file, at);
            if (!site || !file.is_in_reach() || is_in_device_code(*site)) continue;
            const Tokens callee = expanded_callee(*site);
            const QualifiedName name = read_qualified_name(callee, 0);
            const bool is_name =
                name.end == callee.size() && !name.parts.empty() && !takes_macro_argument(*site, name);
            if (is_name && name.parts.back()->id == name_) {
                site->names_kernel = true;
                if (!site->is_patched) site->implicit = implicit_in(file, name, least_arguments(*site));
                launches_.sites.push_back(*site);
                for (std::size_t k = site->kernel.begin; k < site->kernel.end; k++) launched.insert(k);
            } else if (site->is_patched || (takes_macro_argument(*site, name)
                                                ? macro_takes_plain_kernels(*site)
                                                : !is_name || is_variable(*site, name.parts.back()->id))) {
                indirect_.push_back(*site);
            }
        }
        for (std::size_t at = 0; at < tokens.size(); at++)
            if (tokens[at]->id == name_ && !launched.contains(at) && !is_declared_at(file, at))
                launches_.escapes = true;
    }

    // Without parentheses around it all.
    Tokens expanded_callee(const LaunchSite& site) {
        Tokens callee = source_.unit().expand(spell(tokens_in(*site.file, site.kernel)), store_);
        while (id_at(callee, 0) == "("_id && skip_group(callee, 0) == callee.size())
            callee = Tokens(callee.begin() + 1, callee.end() - 1);
        return callee;
    }

    static bool is_in_device_code(const LaunchSite& site) {
        const TokenSpan before =
            tokens_in(*site.file, {site.file->passage_of(site.kernel.begin).first, site.kernel.begin});
        // Of a class, the member counts; of a function, not the lambdas that have ended.
        bool on_device = false;
        std::vector<bool> outer;
        for (const Token* token : before) {
            if (token->id == "__global__"_id || token->id == "__device__"_id) on_device = true;
            if (token->id == "{"_id) outer.push_back(on_device);
            if (token->id == "}"_id && !outer.empty()) outer.pop_back();
            if (token->id == "}"_id || token->id == ";"_id) on_device = !outer.empty() && outer.back();
        }
        return on_device;
    }

    static bool takes_macro_argument(const LaunchSite& site, const QualifiedName& name) {
        const UsersFile& file = *site.file;
        if (!in_directive(file, site.kernel.begin)) return false;
        const TokenSpan parameters =
            tokens_in(file, {file.line_start(site.kernel.begin) + 3, code_floor(file, site.kernel.begin)});
        const TokenSpan callee =
            name.arguments.empty() ? tokens_in(file, site.kernel) : TokenSpan(name.parts);
        return std::ranges::any_of(callee, [&](const Token* token) {
            return token->id == "__VA_ARGS__"_id ||
                   (token->is_name() && contains_token(parameters, token->id));
        });
    }

    // Whether every use of the macro names its kernel in full, also in other files and through other macros.
    bool macro_takes_plain_kernels(const LaunchSite& site) {
        std::vector<const Token*> macros{site.file->tokens()[site.file->line_start(site.kernel.begin) + 2]};
        for (std::size_t k = 0; k < macros.size(); k++) {
            std::vector<const UsersFile*> users = folder_.naming(macros[k]->text());
            for (const SourceFile* own : source_.files())
                if (contains_token(own->tokens, macros[k]->id) &&
                    std::ranges::count(users, &source_.on_disk(*own)) == 0)
                    users.push_back(&source_.on_disk(*own));
            for (const UsersFile* file : users)
                if (!uses_are_plain(*file, macros[k]->id, macros)) return false;
        }
        return true;
    }

    // Adds those that are defined by way of `macro` to `macros`.
    bool uses_are_plain(const UsersFile& file, Symbol macro, std::vector<const Token*>& macros) {
        const TokenSpan tokens = file.tokens();
        for (std::size_t at = 0; at < tokens.size(); at++) {
            if (tokens[at]->id != macro) continue;
            const std::size_t line = file.line_start(at);
            if (in_directive(file, at)) {
                if (id_at(tokens, line + 1) != "define"_id || at == line + 2) continue;
                if (!contains_token(macros, tokens[line + 2]->id)) macros.push_back(tokens[line + 2]);
            }
            if (id_at(tokens, at + 1) != "("_id) continue;
            const TokenSpan written = tokens_in(file, {at, skip_group(tokens, at + 1)});
            const Tokens use = is_own(file) ? source_.unit().expand(spell(written), store_)
                                            : Tokens(written.begin(), written.end());
            for (std::size_t k = 0; k < use.size(); k++)
                if (use[k]->is_name() &&
                    implicit_in(file, read_qualified_name(use, k), 0) != Implicit::nothing)
                    return false;
        }
        return true;
    }

    bool is_variable(const LaunchSite& site, Symbol name) const {
        if (!source_.declared(name, DeclarationKind::variable).empty()) return true;
        const TokenSpan tokens = site.file->tokens();
        for (std::size_t at = site.file->passage_of(site.kernel.begin).first; at < site.kernel.begin; at++) {
            const Symbol next = id_at(tokens, at + 1);
            const bool ends_declarator = next == ")"_id || next == ","_id || next == "="_id ||
                                         next == ":"_id || next == ";"_id || next == ">"_id;
            if (tokens[at]->id == name && ends_declarator && at > 0 && tokens[at - 1]->id != "("_id &&
                tokens[at - 1]->id != ","_id)
                return source_.declared(name, DeclarationKind::kernel).empty() || !is_deduced(name);
        }
        return false;
    }

    bool is_deduced(Symbol name) const {
        const Token token{.id = name};
        return left_implicit(source_.code(), source_.outlines(), {.parts = {&token}}, 0) != Implicit::nothing;
    }

    // Another file may see declarations that the kernel's own does not: its own, and any header's.
    Implicit implicit_in(const UsersFile& file, const QualifiedName& name, std::size_t argument_count) {
        Implicit most = left_implicit(source_.code(), source_.outlines(), name, argument_count);
        if (is_own(file) || name.parts.empty()) return most;
        for (const UsersFile* other : folder_.naming("__global__")) {
            if (is_own(*other) || (other != &file && other->path().extension() == ".cu") ||
                !contains_token(other->tokens(), name.parts.back()->id))
                continue;
            try {
                const WrittenHeads& heads = written_heads_.try_emplace(other, *other).first->second;
                most = std::max(most, left_implicit(heads.code, heads.outlines, name, argument_count));
            } catch (const InputError&) {
                most = std::max(most, Implicit::choice);
            }
        }
        return most;
    }

    const TunedSource& source_;
    FolderFiles& folder_;
    const Symbol name_;
    std::set<std::filesystem::path> own_paths_;
    std::map<const UsersFile*, WrittenHeads> written_heads_;
    TokenStore store_;
    std::vector<const UsersFile*> files_;
    Launches launches_;
    std::vector<LaunchSite> indirect_;
};

}  // namespace

Launches find_launches(const TunedSource& source, FolderFiles& folder) {
    return SiteFinder(source, folder).find();
}

}  // namespace warptune::patch
