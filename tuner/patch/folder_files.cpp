#include "tuner/patch/folder_files.hpp"

#include <algorithm>

#include "core/input_error.hpp"
#include "core/text.hpp"
#include "core/text_file.hpp"
#include "tuner/source/patch_mark.hpp"

namespace warptune::patch {
namespace {

std::vector<std::filesystem::path> code_below_here() {
    namespace fs = std::filesystem;
    const std::set<fs::path> extensions{".cu", ".cuh", ".h",   ".hh",  ".hpp", ".hxx",
                                        ".cc", ".cpp", ".cxx", ".inc", ".inl", ".tpp"};
    std::vector<fs::path> paths;
    std::error_code error, gone;
    for (fs::recursive_directory_iterator entry(".", fs::directory_options::skip_permission_denied, error),
         end;
         !error && entry != end; entry.increment(error)) {
        const std::string name = entry->path().filename();
        if (name.starts_with('.') || name.ends_with(".capture") || name == "CMakeFiles")
            entry.disable_recursion_pending();
        else if (extensions.contains(entry->path().extension()) && entry->is_regular_file(gone))
            paths.push_back(entry->path());
    }
    std::ranges::sort(paths);
    return paths;
}

bool has_whole_word(std::string_view text, std::string_view word) {
    for (std::size_t at = text.find(word); at != text.npos; at = text.find(word, at + 1))
        if (const std::size_t end = at + word.size();
            (at == 0 || !in_identifier(text[at - 1])) && (end == text.size() || !in_identifier(text[end])))
            return true;
    return false;
}

}  // namespace

const std::vector<const UsersFile*>& FolderFiles::naming(std::string_view word) {
    const auto [found, is_new] = by_word_.try_emplace(std::string(word));
    if (!is_new) return found->second;
    if (!paths_) paths_ = code_below_here();
    for (const std::filesystem::path& path : *paths_) try {
            const std::string text = read_file_bytes(path);
            if (has_whole_word(text, word) && !text.starts_with(patch_mark))
                found->second.push_back(&files_.open(path));
        } catch (const InputError&) {
            continue;  // a file that cannot be read is no part of a program that was built
        }
    return found->second;
}

}  // namespace warptune::patch
