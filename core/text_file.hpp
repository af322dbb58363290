// Reads text as people save it, from disk or from the files built into the binary.
#pragma once

#include <cstddef>
#include <filesystem>
#include <string>
#include <string_view>

namespace warptune {

// The folder that stands for kernel_templates/ inside the binary: "<warptune>/gather/gather.cu".
inline constexpr std::string_view built_in_folder = "<warptune>";

inline constexpr std::size_t max_text_file_bytes = std::size_t{16} << 20;

bool text_file_exists(const std::filesystem::path& file);

// UTF-8 with LF line ends and no byte order mark, from UTF-8, UTF-16, UTF-32 or Windows-1252 with any
// line ends. Throws InputError for a file that is missing, binary or over `limit_bytes`, for a device,
// and for a pipe that has no writer within a second.
std::string read_text_file(const std::filesystem::path& file, std::size_t limit_bytes = max_text_file_bytes);

// The conversion alone. `name` is for messages.
std::string decode_text(std::string_view bytes, std::string_view name);

// Editors and web pages put no-break spaces where a space was typed. Those inside quotes stay, since they
// may be part of a path.
std::string with_plain_spaces(std::string_view text);

}  // namespace warptune
