#include "tuner/program/source_tree.hpp"

#include <algorithm>
#include <deque>

#include "tuner/problem/compiler_options.hpp"
#include "tuner/source/file.hpp"
#include "tuner/source/headers.hpp"

namespace warptune::program {
namespace {

constexpr std::size_t most_tree_entries = 50'000;

bool is_passed_over(const std::filesystem::path& folder) {
    const std::string name = folder.filename();
    return name.starts_with('.') || name.ends_with(".capture") || name == "CMakeFiles";
}

}  // namespace

SourceTree::SourceTree(const std::filesystem::path& place) {
    namespace fs = std::filesystem;
    std::error_code gone;
    const fs::path root = fs::weakly_canonical(fs::absolute(place), gone);
    if (!fs::is_directory(root, gone)) {
        sources_ = {root};
        return;
    }
    std::size_t entries = 0;
    for (std::deque<fs::path> folders{root}; !folders.empty(); folders.pop_front()) {
        std::error_code error;
        for (fs::directory_iterator entry(folders.front(), error), end;
             !error && entry != end && entries++ < most_tree_entries; entry.increment(error)) {
            const fs::path& path = entry->path();
            if (entry->is_directory(gone)) {
                if (!entry->is_symlink(gone) && !is_passed_over(path)) folders.push_back(path);
            } else if (entry->is_regular_file(gone)) {
                files_.emplace(path.filename(), path);
                if (path.extension() == ".cu") sources_.push_back(path);
            }
        }
    }
    std::ranges::sort(sources_);
}

std::vector<std::filesystem::path> SourceTree::folders_holding(const std::filesystem::path& header) const {
    const std::string ending = "/" + header.lexically_normal().string();
    std::vector<std::filesystem::path> folders;
    for (auto [file, end] = files_.equal_range(header.filename()); file != end; ++file)
        if (const std::string& path = file->second.native(); path.ends_with(ending))
            folders.emplace_back(path.substr(0, path.size() - ending.size()));
    return folders;
}

BuildUnit SourceTree::guess_unit(const std::filesystem::path& source,
                                 const std::vector<std::string>& given) const {
    BuildUnit unit{.source = source, .is_guessed = true};
    Problem problem;
    add_compiler_options(given, {}, "the command line", problem);
    // A header that is found may include others.
    for (bool found_more = true; std::exchange(found_more, false);) {
        const FileSet files(source, problem.include_dirs, {.options = problem.options});
        for (const std::string& header : files.outside_headers()) {
            const std::vector<std::filesystem::path> folders = folders_holding(header);
            if (is_system_header(header) || folders.size() != 1 ||
                std::ranges::count(problem.include_dirs, folders.front()) > 0)
                continue;
            problem.include_dirs.push_back(folders.front());
            unit.options.push_back("-I" + folders.front().string());
            found_more = true;
        }
    }
    return unit;
}

}  // namespace warptune::program
