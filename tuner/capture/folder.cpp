#include "tuner/capture/folder.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <fstream>
#include <set>
#include <thread>

#include "core/atomic_file.hpp"
#include "core/hash.hpp"
#include "core/input_error.hpp"
#include "core/text_file.hpp"
#include "tuner/capture/toml_text.hpp"

namespace warptune::capture {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t copy_piece_bytes = 16 << 20;

std::string first_line(std::string_view rest) {
    return fmt::format(
        "# A launch captured by warptune. A new capture replaces it unless it is edited: {:.8}\n",
        hash_text(rest));
}

// The problem file's text, if it is as it was written.
std::string unedited_text(const fs::path& file) {
    if (file.extension() != ".toml" || !fs::is_regular_file(file)) return "";
    const std::string text = read_text_file(file);
    const std::string rest = text.substr(text.find('\n') + 1);
    return text == first_line(rest) + rest ? rest : "";
}

bool names_file(const std::string& problem, const std::string& file) {
    return problem.find(toml_string(file)) != std::string::npos;
}

// Unlike the time of its contents, this shows a file that was moved into place too.
std::pair<std::int64_t, std::int64_t> changed_at(const fs::path& file) {
    struct stat status {};
    lstat(file.c_str(), &status);
    return {status.st_ctim.tv_sec, status.st_ctim.tv_nsec};
}

// The destination may be a mount point, and then lies on another file system than the draft beside it.
// Returns whether it had to be copied.
bool move_across(const fs::path& from, const fs::path& to) {
    std::error_code error;
    fs::rename(from, to, error);
    if (error) fs::copy(from, to, fs::copy_options::recursive);
    return static_cast<bool>(error);
}

fs::path resolved_folder(const fs::path& folder) {
    const fs::path resolved = fs::weakly_canonical(fs::absolute(folder / "."));
    return resolved.has_filename() ? resolved : resolved.parent_path();
}

}  // namespace

// A draft that nobody holds was left by a power cut, say, and is used again. That of a capture which has just
// been killed is held while it is removed.
int CaptureFolder::lock_draft() const {
    require_replaceable();
    for (int attempt = 0; attempt < 60; attempt++) {
        std::error_code error;
        fs::create_directories(draft_, error);
        if (error)
            throw InputError(
                fmt::format("cannot make {}: {}; -o names another place", given_.string(), error.message()));
        const int lock = open(draft_.c_str(), O_RDONLY | O_CLOEXEC);
        if ((flock(lock, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK) && fs::exists(draft_)) return lock;
        close(lock);
        std::this_thread::sleep_for(std::chrono::milliseconds(50));
    }
    throw InputError(
        fmt::format("another warptune is capturing into {}; -o names another place", given_.string()));
}

CaptureFolder::CaptureFolder(const fs::path& destination)
    : given_(destination),
      destination_(resolved_folder(destination)),
      draft_(destination_.string() + ".warptune-draft"),
      lock_(lock_draft()),
      remover_(IfKilled::remove_folder(draft_, lock_)) {
    for (const auto& entry : fs::directory_iterator(draft_)) fs::remove_all(entry.path());
    fs::create_directory(inbox());
    fs::create_directory(draft_ / "data");
}

CaptureFolder::~CaptureFolder() {
    std::error_code ignored;
    fs::remove_all(draft_, ignored);
    close(lock_);
}

void CaptureFolder::require_replaceable() const {
    if (!fs::exists(destination_)) return;
    if (!fs::is_directory(destination_)) throw InputError(fmt::format("{} is not a folder", given_.string()));
    std::set<fs::path> problems;
    std::string text;
    std::pair<std::int64_t, std::int64_t> finished_at;
    for (const auto& entry : fs::directory_iterator(destination_)) {
        const std::string own = unedited_text(entry.path());
        if (own.empty()) continue;
        problems.insert(entry.path());
        text += own;
        finished_at = std::max(finished_at, changed_at(entry.path()));
    }
    for (const auto& entry : fs::recursive_directory_iterator(destination_)) {
        const std::string name = entry.path().lexically_relative(destination_).string();
        // The problem files are changed last, so data that has changed since then is the user's.
        const bool is_data =
            name.starts_with("data/") && names_file(text, name) && changed_at(entry.path()) <= finished_at;
        const bool is_data_folder = name == "data" && fs::is_directory(entry.symlink_status());
        if (!problems.contains(entry.path()) && !is_data_folder && !is_data)
            throw InputError(
                fmt::format("{} holds {}, which was edited or is no part of a capture; move it, or name "
                            "another folder with -o",
                            given_.string(), name));
    }
}

// The rest is for the buffers that are cut out of allocations, the database, and the program's own files.
std::uint64_t CaptureFolder::room_bytes() const {
    return fs::space(draft_).available / 10 * 9;
}

std::string CaptureFolder::spelling_of(const fs::path& path) const {
    return (path.is_absolute() ? path : fs::relative(path, destination_)).string();
}

void CaptureFolder::copy_parts(const DataFile& file) const {
    std::ofstream out(draft_ / file.path, std::ios::binary);
    std::vector<char> piece;
    for (const auto& [from, first_byte, size_bytes, at_byte] : file.parts) {
        std::ifstream in(inbox() / from, std::ios::binary);
        in.seekg(static_cast<std::streamoff>(first_byte));
        out.seekp(static_cast<std::streamoff>(at_byte));
        for (std::uint64_t done = 0; in && out && done < size_bytes; done += piece.size()) {
            piece.resize(std::min<std::uint64_t>(copy_piece_bytes, size_bytes - done));
            in.read(piece.data(), std::ssize(piece));
            out.write(piece.data(), std::ssize(piece));
        }
        if (in && out.flush()) continue;
        const std::string cause = std::strerror(errno);
        fs::remove(draft_ / file.path);
        throw std::runtime_error(fmt::format("cannot write {}: {}", (given_ / file.path).string(), cause));
    }
}

void CaptureFolder::take_data(const DataFile& file) {
    const std::lock_guard lock(mutex_);
    if (taken_[file.path] == file.parts) return;
    taken_.erase(file.path);
    fs::remove(draft_ / file.path);
    // A second link would let an edit of one buffer's file change another's.
    const fs::path whole = inbox() / file.parts.front().from;
    const bool links = file.parts.size() == 1 && file.parts.front().size_bytes == fs::file_size(whole) &&
                       fs::hard_link_count(whole) == 1;
    std::error_code no_links;
    if (links) fs::create_hard_link(whole, draft_ / file.path, no_links);
    if (!links || no_links) copy_parts(file);
    taken_[file.path] = file.parts;
}

fs::path CaptureFolder::write_source(const std::string& file, const std::string& text) const {
    write_file_atomically(draft_ / file, text);
    return draft_ / file;
}

fs::path CaptureFolder::write_problem(const std::string& file, const std::string& text) {
    write_file_atomically(draft_ / file, first_line(text) + text);
    const std::lock_guard lock(mutex_);
    problems_[file] = text;
    return draft_ / file;
}

void CaptureFolder::drop_problem(const std::string& file) {
    const std::lock_guard lock(mutex_);
    problems_.erase(file);
}

std::uint64_t CaptureFolder::finish() {
    if (problems_.empty()) return 0;
    fs::remove_all(inbox());
    std::string text;
    for (const auto& [file, own] : problems_) text += own;
    std::uint64_t data_bytes = 0;
    for (const auto& entry : fs::directory_iterator(draft_ / "data"))
        if (names_file(text, "data/" + entry.path().filename().string()))
            data_bytes += entry.file_size();
        else
            fs::remove(entry.path());
    require_replaceable();
    // Entry by entry, since the destination may be the current folder. Data that no problem file names would
    // count as the user's after a kill, so it goes first and comes last.
    fs::create_directory(destination_);
    fs::remove_all(destination_ / "data");
    for (const auto& entry : fs::directory_iterator(destination_)) fs::remove_all(entry.path());
    for (const auto& [file, own] : problems_) move_across(draft_ / file, destination_ / file);
    if (move_across(draft_ / "data", destination_ / "data"))
        fs::last_write_time(destination_ / problems_.begin()->first, fs::file_time_type::clock::now());
    return data_bytes;
}

}  // namespace warptune::capture
