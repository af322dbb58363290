#include "tuner/capture/folder.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <fstream>
#include <vector>

#include "core/atomic_file.hpp"
#include "core/hash.hpp"
#include "core/input_error.hpp"
#include "core/text_file.hpp"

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

// Unlike the time of its contents, this shows a file that was moved into place too.
std::pair<std::int64_t, std::int64_t> changed_at(const fs::path& file) {
    struct stat status {};
    lstat(file.c_str(), &status);
    return {status.st_ctim.tv_sec, status.st_ctim.tv_nsec};
}

// The destination may be a mount point, and then lies on another file system than the draft beside it.
void move_across(const fs::path& from, const fs::path& to) {
    std::error_code error;
    fs::rename(from, to, error);
    if (error) fs::copy(from, to, fs::copy_options::recursive);
}

}  // namespace

CaptureFolder::CaptureFolder(const fs::path& destination, const std::string& name)
    : given_(destination),
      destination_(fs::weakly_canonical(fs::absolute(destination / "."))),
      problem_file_(name + ".toml") {
    if (!destination_.has_filename()) destination_ = destination_.parent_path();
    require_replaceable();
    draft_ = destination_.string() + ".warptune-draft";
    std::error_code error;
    fs::create_directories(draft_, error);
    if (error)
        throw InputError(
            fmt::format("cannot make {}: {}; -o names another place", given_.string(), error.message()));
    // A draft that nobody holds was left by a capture that was killed, and is used again.
    lock_ = open(draft_.c_str(), O_RDONLY | O_CLOEXEC);
    if (flock(lock_, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
        close(lock_);
        throw InputError(
            fmt::format("another warptune is capturing into {}; -o names another place", given_.string()));
    }
}

CaptureFolder::~CaptureFolder() {
    std::error_code ignored;
    fs::remove_all(draft_, ignored);
    close(lock_);
}

void CaptureFolder::require_replaceable() const {
    if (!fs::exists(destination_)) return;
    if (!fs::is_directory(destination_)) throw InputError(fmt::format("{} is not a folder", given_.string()));
    fs::path problem;
    for (const auto& entry : fs::directory_iterator(destination_))
        if (!unedited_text(entry.path()).empty()) problem = entry.path();
    const std::string text = unedited_text(problem);
    for (const auto& entry : fs::recursive_directory_iterator(destination_)) {
        const std::string name = entry.path().lexically_relative(destination_).string();
        // The problem file is put in place last, so data that has changed since then is the user's.
        const bool is_data = name.starts_with("data/") && text.find('"' + name + '"') != std::string::npos &&
                             changed_at(entry.path()) <= changed_at(problem);
        const bool is_data_folder = name == "data" && fs::is_directory(entry.symlink_status());
        if (entry.path() != problem && !is_data_folder && !is_data)
            throw InputError(
                fmt::format("{} holds {}, which was edited or is no part of a capture; move it, or name "
                            "another folder with -o",
                            given_.string(), name));
    }
}

fs::path CaptureFolder::fresh_inbox() const {
    fs::remove_all(inbox());
    fs::create_directory(inbox());
    return inbox();
}

std::string CaptureFolder::spelling_of(const fs::path& path) const {
    return (path.is_absolute() ? path : fs::relative(path, destination_)).string();
}

void CaptureFolder::clear_data() const {
    fs::remove_all(draft_ / "data");
    fs::create_directory(draft_ / "data");
}

void CaptureFolder::take_data(const std::string& from, std::uint64_t first_byte, std::uint64_t size_bytes,
                              const std::string& to) const {
    if (size_bytes == fs::file_size(inbox() / from)) {
        std::error_code no_links;
        fs::create_hard_link(inbox() / from, draft_ / to, no_links);
        if (!no_links) return;
    }
    std::ifstream in(inbox() / from, std::ios::binary);
    std::ofstream out(draft_ / to, std::ios::binary);
    in.seekg(static_cast<std::streamoff>(first_byte));
    std::vector<char> piece;
    for (std::uint64_t done = 0; in && out && done < size_bytes; done += piece.size()) {
        piece.resize(std::min<std::uint64_t>(copy_piece_bytes, size_bytes - done));
        in.read(piece.data(), std::ssize(piece));
        out.write(piece.data(), std::ssize(piece));
    }
    if (!in || !out.flush())
        throw std::runtime_error(
            fmt::format("cannot write {}: {}", (given_ / to).string(), std::strerror(errno)));
}

fs::path CaptureFolder::write_data(const std::string& to, const std::string& text) const {
    fs::create_directory(draft_ / "data");
    write_file_atomically(draft_ / to, text);
    return draft_ / to;
}

fs::path CaptureFolder::write_problem(const std::string& text) const {
    write_file_atomically(draft_ / problem_file_, first_line(text) + text);
    return draft_ / problem_file_;
}

fs::path CaptureFolder::finish() const {
    fs::remove_all(inbox());
    require_replaceable();
    // Entry by entry, since the destination may be the current folder.
    fs::create_directory(destination_);
    for (const auto& entry : fs::directory_iterator(destination_)) fs::remove_all(entry.path());
    for (const std::string& name : {std::string("data"), problem_file_})
        move_across(draft_ / name, destination_ / name);
    return given_ / problem_file_;
}

}  // namespace warptune::capture
