#include "tuner/capture/folder.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <fstream>
#include <vector>

#include "db/hash.hpp"
#include "search/input_error.hpp"
#include "tuner/output/atomic_file.hpp"
#include "tuner/problem/text_file.hpp"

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

}  // namespace

CaptureFolder::CaptureFolder(const fs::path& destination, const std::string& name)
    : given_(destination),
      destination_(fs::weakly_canonical(fs::absolute(destination / "."))),
      problem_file_(name + ".toml") {
    if (!destination_.has_filename()) destination_ = destination_.parent_path();
    require_replaceable();
    draft_ = fmt::format("{}.partial-{}", destination_.string(), getpid());
    std::error_code error;
    fs::create_directories(draft_, error);
    if (error)
        throw InputError(
            fmt::format("cannot make {}: {}; -o names another place", given_.string(), error.message()));
}

CaptureFolder::~CaptureFolder() {
    std::error_code ignored;
    fs::remove_all(draft_, ignored);
}

void CaptureFolder::require_replaceable() const {
    if (!fs::exists(destination_)) return;
    if (!fs::is_directory(destination_)) throw InputError(fmt::format("{} is not a folder", given_.string()));
    std::string text;
    for (const auto& entry : fs::directory_iterator(destination_)) text += unedited_text(entry.path());
    for (const auto& entry : fs::recursive_directory_iterator(destination_)) {
        const std::string name = entry.path().lexically_relative(destination_).string();
        const bool is_ours = name == "data" || !unedited_text(entry.path()).empty() ||
                             (name.starts_with("data/") && text.find('"' + name + '"') != std::string::npos);
        if (!is_ours)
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
        fs::rename(draft_ / name, destination_ / name);
    return given_ / problem_file_;
}

}  // namespace warptune::capture
