#include "core/text_file.hpp"

#include <fmt/format.h>
#include <iconv.h>

#include <array>
#include <cerrno>
#include <cstring>
#include <fstream>
#include <optional>

#include "core/input_error.hpp"
#include "core/text.hpp"
#include "kernel_templates/embedded.hpp"

namespace warptune {
namespace {

std::optional<std::string_view> built_in_text(const std::filesystem::path& file) {
    const std::string name = file.lexically_normal().string();
    if (!name.starts_with(fmt::format("{}/", built_in_folder))) return std::nullopt;
    return find_embedded(template_files(), std::string_view(name).substr(built_in_folder.size() + 1));
}

std::string bytes_of_file(const std::filesystem::path& file, std::size_t limit_bytes) {
    if (const auto text = built_in_text(file)) return std::string(*text);
    std::ifstream stream(file, std::ios::binary);
    if (!stream) throw InputError(fmt::format("{}: cannot open: {}", file.string(), std::strerror(errno)));
    std::string bytes;
    for (std::array<char, 65536> piece{}; stream && bytes.size() <= limit_bytes;) {
        stream.read(piece.data(), piece.size());
        bytes.append(piece.data(), static_cast<std::size_t>(stream.gcount()));
    }
    if (stream.bad())
        throw InputError(fmt::format("{}: cannot read: {}", file.string(), std::strerror(errno)));
    if (bytes.size() > limit_bytes)
        throw InputError(
            fmt::format("{}: larger than the limit of {} MiB", file.string(), limit_bytes >> 20));
    return bytes;
}

struct Recoded {
    std::string text;
    std::size_t bytes_left = 0;  // from the first that is not of the encoding
};

Recoded recoded(std::string_view bytes, const char* from, const char* to = "UTF-8") {
    iconv_t converter = iconv_open(to, from);
    if (reinterpret_cast<std::intptr_t>(converter) == -1)
        throw std::runtime_error(fmt::format("this system's iconv cannot convert {} to {}", from, to));
    Recoded result{std::string(bytes.size() * 2, '\0'), bytes.size()};
    char* in = const_cast<char*>(bytes.data());
    char* out = result.text.data();
    std::size_t room_bytes = result.text.size();
    iconv(converter, &in, &result.bytes_left, &out, &room_bytes);
    iconv_close(converter);
    result.text.resize(result.text.size() - room_bytes);
    return result;
}

// From UTF-8 to UTF-8, glibc would pass on codes beyond Unicode's last.
std::size_t leading_utf8_bytes(std::string_view text) {
    return text.size() - recoded(text, "UTF-8", "UTF-16LE").bytes_left;
}

// With LF line ends, and what a byte order mark says applied.
std::string plain_text(std::string_view bytes, std::string_view name) {
    Recoded narrow;
    if (bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF")) {
        narrow = recoded(bytes, "UTF-16");
        if (narrow.bytes_left > 0)
            throw InputError(fmt::format("{}:{}: starts as UTF-16 text but is not", name,
                                         line_at(narrow.text, narrow.text.size())));
        bytes = narrow.text;
    }
    while (bytes.starts_with("\xEF\xBB\xBF")) bytes.remove_prefix(3);

    std::string text;
    text.reserve(bytes.size());
    char last = 0;
    for (const char c : bytes) {
        if (c != '\n' || last != '\r') text += c == '\r' ? '\n' : c;
        last = c;
    }
    if (const std::size_t zero = text.find('\0'); zero != std::string::npos)
        throw InputError(
            fmt::format("{}:{}: not a text file: there is a zero byte; if it is UTF-32, or UTF-16 without a "
                        "byte order mark, save it as UTF-8",
                        name, line_at(text, zero)));
    return text;
}

}  // namespace

std::string decode_text(std::string_view bytes, std::string_view name) {
    std::string text = plain_text(bytes, name);
    if (const std::size_t end = leading_utf8_bytes(text); end < text.size())
        throw InputError(fmt::format("{}:{}: the byte 0x{:02X} is not UTF-8; save the file as UTF-8", name,
                                     line_at(text, end), static_cast<unsigned char>(text[end])));
    return text;
}

std::string decode_source(std::string_view bytes, std::string_view name) {
    const std::string text = plain_text(bytes, name);
    return leading_utf8_bytes(text) == text.size() ? text : recoded(text, "ISO-8859-1").text;
}

bool text_file_exists(const std::filesystem::path& file) {
    std::error_code ignored;
    return built_in_text(file) || std::filesystem::is_regular_file(file, ignored);
}

std::string read_text_file(const std::filesystem::path& file, std::size_t limit_bytes) {
    return decode_text(bytes_of_file(file, limit_bytes), file.string());
}

std::string read_file_bytes(const std::filesystem::path& file) {
    return bytes_of_file(file, max_text_file_bytes);
}

std::string read_source_file(const std::filesystem::path& file) {
    return decode_source(bytes_of_file(file, max_text_file_bytes), file.string());
}

}  // namespace warptune
