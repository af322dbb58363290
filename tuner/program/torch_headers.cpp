#include "tuner/program/torch_headers.hpp"

#include <algorithm>
#include <deque>
#include <set>
#include <utility>

#include "core/input_error.hpp"
#include "tuner/capture/examined_kernel.hpp"
#include "tuner/source/file.hpp"

namespace warptune::program {
namespace {

bool names_torch_folder(const std::string& option) {
    const auto holds = [&](const char* header) {
        std::error_code missing;
        return std::filesystem::exists(std::filesystem::path(option.substr(2)) / header, missing);
    };
    return option.starts_with("-I") && (holds("torch/extension.h") || holds("torch/all.h"));
}

// The names in conditions, and in the macros that those name.
std::set<Symbol> names_tested_in(const std::vector<std::string_view>& texts) {
    std::deque<SourceFile> files;
    for (const std::string_view text : texts) files.emplace_back("", std::string(text));
    const std::set conditions{"if"_id, "elif"_id, "ifdef"_id, "ifndef"_id};
    std::set<Symbol> names;
    for (std::size_t known = 1; std::exchange(known, names.size()) != names.size();)
        for (const SourceFile& file : files)
            for (const Directive& directive : file.directives)
                if (conditions.contains(directive.keyword) ||
                    (directive.macro && names.contains(directive.macro->name->id)))
                    for (const Token* token : directive.line) names.insert(token->id);
    return names;
}

bool conditions_may_differ(const SourceFiles& own, const SourceFiles& all) {
    const std::vector<std::string_view> own_texts = own.texts();
    const std::set<Symbol> tested = names_tested_in(own_texts);
    const auto is_tested = [&](const Directive& one) {
        return one.macro && tested.contains(one.macro->name->id);
    };
    return std::ranges::any_of(
               own_texts, [](std::string_view text) { return text.find("__has_include") != text.npos; }) ||
           std::ranges::any_of(all.texts(), [&](std::string_view text) {
               return std::ranges::count(own_texts, text) == 0 &&
                      std::ranges::any_of(SourceFile("", std::string(text)).directives, is_tested);
           });
}

}  // namespace

void leave_out_torch_headers(FoundSource& found, const capture::SurveyedKernel& kernel,
                             Compiler& compiler) try {
    const capture::KernelPlace whole{.source = found.file, .compiler_options = found.compiler_options};
    capture::KernelPlace lean = whole;
    if (std::erase_if(lean.compiler_options, names_torch_folder) == 0) return;
    Problem problem = capture::bare_problem(lean);
    problem.tuned.kernel = capture::name_in_source(lean, kernel, compiler);
    examine_source(problem, compiler);
    if (!conditions_may_differ(bare_files(problem, compiler),
                               bare_files(capture::bare_problem(whole), compiler)))
        found.compiler_options = lean.compiler_options;
} catch (const InputError&) {
    return;  // it needs them
}

}  // namespace warptune::program
