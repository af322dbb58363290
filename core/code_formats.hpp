// The containers that hold device code: fat binaries and ELF files.
#pragma once

#include <elf.h>

#include <cstring>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace warptune::fatbin {

// This and all below throw std::out_of_range for bytes that end too soon.
template <class Plain>
Plain read_at(std::string_view bytes, std::size_t offset_bytes) {
    if (bytes.substr(offset_bytes).size() < sizeof(Plain)) throw std::out_of_range("the code is cut short");
    Plain value;
    std::memcpy(&value, bytes.data() + offset_bytes, sizeof value);
    return value;
}

// The runtime hands the driver a struct that points to its fat binary.
const char* unwrapped_image(const void* image);
// The driver is given no size, so the image's own headers tell it.
std::string_view whole_image(const char* start);

bool is_fat_binary(std::string_view image);

struct CodePart {
    enum class Kind { ptx, cubin, unreadable };

    Kind kind = Kind::unreadable;
    std::string bytes;  // unpacked, unless it is unreadable
};

// A fat binary's PTX and cubins, for each architecture. Any other image is its own one part.
std::vector<CodePart> parts_of(std::string_view image);

struct ElfSection {
    Elf64_Shdr header;
    std::string_view name;
    std::string_view bytes;
};

std::vector<ElfSection> sections_of(std::string_view file);
// From a table of strings.
std::string_view text_at(std::string_view table, std::size_t offset_bytes);

}  // namespace warptune::fatbin
