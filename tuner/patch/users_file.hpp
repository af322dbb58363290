// The user's files byte for byte, with the edits that a patch makes to them.
#pragma once

#include <filesystem>
#include <map>
#include <set>
#include <string>
#include <tuple>
#include <vector>

#include "tuner/source/token.hpp"

namespace warptune::patch {

// Replaces the bytes from `begin` up to `end`. Its lines end in LF, whatever the file's do.
struct TextEdit {
    std::size_t begin = 0;
    std::size_t end = 0;
    std::string text;

    bool operator<(const TextEdit& other) const {
        return std::tie(begin, end, text) < std::tie(other.begin, other.end, other.text);
    }
};

// A file as it is on disk.
class UsersFile {
public:
    // Throws InputError for one that cannot be read, or that `patch` could not split into lines.
    explicit UsersFile(const std::filesystem::path& file);

    // As a diff names it: from the current folder.
    const std::filesystem::path& path() const { return path_; }
    bool is_in_reach() const { return *path_.begin() != ".."; }
    const std::string& bytes() const { return bytes_; }

    // Of all its branches, with directives as tokens too.
    TokenSpan tokens() const { return tokens_; }
    std::size_t begin_of(std::size_t token) const { return offsets_[token]; }
    std::size_t end_of(std::size_t token) const { return offsets_[token] + tokens_[token]->size; }
    // From the first token up to the last, which is left out.
    std::string_view text(std::size_t first, std::size_t last) const;
    // The first token of the line that holds it, taking continued lines as one.
    std::size_t line_start(std::size_t token) const;
    // Just past that line's last token.
    std::size_t line_end(std::size_t token) const;
    // Past a byte order mark.
    std::size_t line_begin_byte(std::size_t byte) const;
    // "src/stereo.cu:12"
    std::string place(std::size_t token) const;

    // The tokens of the declaration that holds it, at the level of a namespace, or else of its directive.
    std::pair<std::size_t, std::size_t> passage_of(std::size_t token) const;

private:
    std::filesystem::path path_;
    std::string bytes_;
    TokenStore store_;
    Tokens tokens_;
    std::vector<std::size_t> offsets_;
    std::vector<std::pair<std::size_t, std::size_t>> declarations_;
};

// Reads each file once, whatever it is called.
class UsersFiles {
public:
    const UsersFile& open(const std::filesystem::path& file);

private:
    std::map<std::filesystem::path, UsersFile> files_;
};

// Two kernels can ask for the same edit, which is then made once.
using Edits = std::map<const UsersFile*, std::set<TextEdit>>;

std::string edited_text(const UsersFile& file, const std::set<TextEdit>& edits);

}  // namespace warptune::patch
