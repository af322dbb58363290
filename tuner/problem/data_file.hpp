// Checks a .npy or raw file against the buffer that it is to fill, and reads it.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/call.hpp"

namespace warptune {

struct DataFile {
    std::uint64_t offset_bytes = 0;  // of the first element
    std::int64_t length = 0;         // in elements
    std::vector<std::int64_t> shape;
};

// Throws InputError if the file cannot be read as elements of that type.
DataFile inspect_data_file(const std::filesystem::path& file, const Type& element);

// Fills `bytes`, or throws InputError.
void read_data(const std::filesystem::path& file, std::uint64_t offset_bytes, std::span<char> bytes);

// Of the whole file, read in pieces.
std::string hash_file(const std::filesystem::path& file);

}  // namespace warptune
