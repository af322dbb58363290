#include "core/text_file.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <iconv.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>
#include <optional>

#include "core/input_error.hpp"
#include "core/text.hpp"
#include "kernel_templates/embedded.hpp"

namespace warptune {
namespace {

using namespace std::string_view_literals;

std::optional<std::string_view> built_in_text(const std::filesystem::path& file) {
    const std::string name = file.lexically_normal().string();
    if (!name.starts_with(fmt::format("{}/", built_in_folder))) return std::nullopt;
    return find_embedded(template_files(), std::string_view(name).substr(built_in_folder.size() + 1));
}

std::optional<std::string> recoded(std::string_view bytes, const char* from, const char* to = "UTF-8") {
    iconv_t converter = iconv_open(to, from);
    if (reinterpret_cast<std::intptr_t>(converter) == -1) return std::nullopt;
    std::string text(bytes.size() * 3, '\0');
    char* in = const_cast<char*>(bytes.data());
    char* out = text.data();
    std::size_t in_left = bytes.size();
    std::size_t out_left = text.size();
    const bool failed = iconv(converter, &in, &in_left, &out, &out_left) == static_cast<std::size_t>(-1);
    iconv_close(converter);
    if (failed) return std::nullopt;
    text.resize(text.size() - out_left);
    return text;
}

// Without a byte order mark, UTF-16 shows by the zero byte beside the first two ASCII characters.
const char* wide_encoding(std::string_view bytes) {
    if (bytes.starts_with("\xFF\xFE\0\0"sv)) return "UTF-32LE";
    if (bytes.starts_with("\0\0\xFE\xFF"sv)) return "UTF-32BE";
    if (bytes.starts_with("\xFF\xFE")) return "UTF-16LE";
    if (bytes.starts_with("\xFE\xFF")) return "UTF-16BE";
    if (bytes.size() < 4) return nullptr;
    if (bytes[0] && !bytes[1] && bytes[2] && !bytes[3]) return "UTF-16LE";
    if (!bytes[0] && bytes[1] && !bytes[2] && bytes[3]) return "UTF-16BE";
    return nullptr;
}

std::string with_lf_line_ends(std::string_view text) {
    std::string result;
    result.reserve(text.size());
    for (std::size_t i = 0; i < text.size(); i++) {
        if (text[i] != '\r') {
            result += text[i];
            continue;
        }
        // A run of CRs before an LF is what a file gets from being converted twice.
        const std::size_t next = std::min(text.find_first_not_of('\r', i), text.size());
        if (next == text.size() || text[next] != '\n') result.append(next - i, '\n');
        i = next - 1;
    }
    return result;
}

void refuse_zero_byte(std::string_view text, std::string_view name) {
    const std::size_t zero = text.find('\0');
    if (zero == std::string_view::npos) return;
    throw InputError(fmt::format("{}:{}: not a text file: there is a zero byte", name, line_at(text, zero)));
}

// Opened without blocking, or a named pipe that nothing writes to would be waited on for ever.
class InputFile {
public:
    explicit InputFile(const std::filesystem::path& file)
        : name_(file.string()), descriptor_(open(file.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC)) {
        if (descriptor_ < 0) refuse(fmt::format("cannot open: {}", std::strerror(errno)));
    }
    InputFile(const InputFile&) = delete;
    InputFile& operator=(const InputFile&) = delete;
    ~InputFile() { close(descriptor_); }

    std::string read_all(std::size_t limit_bytes) const {
        struct stat status {};
        fstat(descriptor_, &status);
        if (S_ISDIR(status.st_mode)) refuse("is a folder, not a file");
        if (S_ISBLK(status.st_mode) || (S_ISCHR(status.st_mode) && !isatty(descriptor_)))
            refuse("is a device, not a file");
        const bool silent = S_ISFIFO(status.st_mode) && !is_readable_within(writer_wait_ms);

        std::string bytes;
        std::array<char, 65536> piece{};
        while (std::max(bytes.size(), static_cast<std::size_t>(status.st_size)) <= limit_bytes) {
            const ssize_t count = read(descriptor_, piece.data(), piece.size());
            if (count == 0 && silent && bytes.empty()) refuse("is a pipe that nothing writes to");
            if (count == 0) return bytes;
            if (count > 0)
                bytes.append(piece.data(), static_cast<std::size_t>(count));
            else if (errno == EAGAIN || errno == EINTR)
                is_readable_within(-1);
            else
                refuse(fmt::format("cannot read: {}", std::strerror(errno)));
        }
        refuse(fmt::format("larger than the limit of {} MiB", limit_bytes >> 20));
    }

private:
    static constexpr int writer_wait_ms = 1000;

    bool is_readable_within(int time_ms) const {
        pollfd watched{.fd = descriptor_, .events = POLLIN};
        return poll(&watched, 1, time_ms) > 0;
    }

    [[noreturn]] void refuse(std::string_view why) const {
        throw InputError(fmt::format("{}: {}", name_, why));
    }

    std::string name_;
    int descriptor_;
};

}  // namespace

std::string decode_text(std::string_view bytes, std::string_view name) {
    std::optional<std::string> decoded;
    if (const char* encoding = wide_encoding(bytes)) {
        decoded = recoded(bytes, encoding);
        if (!decoded) throw InputError(fmt::format("{}: starts as {} text but is not", name, encoding));
        refuse_zero_byte(*decoded, name);
    } else {
        refuse_zero_byte(bytes, name);
        // From UTF-8 to UTF-8, glibc would pass on codes beyond Unicode's last.
        if (recoded(bytes, "UTF-8", "UTF-16LE")) decoded = bytes;
        for (const char* guess : {"CP1252", "ISO-8859-1"})
            if (!decoded) decoded = recoded(bytes, guess);
    }
    if (!decoded) throw InputError(fmt::format("{}: not a text file", name));
    std::string_view text = *decoded;
    while (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
    if (text.ends_with('\x1A')) text.remove_suffix(1);  // DOS's end-of-file mark
    return with_lf_line_ends(text);
}

bool text_file_exists(const std::filesystem::path& file) {
    std::error_code ignored;
    return built_in_text(file) || std::filesystem::is_regular_file(file, ignored);
}

std::string read_text_file(const std::filesystem::path& file, std::size_t limit_bytes) {
    if (const auto text = built_in_text(file)) return std::string(*text);
    return decode_text(InputFile(file).read_all(limit_bytes), file.string());
}

std::string with_plain_spaces(std::string_view text) {
    std::string result;
    char quote = 0;
    for (std::size_t i = 0; i < text.size(); i++) {
        if (!quote && text.substr(i, 2) == "\xC2\xA0") {
            result += ' ';
            i++;
            continue;
        }
        if (text[i] == '\n' || text[i] == quote)
            quote = 0;
        else if (!quote && (text[i] == '"' || text[i] == '\''))
            quote = text[i];
        result += text[i];
    }
    return result;
}

}  // namespace warptune
