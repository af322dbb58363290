#include "tuner/capture/joined_source.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "core/input_error.hpp"
#include "core/text_file.hpp"
#include "tuner/source/whole_file.hpp"

namespace warptune::capture {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t most_searched_entries = 20'000;

std::set<fs::path> cuda_files_in(const std::vector<fs::path>& folders) {
    std::set<fs::path> files;
    for (const fs::path& folder : folders) {
        std::error_code error;
        std::size_t entries = 0;
        for (fs::recursive_directory_iterator
                 entry(folder, fs::directory_options::skip_permission_denied, error),
             end;
             !error && entry != end && entries++ < most_searched_entries; entry.increment(error)) {
            std::error_code gone;
            if (entry->path().filename().string().starts_with('.')) entry.disable_recursion_pending();
            if (entry->path().extension() == ".cu" && entry->is_regular_file(gone))
                files.insert(fs::weakly_canonical(entry->path(), gone));
        }
    }
    return files;
}

// The name may start with the namespace that a compile put it in.
bool defines(const WholeFile& file, const std::string& function) {
    return std::ranges::any_of(file.functions, [&](const Defined& one) {
        return one.outline.on_device && !one.outline.is_static &&
               ("::" + function).ends_with("::" + one.name);
    });
}

bool has_main(const WholeFile& file) {
    return std::ranges::count(file.functions, "main", &Defined::name) > 0;
}

}  // namespace

std::string include_line(const std::string& path) {
    if (path.find_first_of("\"\\\n") != std::string::npos)
        throw InputError(fmt::format("{}: an #include cannot name this path; rename it", path));
    return fmt::format("#include \"{}\"\n", path);
}

std::string joined_text(const JoinedSource& joined,
                        const std::function<std::string(const fs::path&)>& spell) {
    std::string text = "// The program's device code as one file.\n";
    for (const fs::path& file : joined.files) {
        const SourceFile source(file.string(), read_source_file(file));
        text += include_line(spell(file));
        if (&file == &joined.files.back()) break;
        // One file's macros are not the next one's.
        // A default stays, since the macro may be that of a header which is read only once.
        Symbol defaulted = 0;
        for (const Directive& directive : source.directives) {
            if (directive.macro && directive.macro->name->id != defaulted)
                text += fmt::format("#undef {}\n", directive.macro->name->text());
            defaulted = directive.keyword == "ifndef"_id ? id_at(directive.operands(), 0) : 0;
        }
    }
    if (joined.lambda_structs.empty()) return text;
    return text + "\n// Copies of the program's lambdas. After changing one there, capture again.\n" +
           joined.lambda_structs;
}

fs::path file_defining(const std::string& function, const JoinedSource& joined, Problem problem,
                       Compiler& compiler) {
    const auto open = [&](const fs::path& file) {
        problem.tuned.source = file;
        return WholeFile(bare_files(problem, compiler), bare_extraction(problem, compiler));
    };
    std::vector<fs::path> folders = problem.include_dirs;
    folders.push_back(fs::absolute(joined.files.front()).parent_path());
    std::set<fs::path> candidates = cuda_files_in(folders);
    bool main_is_known = false;
    for (const fs::path& file : joined.files) {
        candidates.erase(fs::weakly_canonical(file));
        main_is_known = main_is_known || has_main(open(file));
    }
    const std::string word = function.find("operator") == std::string::npos
                                 ? function.substr(function.rfind(':') + 1)
                                 : "operator";
    std::vector<std::string> found;
    for (const fs::path& path : candidates) try {
            // An export holds a copy of the function, and a second main belongs to another program.
            const std::string text = read_source_file(path);
            if (text.find(word) == std::string::npos || text.find("WARPTUNE_SELFTEST") != std::string::npos)
                continue;
            const WholeFile file = open(path);
            if (defines(file, function) && !(main_is_known && has_main(file)))
                found.push_back(fs::proximate(path));
        } catch (const InputError&) {
            continue;  // a file that cannot be read is no part of a program that was built
        }
    if (found.size() == 1) return found.front();
    throw InputError(fmt::format("the kernel calls {}, which {}; name the program's file for it after {}",
                                 function,
                                 found.empty() ? "no .cu file beside the source or in an -I folder defines"
                                               : fmt::format("each of {} defines", fmt::join(found, " and ")),
                                 joined.files.front().string()));
}

}  // namespace warptune::capture
