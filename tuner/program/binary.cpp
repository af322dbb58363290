#include "tuner/program/binary.hpp"

#include <elf.h>

#include <algorithm>
#include <cstring>
#include <fstream>

namespace warptune::program {
namespace {

// Empty if the file is no 64-bit ELF file, or has no such section.
std::string elf_section(const std::filesystem::path& file, std::string_view name) {
    std::error_code missing;
    const std::uint64_t file_bytes = std::filesystem::file_size(file, missing);
    if (missing) return "";
    std::ifstream stream(file, std::ios::binary);
    const auto read = [&](std::uint64_t offset, std::uint64_t size_bytes) {
        if (offset > file_bytes || size_bytes > file_bytes - offset) return std::string();
        std::string bytes(size_bytes, '\0');
        stream.seekg(static_cast<std::streamoff>(offset));
        return stream.read(bytes.data(), std::ssize(bytes)) ? bytes : std::string();
    };
    const auto read_into = [&](auto& record, std::uint64_t offset) {
        const std::string bytes = read(offset, sizeof record);
        std::memcpy(&record, bytes.data(), bytes.size());
        return !bytes.empty();
    };
    Elf64_Ehdr header{};
    Elf64_Shdr section{};
    const auto read_section = [&](std::size_t index) {
        return read_into(section, header.e_shoff + index * sizeof section);
    };
    if (!read_into(header, 0) || std::memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 ||
        header.e_ident[EI_CLASS] != ELFCLASS64 || !read_section(header.e_shstrndx))
        return "";
    const std::string names = read(section.sh_offset, section.sh_size);
    for (std::size_t index = 0; index < header.e_shnum && read_section(index); index++)
        if (section.sh_name < names.size() && name == names.c_str() + section.sh_name)
            return read(section.sh_offset, section.sh_size);
    return "";
}

}  // namespace

std::string device_code_in(const std::filesystem::path& file) {
    return elf_section(file, ".nv_fatbin");
}

// "tmpxft_0000282e_00000000-6_filter.compute_90.cudafe1.cpp" stands for filter.cu.
CompiledFiles::CompiledFiles(const std::filesystem::path& binary) {
    const std::string names = elf_section(binary, ".strtab");
    for (std::size_t end = 0; (end = names.find(".cudafe1.cpp", end)) != std::string::npos; end++) {
        const std::size_t begin = names.rfind('\0', end) + 1;
        std::string stem = names.substr(begin, end - begin);
        if (stem.starts_with("tmpxft_")) stem.erase(0, stem.find('_', stem.find('-')) + 1);
        stems_.push_back(stem.substr(0, stem.rfind(".compute_")));
    }
}

bool CompiledFiles::rules_out(const std::filesystem::path& source) const {
    return !stems_.empty() && std::ranges::count(stems_, source.stem().string()) == 0;
}

}  // namespace warptune::program
