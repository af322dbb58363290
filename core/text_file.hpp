// Reads text, from disk or from the files built into the binary.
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

// UTF-8 with LF line ends and no byte order mark, from UTF-8, or from UTF-16 with that mark. Throws
// InputError for any other file, and for one that is missing or over `limit_bytes`.
std::string read_text_file(const std::filesystem::path& file, std::size_t limit_bytes = max_text_file_bytes);

// The same for C++, whose comments may be in any 8-bit encoding: what is not UTF-8 is read as Latin-1.
std::string read_source_file(const std::filesystem::path& file);

// As it is, with no conversion.
std::string read_file_bytes(const std::filesystem::path& file);

// The conversions alone. `name` is for messages.
std::string decode_text(std::string_view bytes, std::string_view name);
std::string decode_source(std::string_view bytes, std::string_view name);

}  // namespace warptune
