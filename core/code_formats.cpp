#include "core/code_formats.hpp"

#include <algorithm>
#include <cstdint>

#include "core/shared_library.hpp"

namespace warptune::fatbin {
namespace {

constexpr std::string_view wrapper_magic = "\xb1\x43\x62\x46";
constexpr std::string_view fat_magic = "\x50\xed\x55\xba";

struct FatHeader {
    std::uint32_t magic;
    std::uint16_t version;
    std::uint16_t header_bytes;
    std::uint64_t parts_bytes;
};

struct PartHeader {
    enum Kind : std::uint16_t { ptx = 1, cubin = 2 };
    enum Flags : std::uint64_t { lz4 = 0x2000, zstd = 0x8000 };

    std::uint16_t kind;
    std::uint16_t version;
    std::uint32_t header_bytes;
    std::uint64_t padded_bytes;
    std::uint32_t packed_bytes;
    std::uint32_t options_offset;
    std::uint32_t code_version;
    std::uint32_t arch;
    std::uint64_t name_place;
    std::uint64_t flags;
    std::uint64_t unused;
    std::uint64_t unpacked_bytes;
};

// It may be shorter than the prefix.
bool begins_with(const char* text, std::string_view prefix) {
    return std::strncmp(text, prefix.data(), prefix.size()) == 0;
}

// Opened on demand, so that programs with unpacked code load neither library.
template <class Function>
Function* unpacker(const char* library, const char* name) {
    Function* function = nullptr;
    if (const auto opened = SharedLibrary::open(nullptr, {library})) opened->find(name, function);
    return function;
}

std::optional<std::string> unpacked(const PartHeader& header, std::string_view bytes) {
    if ((header.flags & (PartHeader::lz4 | PartHeader::zstd)) == 0)
        return header.packed_bytes == 0 ? std::optional(std::string(bytes)) : std::nullopt;
    bytes = bytes.substr(0, header.packed_bytes);
    // At best, zstd stores a block of 128 KiB in 4 bytes.
    constexpr std::size_t greatest_ratio = 32768;
    if (header.unpacked_bytes > std::min<std::size_t>(INT32_MAX, greatest_ratio * bytes.size()))
        return std::nullopt;
    std::string plain(header.unpacked_bytes, '\0');
    std::size_t made_bytes = 0;
    if (header.flags & PartHeader::zstd) {
        static const auto unpack = unpacker<std::size_t(void*, std::size_t, const void*, std::size_t)>(
            "libzstd.so.1", "ZSTD_decompress");
        if (unpack) made_bytes = unpack(plain.data(), plain.size(), bytes.data(), bytes.size());
    } else {
        static const auto unpack =
            unpacker<int(const char*, char*, int, int)>("liblz4.so.1", "LZ4_decompress_safe");
        if (unpack)
            made_bytes = static_cast<std::size_t>(unpack(
                bytes.data(), plain.data(), static_cast<int>(bytes.size()), static_cast<int>(plain.size())));
    }
    return made_bytes == plain.size() ? std::optional(std::move(plain)) : std::nullopt;
}

std::size_t elf_bytes(const char* start) {
    const auto header = read_at<Elf64_Ehdr>({start, sizeof(Elf64_Ehdr)}, 0);
    std::size_t end = std::max(header.e_shoff + header.e_shnum * sizeof(Elf64_Shdr),
                               header.e_phoff + header.e_phnum * sizeof(Elf64_Phdr));
    for (std::size_t k = 0; k < header.e_shnum; k++) {
        const auto section = read_at<Elf64_Shdr>({start, end}, header.e_shoff + k * sizeof(Elf64_Shdr));
        if (section.sh_type == SHT_PROGBITS) end = std::max(end, section.sh_offset + section.sh_size);
    }
    return end;
}

}  // namespace

const char* unwrapped_image(const void* image) {
    const auto* start = static_cast<const char*>(image);
    return begins_with(start, wrapper_magic) ? read_at<const char*>({start, 16}, 8) : start;
}

std::string_view whole_image(const char* start) {
    if (begins_with(start, ELFMAG)) return {start, elf_bytes(start)};
    if (!begins_with(start, fat_magic)) return start;
    const auto header = read_at<FatHeader>({start, sizeof(FatHeader)}, 0);
    return {start, header.header_bytes + header.parts_bytes};
}

bool is_fat_binary(std::string_view image) {
    return image.starts_with(fat_magic);
}

std::vector<CodePart> parts_of(std::string_view image) {
    if (!is_fat_binary(image))
        return {
            {image.starts_with(ELFMAG) ? CodePart::Kind::cubin : CodePart::Kind::ptx, std::string(image)}};
    std::vector<CodePart> parts;
    for (image = image.substr(read_at<FatHeader>(image, 0).header_bytes); !image.empty();) {
        const auto header = read_at<PartHeader>(image, 0);
        if (header.header_bytes < sizeof header) throw std::out_of_range("a fat binary's part has no header");
        image = image.substr(header.header_bytes);
        const std::string_view bytes = image.substr(0, header.padded_bytes);
        image = image.substr(header.padded_bytes);
        std::optional<std::string> plain = unpacked(header, bytes);
        if (plain && header.kind == PartHeader::cubin && plain->starts_with(ELFMAG))
            parts.push_back({CodePart::Kind::cubin, std::move(*plain)});
        else if (plain && header.kind == PartHeader::ptx && plain->find(".version") != std::string::npos)
            parts.push_back({CodePart::Kind::ptx, std::move(*plain)});
        else
            parts.push_back({CodePart::Kind::unreadable, std::string(bytes)});
    }
    return parts;
}

std::string_view text_at(std::string_view table, std::size_t offset_bytes) {
    table = table.substr(offset_bytes);
    return table.substr(0, table.find('\0'));
}

std::vector<ElfSection> sections_of(std::string_view file) {
    const auto header = read_at<Elf64_Ehdr>(file, 0);
    std::vector<ElfSection> sections(header.e_shnum);
    for (std::size_t k = 0; k < sections.size(); k++) {
        const Elf64_Shdr& section = sections[k].header =
            read_at<Elf64_Shdr>(file, header.e_shoff + k * sizeof(Elf64_Shdr));
        if (section.sh_type != SHT_NOBITS)
            sections[k].bytes = file.substr(section.sh_offset, section.sh_size);
    }
    for (ElfSection& section : sections)
        section.name = text_at(sections.at(header.e_shstrndx).bytes, section.header.sh_name);
    return sections;
}

}  // namespace warptune::fatbin
