#include "tuner/patch/changes.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <span>
#include <unordered_map>

#include "core/atomic_file.hpp"
#include "core/input_error.hpp"

namespace warptune::patch {
namespace {

constexpr std::size_t context_lines = 3;

// Each with its line end, which the last may lack.
std::vector<std::string_view> lines_of(std::string_view text) {
    std::vector<std::string_view> lines;
    for (; !text.empty(); text.remove_prefix(lines.back().size()))
        lines.push_back(text.substr(0, std::min(text.find('\n'), text.size() - 1) + 1));
    return lines;
}

struct DiffLine {
    char sign;
    std::string_view text;
};

// After a difference, it takes up again at the nearest pair of equal lines.
std::vector<DiffLine> compare_lines(std::string_view before, std::string_view after) {
    const std::vector<std::string_view> old_lines = lines_of(before), new_lines = lines_of(after);
    std::unordered_map<std::string_view, std::vector<std::size_t>> places;
    for (std::size_t k = 0; k < new_lines.size(); k++) places[new_lines[k]].push_back(k);
    std::vector<DiffLine> diff;
    for (std::size_t from = 0, to = 0;; from++, to++) {
        std::size_t removed = old_lines.size() - from, added = new_lines.size() - to;
        for (std::size_t skip = 0; from + skip < old_lines.size() && skip < removed + added; skip++) {
            const std::vector<std::size_t>& equal = places[old_lines[from + skip]];
            const auto match = std::ranges::lower_bound(equal, to);
            if (match == equal.end() || skip + *match - to >= removed + added) continue;
            removed = skip;
            added = *match - to;
        }
        for (; removed > 0; removed--) diff.push_back({'-', old_lines[from++]});
        for (; added > 0; added--) diff.push_back({'+', new_lines[to++]});
        if (from == old_lines.size()) return diff;
        diff.push_back({' ', old_lines[from]});
    }
}

// The first line and the count, on the side that lacks the lines with that sign.
std::string hunk_range(std::span<const DiffLine> diff, std::size_t begin, std::size_t end, char absent) {
    const auto is_there = [&](const DiffLine& line) { return line.sign != absent; };
    const auto count = std::ranges::count_if(diff.subspan(begin, end - begin), is_there);
    return fmt::format("{},{}", std::ranges::count_if(diff.first(begin), is_there) + (count > 0), count);
}

std::string hunks_text(const std::vector<DiffLine>& diff) {
    std::string text;
    for (std::size_t at = 0; at < diff.size(); at++) {
        if (diff[at].sign == ' ') continue;
        const std::size_t begin = at - std::min(at, context_lines);
        for (std::size_t next = at; next < diff.size() && next <= at + 2 * context_lines + 1; next++)
            if (diff[next].sign != ' ') at = next;
        const std::size_t end = std::min(diff.size(), at + 1 + context_lines);
        text += fmt::format("@@ -{} +{} @@\n", hunk_range(diff, begin, end, '+'),
                            hunk_range(diff, begin, end, '-'));
        for (std::size_t k = begin; k < end; k++)
            text += fmt::format("{}{}{}", diff[k].sign, diff[k].text,
                                diff[k].text.ends_with('\n') ? "" : "\n\\ No newline at end of file\n");
    }
    return text;
}

// Both programs read a name in quotes as a C string.
std::string name_in_diff(const std::string& name) {
    std::string escaped;
    for (const char c : name) {
        const bool is_plain = static_cast<unsigned char>(c) >= ' ' && c != '"' && c != '\\';
        escaped += is_plain ? std::string(1, c) : fmt::format("\\{:03o}", static_cast<unsigned char>(c));
    }
    return escaped == name && name.find(' ') == std::string::npos ? name : '"' + escaped + '"';
}

// And its folder, if that leaves it empty.
void remove_file(const std::filesystem::path& file) {
    std::error_code ignored;
    std::filesystem::remove(file, ignored);
    if (std::filesystem::is_directory(std::filesystem::symlink_status(file.parent_path(), ignored)))
        std::filesystem::remove(file.parent_path(), ignored);
}

std::filesystem::path kept_beside(const std::filesystem::path& file, std::string_view kind) {
    return file.parent_path() / fmt::format(".{}.warptune-{}", file.filename().string(), kind);
}

void write_beside(const FileChange& change, std::string_view kind, const std::optional<std::string>& text) {
    if (!text) return;
    const std::filesystem::path file = kept_beside(change.path, kind);
    if (file.has_parent_path()) std::filesystem::create_directories(file.parent_path());
    write_file_atomically(file, *text);
    if (change.before) std::filesystem::permissions(file, std::filesystem::status(change.path).permissions());
}

void take_from_beside(const std::filesystem::path& file, std::string_view kind, bool exists) {
    if (exists)
        std::filesystem::rename(kept_beside(file, kind), file);
    else
        std::filesystem::remove(file);
}

}  // namespace

std::string unified_diff(const std::vector<FileChange>& changes) {
    std::string text;
    for (const auto& [path, before, after] : changes)
        text += fmt::format("--- {}\n+++ {}\n{}", before ? name_in_diff("a/" + path.string()) : "/dev/null",
                            after ? name_in_diff("b/" + path.string()) : "/dev/null",
                            hunks_text(compare_lines(before.value_or(""), after.value_or(""))));
    return text;
}

// Both texts of every file are written first, so that neither a change nor its undoing needs room on the
// disk.
void write_changes(const std::vector<FileChange>& changes) {
    const auto tidy = [&] {
        for (const FileChange& change : changes)
            for (const char* kind : {"old", "new"}) remove_file(kept_beside(change.path, kind));
    };
    std::size_t done = 0;
    const FileChange* current = nullptr;
    try {
        for (const FileChange& change : changes) {
            current = &change;
            write_beside(change, "old", change.before);
            write_beside(change, "new", change.after);
        }
        for (; done < changes.size(); done++) {
            current = &changes[done];
            take_from_beside(current->path, "new", current->after.has_value());
        }
    } catch (const std::exception& error) {
        while (done-- > 0) take_from_beside(changes[done].path, "old", changes[done].before.has_value());
        tidy();
        const std::string why =
            fmt::format("no file is changed, since {} cannot be: {}", current->path.string(), error.what());
        const auto* refused = dynamic_cast<const std::filesystem::filesystem_error*>(&error);
        if (refused ? refused->code() != std::errc::no_space_on_device
                    : dynamic_cast<const InputError*>(&error) != nullptr)
            throw InputError(why);
        throw std::runtime_error(why);
    }
    tidy();
}

}  // namespace warptune::patch
