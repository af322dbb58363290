#include "tuner/patch/watch.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "core/input_error.hpp"
#include "tuner/patch/text_digest.hpp"

namespace warptune::patch {
namespace {

// The #if and #elif lines that have a say in any of those lines.
std::vector<const Directive*> conditions_of(const SourceFile& file, std::uint32_t first, std::uint32_t last) {
    std::vector<const Directive*> found;
    std::vector<std::size_t> open;
    for (const Directive& directive : file.directives) {
        const std::uint32_t line = directive.line[0]->place.line;
        if (line > last) break;
        const std::string_view keyword = directive.line.size() > 1 ? directive.line[1]->text() : "";
        if (keyword.starts_with("if")) open.push_back(found.size());
        if (keyword.starts_with("if") || keyword.starts_with("elif")) found.push_back(&directive);
        if (keyword != "endif" || open.empty()) continue;
        if (line < first) found.resize(open.back());
        open.pop_back();
    }
    return found;
}

class Watcher {
public:
    explicit Watcher(const TunedSource& source) : source_(source), context_(*source.unit().data().context) {
        for (const SourceFile* file : source.files())
            for (const Directive& directive : file->directives) index(*file, directive);
    }

    Watch watch() {
        for (const Declaration& declaration : source_.unit().declarations()) add(declaration);
        if (mentioned_.contains("assert")) test("NDEBUG");
        // Another macro could bring an overload or a specialisation to life.
        for (const SourceFile* file : source_.files())
            for (const Lines& namesake :
                 lines_.contains(file) ? declarations_of(*file) : std::vector<Lines>())
                if (namesake.counts) read_conditions(*file, namesake.first, namesake.first);
        Watch watch{.names = names()};
        for (const SourceFile* file : source_.files())
            if (lines_.contains(file)) watch.files.emplace_back(&source_.on_disk(*file), !covers(*file));
        for (const std::string_view name : mentioned_)
            if (std::optional<WatchedMacro> macro = watched_macro(name))
                watch.macros.push_back(*std::move(macro));
        return watch;
    }

private:
    using Line = std::pair<const SourceFile*, const Directive*>;

    void index(const SourceFile& file, const Directive& directive) {
        if (directive.macro) definitions_.emplace(directive.macro->name->id, Line(&file, &directive));
        if (directive.keyword == "undef"_id) undefined_.insert(id_at(directive.line, 2));
        if (directive.keyword != "include"_id) return;
        if (const auto header = parse_header_name(directive.operands()))
            inclusions_.emplace(context_.files->find(file, *header), Line(&file, &directive));
    }

    void add(const Declaration& declaration) {
        if (declaration.is_library ||
            (declaration.names.empty() && declaration.kind != DeclarationKind::using_directive))
            return;
        for (const Token* name : declaration.names)
            names_.emplace(declaration.is_operator ? "operator" : name->text());
        // A name that is pasted together stands on no line.
        for (const Macro* macro : declaration.macros) mention(macro->name->text());
        std::map<const SourceFile*, std::set<std::uint32_t>> lines;
        const SourceFile* first_file = nullptr;
        for (const Token* token : declaration.written)
            if (const SourceFile* file = source_.file_of(*token)) {
                if (!first_file) first_file = file;
                lines[file].insert(token->place.line);
            }
        for (const auto& [file, numbers] : lines) {
            read(*file, *numbers.begin(), *numbers.rbegin());
            lines_[file].insert(numbers.begin(), numbers.end());
            if (file != first_file) fragments_.insert(file);
        }
    }

    void read(const Line& line) {
        read(*line.first, line.second->line.front()->place.line, line.second->line.back()->place.line);
    }

    void read_conditions(const SourceFile& file, std::uint32_t first, std::uint32_t last) {
        watch_file(file);
        for (const Directive* condition : conditions_of(file, first, last))
            for (const Token* token : condition->operands())
                if (token->is_name() && token->id != "defined"_id) test(token->text());
    }

    void read(const SourceFile& file, std::uint32_t first, std::uint32_t last) {
        read_conditions(file, first, last);
        for (const Token* token : file.tokens)
            if (token->is_word() && first <= token->place.line && token->place.line <= last)
                mention(token->text());
    }

    // Another file could be included in its place.
    void watch_file(const SourceFile& file) {
        if (!lines_.try_emplace(&file).second) return;
        for (auto [at, end] = inclusions_.equal_range(&file); at != end; ++at) {
            const std::string name = std::filesystem::path(file.name).filename();
            const auto word = std::ranges::find_if(name, in_identifier);
            names_.emplace(word, std::find_if_not(word, name.end(), in_identifier));
            const std::uint32_t line = at->second.second->line[0]->place.line;
            read_conditions(*at->second.first, line, line);
        }
    }

    void mention(std::string_view name) {
        if (!mentioned_.insert(name).second) return;
        for (auto [at, end] = definitions_.equal_range(symbol_of(name)); at != end; ++at) {
            names_.emplace(name);
            read(at->second);
            if (tested_.contains(name)) test_definition(at->second);
        }
    }

    void test(std::string_view name) {
        if (!tested_.insert(name).second) return;
        mention(name);
        for (auto [at, end] = definitions_.equal_range(symbol_of(name)); at != end; ++at)
            test_definition(at->second);
    }

    // What a tested macro stands for is tested too.
    void test_definition(const Line& line) {
        const Macro& macro = line.second->macro.value();
        for (const Token* token : macro.body)
            if (token->is_name() && std::ranges::count(macro.parameters, token->id) == 0) test(token->text());
    }

    struct Lines {
        std::uint32_t first, last;
        bool counts;
    };

    std::string names() const { return fmt::format(" {} ", fmt::join(names_, " ")); }

    // As the digest sees them, in all branches.
    std::vector<Lines> declarations_of(const SourceFile& file) const {
        const std::string& bytes = source_.on_disk(file).bytes();
        const char* counted_to = bytes.data();
        std::uint32_t line = 1;
        const auto line_of = [&](const char* byte) {
            return line +=
                   static_cast<std::uint32_t>(std::count(std::exchange(counted_to, byte), byte, '\n'));
        };
        std::vector<Lines> found;
        PassageReader(bytes.data(), bytes.data() + bytes.size(), names().c_str())
            .digest([&](const char* begin, const char* end, bool counts) {
                found.push_back({line_of(begin), line_of(end), counts});
            });
        return found;
    }

    // Whether the digest takes in all that the kernel needs of it.
    bool covers(const SourceFile& file) const {
        if (fragments_.contains(&file)) return false;
        const std::set<std::uint32_t>& lines = lines_.at(&file);
        return std::ranges::none_of(declarations_of(file), [&](const Lines& declaration) {
            const auto needed = lines.lower_bound(declaration.first);
            return !declaration.counts && needed != lines.end() && *needed <= declaration.last;
        });
    }

    // The host's compiler reads the check, and sees another such macro than the device's.
    bool follows_arch(Symbol name, int depth = 0) const {
        for (auto [at, end] = definitions_.equal_range(name); at != end && depth < 4; ++at) {
            const std::uint32_t line = at->second.second->line[0]->place.line;
            for (const Directive* condition : conditions_of(*at->second.first, line, line))
                for (const Token* token : condition->operands())
                    if (token->id != name && follows_arch(token->id, depth + 1)) return true;
        }
        return name == "__CUDA_ARCH__"_id;
    }

    // Whether it is defined only where nothing else has, so that -D can take its place. One that pastes, or
    // that is for conditions, cannot be expanded with just any arguments.
    bool is_fallback(const Macro& macro) const {
        const auto is_unsafe = [](const Token* token) {
            return token->id == "##"_id || token->text().starts_with("__has_");
        };
        if (std::ranges::any_of(macro.body, is_unsafe)) return false;
        for (auto [at, end] = definitions_.equal_range(macro.name->id); at != end; ++at) {
            const std::uint32_t line = at->second.second->line[0]->place.line;
            for (const Directive* condition : conditions_of(*at->second.first, line, line))
                if (contains_token(condition->operands(), macro.name->id)) return true;
        }
        return false;
    }

    std::optional<WatchedMacro> watched_macro(std::string_view name) const {
        const Symbol id = symbol_of(name);
        const Macro* macro = context_.macros.find(id);
        const bool is_given = macro && macro->source == MacroSource::given;
        const bool is_from_outside = is_given || tested_.contains(name);
        if (follows_arch(id)) return std::nullopt;
        if (undefined_.contains(id) && (is_given || (is_from_outside && definitions_.contains(id))))
            throw InputError(fmt::format(
                "it depends on the macro {}, which is undefined again, so a change to it would go unseen",
                name));
        if (!macro) {
            const FileSet& files = *context_.files;
            const bool is_compilers =
                name.starts_with("__") ||
                (is_from_outside && files.nvcc().available() &&
                 files.nvcc().find(id, context_.system_includes, files.outside_headers()));
            if (!is_from_outside || is_compilers) return std::nullopt;
            return WatchedMacro{std::string(name), std::nullopt};
        }
        if (macro->source == MacroSource::compiler ||
            (macro->function_like && !is_given && !is_fallback(*macro)))
            return std::nullopt;
        std::vector<std::string> arguments;
        for (std::size_t k = 0; k < macro->parameters.size(); k++)
            arguments.push_back(fmt::format("argument{}", k));
        const std::string use = macro->function_like ? fmt::format("{}({})", name, fmt::join(arguments, ", "))
                                                     : std::string(name);
        TokenStore store;
        const Tokens value = source_.unit().expand(use, store);
        if (!can_be_spelt(value)) return std::nullopt;
        return WatchedMacro{use, spell(value)};
    }

    // As a macro's argument, and alike in two places.
    static bool can_be_spelt(TokenSpan value) {
        int depth = 0;
        for (const Token* token : value) {
            depth += (token->id == "("_id) - (token->id == ")"_id);
            if (depth < 0 || token->kind == TokenKind::directive || token->id == "_Pragma"_id ||
                token->id == "__LINE__"_id || token->id == "__COUNTER__"_id)
                return false;
        }
        return depth == 0;
    }

    const TunedSource& source_;
    const SourceContext& context_;
    std::multimap<Symbol, Line> definitions_;
    std::multimap<const SourceFile*, Line> inclusions_;  // by the included file
    std::set<Symbol> undefined_;

    std::set<std::string> names_;
    std::map<const SourceFile*, std::set<std::uint32_t>> lines_;  // that declarations are written on
    std::set<const SourceFile*> fragments_;                       // that are included inside a declaration
    std::set<std::string_view> mentioned_, tested_;
};

}  // namespace

Watch watch_of(const TunedSource& source) {
    return Watcher(source).watch();
}

}  // namespace warptune::patch
