// Writes a file whole or not at all.
#pragma once

#include <filesystem>
#include <string_view>

namespace warptune {

// Follows symbolic links, keeps an existing file's permissions, and writes straight into a pipe or a
// device such as /dev/stdout. Errors name the file; a place that cannot be written to is an InputError.
void write_file_atomically(const std::filesystem::path& file, std::string_view text);

}  // namespace warptune
