#include "tuner/patch/users_file.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/input_error.hpp"
#include "core/text_file.hpp"
#include "tuner/patch/text_digest.hpp"

namespace warptune::patch {
namespace {

constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";

// What the tokenizer expects, with every byte in its place.
std::string with_plain_blanks(std::string text) {
    if (text.starts_with(byte_order_mark))
        text.replace(0, byte_order_mark.size(), byte_order_mark.size(), ' ');
    for (std::size_t at = 0; (at = text.find('\\', at)) != std::string::npos; at++) {
        const std::size_t next = text.find_first_not_of(" \t\r", at + 1);
        if (next != std::string::npos && text[next] == '\n') std::swap(text[at], text[next - 1]);
    }
    return text;
}

}  // namespace

UsersFile::UsersFile(const std::filesystem::path& file)
    : path_(std::filesystem::relative(file)), bytes_(read_file_bytes(file)) {
    if (bytes_.find('\0') != std::string::npos ||
        (bytes_.find('\r') != std::string::npos && bytes_.find('\n') == std::string::npos))
        throw InputError(fmt::format(
            "{} is UTF-16, or its lines end in CR alone; save it as UTF-8 with LF or CRLF", path_.string()));
    tokens_ = store_.tokenize(with_plain_blanks(bytes_), {&path_.native(), 1},
                              [&](Token&, std::size_t offset) { offsets_.push_back(offset); });
    const auto token_at = [&](const char* byte) {
        return std::ranges::lower_bound(offsets_, static_cast<std::size_t>(byte - bytes_.data())) -
               offsets_.begin();
    };
    PassageReader(bytes_.data(), bytes_.data() + bytes_.size(), " ")
        .digest([&](const char* begin, const char* end, bool) {
            declarations_.emplace_back(token_at(begin), token_at(end));
        });
}

std::string_view UsersFile::text(std::size_t first, std::size_t last) const {
    if (first >= last) return {};
    return std::string_view(bytes_).substr(begin_of(first), end_of(last - 1) - begin_of(first));
}

std::size_t UsersFile::line_start(std::size_t token) const {
    while (!tokens_[token]->starts_line) token--;
    return token;
}

std::size_t UsersFile::line_end(std::size_t token) const {
    for (token++; token < tokens_.size() && !tokens_[token]->starts_line;) token++;
    return token;
}

std::size_t UsersFile::line_begin_byte(std::size_t byte) const {
    const std::size_t first = bytes_.starts_with(byte_order_mark) ? byte_order_mark.size() : 0;
    return byte == 0 ? first : std::max(first, bytes_.rfind('\n', byte - 1) + 1);
}

std::string UsersFile::place(std::size_t token) const {
    return tokens_[token]->place.text();
}

std::pair<std::size_t, std::size_t> UsersFile::passage_of(std::size_t token) const {
    if (tokens_[line_start(token)]->id != "#"_id)
        for (const auto& declaration : declarations_)
            if (declaration.first <= token && token < declaration.second) return declaration;
    return {line_start(token), line_end(token)};
}

const UsersFile& UsersFiles::open(const std::filesystem::path& file) {
    return files_.try_emplace(std::filesystem::weakly_canonical(file), file).first->second;
}

std::string edited_text(const UsersFile& file, const std::set<TextEdit>& edits) {
    const std::string& bytes = file.bytes();
    const bool uses_crlf = 2 * std::ranges::count(bytes, '\r') > std::ranges::count(bytes, '\n');
    std::string text;
    std::size_t done = 0;
    for (const TextEdit& edit : edits) {
        if (edit.begin < done)
            throw std::logic_error(fmt::format("two edits of {} overlap", file.path().string()));
        text.append(bytes, done, edit.begin - done);
        for (const char c : edit.text) {
            if (c == '\n' && uses_crlf && !text.ends_with('\r')) text += '\r';
            text += c;
        }
        done = edit.end;
    }
    return text.append(bytes, done);
}

}  // namespace warptune::patch
