#include "tools/preload/record/files.hpp"

#include <fstream>

namespace warptune::record {

capture::Request request_in(const std::filesystem::path& folder) {
    std::ifstream file(folder / capture::request_file);
    return capture::read_request({std::istreambuf_iterator<char>(file), {}});
}

// On a full disk an earlier state must not pass for the last, so it is marked, by a change of name, which
// needs no room.
void save(const capture::Report& report, const std::filesystem::path& draft) {
    const std::string saved = draft.string() + capture::report_suffix;
    const std::string unsaved = draft.string() + capture::unsaved_suffix;
    std::ofstream file(draft);
    file << to_text(report);
    file.close();
    std::error_code error;
    std::filesystem::rename(draft, file ? saved : unsaved, error);
    if (file && !error)
        std::filesystem::remove(unsaved, error);
    else
        std::filesystem::rename(saved, unsaved, error);
}

}  // namespace warptune::record
