#include "tuner/source/preprocessor.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/input_error.hpp"
#include "tuner/source/code_stream.hpp"
#include "tuner/source/condition.hpp"
#include "tuner/source/headers.hpp"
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

std::string version_definitions(const Extraction& extraction) {
    const int version = extraction.cuda_version;
    std::string text = fmt::format(
        "#define CUDA_VERSION {0}\n#define CUDART_VERSION {0}\n#define __CUDACC_VER_MAJOR__ {1}\n"
        "#define __CUDACC_VER_MINOR__ {2}\n#define __cplusplus {3}L\n",
        version, version / 1000, version % 1000 / 10, version > 0 && version < 11000 ? 201402 : 201703);
    if (extraction.arch > 0) text += fmt::format("#define __CUDA_ARCH__ {}\n", extraction.arch * 10);
    return text;
}

class Preprocessor {
public:
    Preprocessor(const Extraction& extraction, SourceContext& context)
        : context_(context), stream_(context), expander_(context.macros, context.store) {
        define_all("<compiler>", version_definitions(extraction), MacroSource::compiler);
        define_all("<params>", given_definitions(extraction), MacroSource::given);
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

    void define_all(std::string name, std::string text, MacroSource source) {
        for (const Directive& line :
             context_.made_files.emplace_back(std::move(name), std::move(text), source).directives)
            define(line);
    }

    // The <cassert> that is put at the top cannot see an NDEBUG that is defined below it.
    void apply_ndebug() {
        const Macro* ndebug = context_.macros.find("NDEBUG"_id);
        if (!ndebug) return;
        context_.note_used(*ndebug);
        define_all("<compiler>", "#define assert(...) static_cast<void>(0)\n", MacroSource::file);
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
        if (directive.keyword != "if"_id && directive.keyword != "elif"_id) {
            if (directive.operands().empty()) fail(directive, "a macro's name is missing");
            const bool wanted = directive.keyword == "ifdef"_id || directive.keyword == "elifdef"_id;
            return is_defined(directive.operands()[0]->id) == wanted;
        }
        const Tokens tokens = expander_.expand_condition(directive.operands());
        note_expanded_macros();
        const auto has_include = [this](TokenSpan name) {
            const auto header = parse_header_name(name);
            return header && (is_system_header(header->name) || context_.files->find(*current_, *header));
        };
        return evaluate_condition(tokens, {[this](Symbol name) { return is_defined(name); }, has_include},
                                  directive.line[0]->place);
    }

    bool is_defined(Symbol name) {
        const Macro* macro = expander_.find_any(name);
        if (macro) note_tested(*macro);
        return macro != nullptr;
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
        const SourceFile* file = header ? context_.files->find(includer, *header) : nullptr;
        if (!file) return leave_out(header ? header->name : spell(directive.operands()));
        if (read_once_.contains(file)) return;
        if (!file->problem.empty()) fail(directive, file->problem);
        if (depth == max_include_depth)
            fail(directive, fmt::format("includes nest more than {} deep; if {} includes itself, give it "
                                        "#pragma once",
                                        max_include_depth, file->name));
        current_ = file;
        read(*file, depth + 1);
        current_ = &includer;
    }

    void leave_out(const std::string& name) {
        auto& list = is_system_header(name) ? context_.system_includes : context_.missing_includes;
        if (std::ranges::find(list, name) == list.end()) list.push_back(name);
        if (name == "cassert" || name == "assert.h") apply_ndebug();
    }

    SourceContext& context_;
    CodeStream stream_;
    Expander expander_;
    const SourceFile* current_ = &context_.files->main_file();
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
