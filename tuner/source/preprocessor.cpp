#include "tuner/source/preprocessor.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "core/input_error.hpp"
#include "core/text_file.hpp"
#include "tuner/source/code_stream.hpp"
#include "tuner/source/condition.hpp"
#include "tuner/source/headers.hpp"
#include "tuner/source/nvcc_options.hpp"
#include "tuner/source/syntax.hpp"

namespace warptune {
namespace {

constexpr int max_include_depth = 200;
constexpr std::size_t max_directives = 5'000'000;

std::string given_definitions(const Extraction& extraction) {
    std::string text;
    for (const auto& [name, value] : extraction.macros) {
        const std::string line = fmt::format("#define {} {}", name, value);
        if (line.find_first_of("\r\n") != std::string::npos || line.find("/*") != std::string::npos ||
            line[line.find_last_not_of(" \t")] == '\\')
            throw InputError(
                fmt::format("the macro {} must be one line, with no comment or final backslash", name));
        text += line + '\n';
    }
    return text;
}

// What stands in for nvcc's answer.
std::string guessed_definitions(int version, const std::vector<std::string>& options) {
    std::string standard = version > 0 && version < 11000 ? "201402" : "201703";
    for (const std::string& given : option_values(options, "--std"))
        for (const std::string_view year : words_of("201103 201402 201703 202002"))
            if (given.ends_with(year.substr(2, 2))) standard = year;
    return fmt::format(
        "#define CUDA_VERSION {0}\n#define CUDART_VERSION {0}\n#define __CUDACC_VER_MAJOR__ {1}\n"
        "#define __CUDACC_VER_MINOR__ {2}\n#define __cplusplus {3}L\n#define __{4}__ 1\n",
        version, version / 1000, version % 1000 / 10, standard, WARPTUNE_PROCESSOR);
}

std::string arch_definitions(const ProgramArchs& archs) {
    return fmt::format("#define __CUDA_ARCH__ {}0\n#define __CUDA_ARCH_LIST__ {}0\n", archs.running,
                       fmt::join(archs.all, "0,"));
}

bool is_ours(const SourceFile& file) {
    return file.folder.native().starts_with(built_in_folder);
}

class Preprocessor {
public:
    Preprocessor(const Extraction& extraction, SourceContext& context)
        : context_(context),
          files_(*context.files),
          stream_(context),
          expander_(context.macros, context.store) {
        expander_.find_outside = [this](Symbol name) { return compilers_macro(name); };
        for (const Directive& line :
             make_file("<compiler>", guessed_definitions(extraction.cuda_version, files_.options()))
                 .directives)
            guessed_.set(line.macro->name->id, &*line.macro);
        if (extraction.arch > 0) {
            device_arch_ = &make_file("<compiler>", arch_definitions({{extraction.arch}, extraction.arch}));
            program_arch_ =
                &make_file("<compiler>", arch_definitions(program_archs(files_.options(), extraction.arch)));
        }
        for (const std::string& name : option_values(files_.options(), "--undefine-macro"))
            context.macros.set(symbol_of(name), nullptr);
        enter(files_.main_file());
        define_all(make_file("<params>", given_definitions(extraction), MacroSource::given));
        apply_ndebug();
    }

    Preprocessed run(const SourceFile& file) {
        stream_.code.written.reserve(2 * file.tokens.size());
        stream_.code.expanded.reserve(2 * file.tokens.size());
        read(file, 0);
        stream_.expand_pending();
        return std::move(stream_.code);
    }

private:
    struct Conditional {
        const Token* opening = nullptr;
        bool live = false;
        bool settled = false;  // a branch was taken, or the whole conditional is dead
        bool tests_arch = false;
        std::size_t first_token = 0;
    };

    const SourceFile& make_file(std::string name, std::string text,
                                MacroSource source = MacroSource::compiler) {
        return context_.made_files.emplace_back(std::move(name), std::move(text), source);
    }

    void define_all(const SourceFile& file) {
        for (const Directive& line : file.directives) define(line);
    }

    // The user's code sees the architecture that its program was built for, and warptune's the device's.
    void enter(const SourceFile& file) {
        current_ = &file;
        if (!device_arch_) return context_.macros.set("__CUDA_ARCH__"_id, nullptr);
        const SourceFile* wanted = is_ours(file) ? device_arch_ : program_arch_;
        if (arch_ && arch_->text == wanted->text) return;
        arch_ = wanted;
        stream_.expand_pending();
        for (const Directive& line : wanted->directives)
            context_.macros.set(line.macro->name->id, &*line.macro);
    }

    bool asks_nvcc() const { return !is_ours(*current_) && files_.nvcc().available(); }

    const Macro* compilers_macro(Symbol name) const {
        if (name == "defined"_id) return nullptr;
        const Macro* macro = name != "__has_include"_id && asks_nvcc()
                                 ? files_.nvcc().find(name, outside_includes_, files_.outside_headers())
                                 : (guessed_.has_entry(name) ? guessed_ : guessed_macros()).find(name);
        const bool is_nvrtcs = is_for_nvrtc_ && !is_ours(*current_);
        return macro && is_nvrtcs && is_missing_under_nvrtc(*macro->name, outside_includes_) ? nullptr
                                                                                             : macro;
    }

    void note_guesses(TokenSpan condition) {
        for (const Token* token : condition)
            if (is_host_compiler_macro(token->text()) && !context_.macros.has_entry(token->id) &&
                !asks_nvcc() && !is_for_nvrtc_)
                context_.guessed_macros.emplace(token->text());
    }

    bool has_include(TokenSpan name) const {
        const auto header = parse_header_name(name);
        if (!header) return false;
        if (files_.find(*current_, *header)) return true;
        return asks_nvcc() ? files_.nvcc().holds(fmt::format("__has_include(<{}>)", header->name))
                           : is_system_header(header->name);
    }

    // The <cassert> that is put at the top cannot see an NDEBUG that is defined below it.
    void apply_ndebug() {
        const Macro* ndebug = context_.macros.find("NDEBUG"_id);
        if (!ndebug) return;
        context_.note_used(*ndebug);
        define_all(make_file("<compiler>", "#define assert(...) static_cast<void>(0)\n", MacroSource::file));
    }

    void read(const SourceFile& file, int depth) {
        std::vector<Conditional> open;
        const TokenSpan tokens = file.tokens;
        std::size_t at = 0;
        if (depth > 0 && !tokens.empty() && tokens[0]->id != "#"_id) {  // without its opening comment
            const Token* first =
                context_.store.respell(*tokens[0], "\n", tokens[0]->text(), tokens[0]->trail());
            stream_.add({&first, ++at});
        }
        for (const Directive& directive : file.directives) {
            const bool live = open.empty() || open.back().live;
            if (live) stream_.add(tokens.subspan(at, directive.begin - at));
            at = directive.begin + directive.line.size();
            if (++directives_read_ > max_directives)
                fail(directive, "headers include each other too often; give them include guards");
            if (!branch(directive, open, live) && live) obey(directive, file, depth);
        }
        if (!open.empty())
            throw InputError(fmt::format("{}: this #if has no #endif", open.back().opening->place.text()));
        stream_.add(tokens.subspan(at));
    }

    [[noreturn]] static void fail(const Directive& directive, std::string_view why) {
        throw InputError(fmt::format("{}: {}", directive.line[0]->place.text(), why));
    }

    // Returns false for a directive that is no part of a conditional.
    bool branch(const Directive& directive, std::vector<Conditional>& open, bool live) {
        switch (directive.keyword) {
            case "if"_id:
            case "ifdef"_id:
            case "ifndef"_id: {
                open.push_back({directive.line[0], false, !live, false, stream_.code.written.size()});
                enter_branch(directive, open.back());
                // A comment above an #if is about its first branch, unless it opens the file.
                const std::string_view lead = directive.line[0]->lead();
                if (live && directive.begin > 0)
                    stream_.carry(open.back().live ? lead : lead.starts_with('\n') ? "\n" : "");
                return true;
            }
            case "elif"_id:
            case "elifdef"_id:
            case "elifndef"_id:
            case "else"_id:
            case "endif"_id: break;
            default: return false;
        }
        if (open.empty()) fail(directive, fmt::format("this #{} has no #if", directive.line[1]->text()));
        if (directive.keyword != "endif"_id) {
            enter_branch(directive, open.back());
            return true;
        }
        if (open.back().tests_arch) {
            stream_.code.chosen_by_arch.push_back({open.back().first_token, stream_.code.written.size()});
            open_arch_tests_--;
        }
        open.pop_back();
        return true;
    }

    void enter_branch(const Directive& directive, Conditional& conditional) {
        read_arch_ = false;
        conditional.live = !conditional.settled && holds(directive);
        conditional.settled = conditional.settled || conditional.live;
        if (read_arch_ && !std::exchange(conditional.tests_arch, true)) open_arch_tests_++;
    }

    bool holds(const Directive& directive) {
        if (directive.keyword == "else"_id) return true;
        note_guesses(directive.operands());
        if (directive.keyword != "if"_id && directive.keyword != "elif"_id) {
            if (directive.operands().empty()) fail(directive, "a macro's name is missing");
            const bool wanted = directive.keyword == "ifdef"_id || directive.keyword == "elifdef"_id;
            return is_defined(*directive.operands()[0]) == wanted;
        }
        const Tokens tokens = expander_.expand_condition(directive.operands());
        note_expanded_macros();
        const ConditionQueries queries{
            .is_defined = [this](const Token& name) { return is_defined(name); },
            .has_include = [this](TokenSpan name) { return has_include(name); },
            .has_feature =
                [this](TokenSpan test) { return asks_nvcc() && files_.nvcc().holds(spell(test)); }};
        return evaluate_condition(tokens, queries, directive.line[0]->place);
    }

    bool is_defined(const Token& name) {
        const Macro* macro = expander_.find_any(name.id);
        if (macro) note_tested(*macro);
        if (macro || context_.macros.has_entry(name.id)) return macro != nullptr;
        // The compiler does not list these among its macros.
        return name.text().starts_with("__has_") && asks_nvcc() &&
               files_.nvcc().holds(fmt::format("defined({})", name.text()));
    }

    void note_tested(const Macro& macro) {
        context_.note_used(macro);
        if (macro.name->id == "__CUDA_ARCH__"_id || stream_.code.macros_chosen_by_arch.contains(&macro))
            read_arch_ = true;
    }

    void note_expanded_macros() {
        for (const Macro* macro : expander_.used) note_tested(*macro);
        expander_.used.clear();
    }

    void obey(const Directive& directive, const SourceFile& file, int depth) {
        const Symbol operand = id_at(directive.line, 2);
        switch (directive.keyword) {
            case "define"_id: return define(directive);
            case "undef"_id: return set_macro(operand, nullptr);
            case "include"_id: return include(directive, file, depth);
            case "error"_id: return keep_line(directive);
            case "pragma"_id: break;
            default: return;
        }
        if (operand == "once"_id) {
            read_once_.insert(&file);
        } else if (operand == "push_macro"_id || operand == "pop_macro"_id) {
            stack_macro(directive);
        } else if (operand == "unroll"_id || operand == "nounroll"_id || operand == "pack"_id ||
                   (operand != 0 && directive.line[2]->text().starts_with("nv_"))) {
            keep_line(directive);
        }
    }

    void keep_line(const Directive& directive) {
        const Token* token = directive_token(directive.line, context_.store);
        stream_.add({&token, 1});
    }

    void define(const Directive& directive) {
        if (!directive.macro)
            fail(directive, fmt::format("'{}' does not define a macro", spell(directive.line)));
        const Macro& macro = *directive.macro;
        set_macro(macro.name->id, &macro);
        if (open_arch_tests_ > 0) stream_.code.macros_chosen_by_arch.insert(&macro);
        if (is_header_setting(macro.name->text())) context_.header_settings.push_back(&macro);
    }

    void set_macro(Symbol name, const Macro* macro) {
        const Macro* old = context_.macros.find(name);
        if (old && old->source == MacroSource::given && !(macro && macro->source == MacroSource::given))
            return;
        stream_.expand_pending();
        context_.macros.set(name, macro);
    }

    void stack_macro(const Directive& directive) {
        const auto quoted =
            directive.line.size() > 4 ? parse_header_name(directive.line.subspan(4)) : std::nullopt;
        if (!quoted) return;
        const Symbol name = symbol_of(quoted->name);
        std::vector<const Macro*>& stack = pushed_[name];
        if (directive.line[2]->id == "push_macro"_id) {
            stack.push_back(expander_.find_any(name));
        } else if (!stack.empty()) {
            set_macro(name, stack.back());
            stack.pop_back();
        }
    }

    void include(const Directive& directive, const SourceFile& includer, int depth) {
        std::optional<HeaderName> header = parse_header_name(directive.operands());
        if (!header) header = parse_header_name(expander_.expand(directive.operands()));
        note_expanded_macros();
        const SourceFile* file = header ? files_.find(includer, *header) : nullptr;
        if (!file && header && std::ranges::count(outside_includes_, header->name) == 0)
            outside_includes_.push_back(header->name);
        if (!file) return leave_out(header ? header->name : spell(directive.operands()));
        if (read_once_.contains(file)) return;
        if (!file->problem.empty()) fail(directive, file->problem);
        if (depth == max_include_depth)
            fail(directive, fmt::format("includes nest more than {} deep; if {} includes itself, give it "
                                        "#pragma once",
                                        max_include_depth, file->name));
        enter(*file);
        read(*file, depth + 1);
        enter(includer);
    }

    void leave_out(const std::string& name) {
        auto& list = is_system_header(name) ? context_.system_includes : context_.missing_includes;
        if (std::ranges::find(list, name) == list.end()) list.push_back(name);
        if (name == "cassert" || name == "assert.h") apply_ndebug();
    }

    SourceContext& context_;
    const FileSet& files_;
    CodeStream stream_;
    Expander expander_;
    bool is_for_nvrtc_ = !option_values(files_.options(), all_on_device).empty();
    MacroTable guessed_;
    const SourceFile* device_arch_ = nullptr;  // these two are null in a host build
    const SourceFile* program_arch_ = nullptr;
    const SourceFile* arch_ = nullptr;  // the one in force
    const SourceFile* current_ = nullptr;
    std::vector<std::string> outside_includes_;  // so far
    std::set<const SourceFile*> read_once_;
    std::map<Symbol, std::vector<const Macro*>> pushed_;
    std::size_t directives_read_ = 0;
    int open_arch_tests_ = 0;
    bool read_arch_ = false;
};

}  // namespace

Preprocessed preprocess(const SourceFile& file, const Extraction& extraction, SourceContext& context) {
    context.arch = extraction.arch;
    context.cuda_version = extraction.cuda_version;
    return Preprocessor(extraction, context).run(file);
}

}  // namespace warptune
