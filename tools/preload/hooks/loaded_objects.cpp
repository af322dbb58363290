#include "tools/preload/hooks/loaded_objects.hpp"

#include <link.h>

#include <fstream>
#include <span>

#include "core/code_formats.hpp"

namespace warptune::hooks {
namespace {

struct LoadedObject {
    std::string file;
    std::uintptr_t base = 0;
};

// Stops at the first for which `visit` is true.
template <class Visit>
void for_each_object(Visit visit) {
    dl_iterate_phdr([](dl_phdr_info* object, std::size_t,
                       void* data) -> int { return (*static_cast<Visit*>(data))(*object); },
                    &visit);
}

std::string file_of(const dl_phdr_info& object) {
    std::error_code ignored;
    static const auto* const executable =
        new std::string(std::filesystem::read_symlink("/proc/self/exe", ignored));
    return *object.dlpi_name ? std::filesystem::absolute(object.dlpi_name, ignored).string() : *executable;
}

// Section headers are not loaded, so they come from the file, and the sections themselves from memory.
std::map<std::string, std::string_view> loaded_sections(const LoadedObject& object) {
    std::ifstream file(object.file, std::ios::binary);
    const auto read = [&](std::size_t offset_bytes, std::size_t size_bytes) {
        std::string bytes(size_bytes, '\0');
        file.seekg(static_cast<std::streamoff>(offset_bytes));
        return file.read(bytes.data(), static_cast<std::streamsize>(size_bytes)) ? bytes : std::string();
    };
    std::map<std::string, std::string_view> sections;
    const std::string start = read(0, sizeof(Elf64_Ehdr));
    if (!start.starts_with(ELFMAG)) return sections;
    const auto header = fatbin::read_at<Elf64_Ehdr>(start, 0);
    const std::string table = read(header.e_shoff, header.e_shnum * sizeof(Elf64_Shdr));
    if (table.empty()) return sections;
    const auto name_table = fatbin::read_at<Elf64_Shdr>(table, header.e_shstrndx * sizeof(Elf64_Shdr));
    const std::string names = read(name_table.sh_offset, name_table.sh_size);
    for (std::size_t at = 0; at < table.size(); at += sizeof(Elf64_Shdr)) {
        const auto section = fatbin::read_at<Elf64_Shdr>(table, at);
        const std::string name(fatbin::text_at(names, section.sh_name));
        // NOLINTNEXTLINE(performance-no-int-to-ptr)
        const auto* bytes = reinterpret_cast<const char*>(object.base + section.sh_addr);
        if ((name == ".rodata" || name == ".nv_fatbin" || name == "__nv_relfatbin") && section.sh_size > 0 &&
            !object_with_constant(bytes).empty() &&
            !object_with_constant(bytes + section.sh_size - 1).empty())
            sections[name] = {bytes, section.sh_size};
    }
    return sections;
}

// Takes the first image off a section of them. Empty if none is left.
std::string_view next_image(std::string_view& rest) {
    if (!fatbin::is_fat_binary(rest)) return {};
    const std::string_view image = fatbin::whole_image(rest.data());
    rest = rest.substr(image.size());
    rest.remove_prefix(std::min(rest.size(), rest.find_first_not_of('\0')));
    return image;
}

}  // namespace

std::string object_with_constant(const void* address) {
    std::string file;
    for_each_object([&](const dl_phdr_info& object) {
        for (const auto& segment : std::span(object.dlpi_phdr, object.dlpi_phnum))
            if (segment.p_type == PT_LOAD && (segment.p_flags & PF_W) == 0 &&
                reinterpret_cast<std::uintptr_t>(address) - object.dlpi_addr - segment.p_vaddr <
                    segment.p_memsz)
                file = file_of(object);
        return !file.empty();
    });
    return file;
}

// They are copied while the loader lists their object, since no thread can unload it meanwhile.
std::vector<std::string> program_images(std::size_t most_each_bytes, std::size_t enough_bytes) {
    std::vector<std::string> images;
    std::size_t total_bytes = 0;
    for_each_object([&](const dl_phdr_info& object) {
        std::string_view rest = loaded_sections({file_of(object), object.dlpi_addr})[".nv_fatbin"];
        for (std::string_view image; total_bytes < enough_bytes && !(image = next_image(rest)).empty();)
            if (image.size() <= most_each_bytes) total_bytes += images.emplace_back(image).size();
        return total_bytes >= enough_bytes;
    });
    return images;
}

std::vector<std::shared_ptr<CodeImage>> images_that_define(const std::string& symbol) {
    std::vector<LoadedObject> objects;
    for_each_object([&](const dl_phdr_info& object) {
        objects.push_back({file_of(object), object.dlpi_addr});
        return false;
    });
    const std::string lasting = lasting_symbol(symbol);
    std::vector<std::shared_ptr<CodeImage>> found;
    for (const LoadedObject& object : objects) {
        auto sections = loaded_sections(object);
        std::string_view rest = sections[".nv_fatbin"];
        // An object names its kernels to the runtime, and looking for that spares unpacking the others' code.
        if (rest.empty() || sections[".rodata"].find(symbol + '\0') == std::string_view::npos) continue;
        // An image that cannot be read may be the kernel's, unless the driver links that from other code.
        const bool is_all_linked = !sections.contains("__nv_relfatbin");
        for (std::string_view bytes; !(bytes = next_image(rest)).empty();) {
            const auto image = std::make_shared<CodeImage>(static_cast<const void*>(bytes.data()));
            if (const fatbin::CodeDigest* digest = image->digest();
                digest && (digest->kernels.contains(lasting) || (is_all_linked && digest->kernels.empty())))
                found.push_back(image);
        }
    }
    return found;
}

}  // namespace warptune::hooks
