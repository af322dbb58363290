#include "core/code_digest.hpp"

#include <fmt/format.h>

#include <utility>

#include "core/code_formats.hpp"
#include "core/hash.hpp"
#include "core/text.hpp"

namespace warptune::fatbin {
namespace {

// What one part holds, by the kernel that it belongs to, or "" for none.
using OwnedText = std::map<std::string, std::string>;

// Variables and their addresses are named, since a symbol's number depends on what else is in the file.
void read_cubin(std::string_view cubin, OwnedText& owned, std::set<std::string>& variables) {
    constexpr unsigned is_entry = 0x10;
    const std::vector<ElfSection> sections = sections_of(cubin);
    std::vector<std::pair<Elf64_Sym, std::string_view>> symbols;
    std::set<std::string_view> kernels;
    for (const ElfSection& table : sections)
        for (std::size_t at = 0; table.header.sh_type == SHT_SYMTAB && at < table.bytes.size();
             at += sizeof(Elf64_Sym)) {
            const auto symbol = read_at<Elf64_Sym>(table.bytes, at);
            symbols.emplace_back(symbol, text_at(sections.at(table.header.sh_link).bytes, symbol.st_name));
            if (ELF64_ST_TYPE(symbol.st_info) == STT_FUNC && (symbol.st_other & is_entry))
                kernels.insert(symbols.back().second);
        }
    if (kernels.empty()) throw std::out_of_range("the cubin marks no kernel");
    const auto text_of = [&](const ElfSection& section) -> std::string& {
        const std::string_view last = section.name.substr(section.name.rfind('.') + 1);
        return owned[kernels.contains(last) ? lasting_symbol(last) : ""];
    };
    const auto is_loaded = [](const ElfSection& section) {
        return (section.header.sh_flags & (SHF_ALLOC | SHF_EXECINSTR)) != 0 &&
               section.header.sh_type != SHT_NOTE;
    };
    for (const ElfSection& section : sections) {
        const Elf64_Shdr& header = section.header;
        if (is_loaded(section)) {
            // Uninitialised memory has a size, and whatever bytes follow it in the file.
            const bool has_bytes = section.name != ".nv.global" && !section.name.starts_with(".nv.shared") &&
                                   !section.name.starts_with(".nv.local");
            text_of(section) += fmt::format("{} {} {}\n", lasting_symbol(section.name), header.sh_size,
                                            has_bytes ? hash_text(section.bytes) : "");
        } else if ((header.sh_type == SHT_REL || header.sh_type == SHT_RELA) &&
                   is_loaded(sections.at(header.sh_info))) {
            const bool adds = header.sh_type == SHT_RELA;
            for (std::size_t at = 0; at < section.bytes.size();
                 at += adds ? sizeof(Elf64_Rela) : sizeof(Elf64_Rel)) {
                const auto place = read_at<Elf64_Rel>(section.bytes, at);
                text_of(section) += fmt::format("{} {} {} {}\n", place.r_offset, ELF64_R_TYPE(place.r_info),
                                                lasting_symbol(symbols.at(ELF64_R_SYM(place.r_info)).second),
                                                adds ? read_at<Elf64_Rela>(section.bytes, at).r_addend : 0);
            }
        }
    }
    std::set<std::pair<std::size_t, std::string>> places;
    for (const auto& [symbol, name] : symbols) {
        const unsigned type = ELF64_ST_TYPE(symbol.st_info);
        if ((type != STT_OBJECT && type < STT_LOOS) || symbol.st_shndx == SHN_UNDEF ||
            symbol.st_shndx >= sections.size())
            continue;
        variables.emplace(name);
        places.emplace(symbol.st_shndx,
                       fmt::format("{} {} {}\n", lasting_symbol(name), symbol.st_value, symbol.st_size));
    }
    for (const auto& [section, text] : places) text_of(sections[section]) += text;
}

bool is_in_name(char c) {
    return in_identifier(c) || c == '$';
}

// Labels and frames carry their function's number in the file: $L__BB3_2, __local_depot3.
void drop_function_numbers(std::string& line) {
    for (const std::string_view prefix : {"$L__BB", "__local_depot"})
        for (std::size_t at = 0; (at = line.find(prefix, at)) != std::string::npos;) {
            at += prefix.size();
            line.erase(at, line.find_first_not_of("0123456789", at) - at);
        }
}

// The last name before a declaration's dimensions, value or end.
std::string_view declared_name(std::string_view line) {
    line = line.substr(0, line.find_first_of("[=;"));
    while (!line.empty() && !is_in_name(line.back())) line.remove_suffix(1);
    return line.substr(line.find_last_of(" \t") + 1);
}

// As NVIDIA's compilers lay it out: a kernel runs from its .entry to a brace at the start of a line, at the
// depth where it began. Text in any other form belongs to no kernel, and so counts for all.
void read_ptx(std::string_view text, OwnedText& owned, std::set<std::string>& variables) {
    text = text.substr(0, text.find('\0'));
    std::string* into = &owned[""];
    std::string kernel, body, debugging;
    int depth = 0;
    while (!text.empty()) {
        const std::string_view whole = text.substr(0, text.find('\n'));
        text.remove_prefix(std::min(text.size(), whole.size() + 1));
        std::string_view line = whole.substr(0, whole.find("//"));
        line.remove_prefix(std::min(line.size(), line.find_first_not_of(" \t")));
        if (line.empty() || line.starts_with(".loc\t") || line.starts_with(".loc ") ||
            line.starts_with(".file"))
            continue;
        if (depth == 0) {
            if (const std::size_t at = line.find(".entry "); at != std::string_view::npos) {
                kernel = lasting_symbol(line.substr(at + 7, line.find('(', at) - at - 7));
                into = &body;
            } else if (line.starts_with(".section") && line.find(".debug_") != std::string_view::npos) {
                into = &debugging;
            } else if (line.find(".global ") != std::string_view::npos ||
                       line.find(".const ") != std::string_view::npos) {
                if (into != &body) variables.emplace(declared_name(line));
            }
        }
        std::string lasting = lasting_symbol(line);
        drop_function_numbers(lasting);
        into->append(lasting) += '\n';
        for (const char c : line) depth += (c == '{') - (c == '}');
        if (depth != 0 || (line.back() != '}' && line.back() != ';')) continue;
        const bool is_plain_kernel = whole == "}" && body.find(".entry") == body.rfind(".entry");
        if (into == &body) owned[is_plain_kernel ? kernel : ""] += std::exchange(body, {});
        into = &owned[""];
    }
    owned[""] += body;
}

}  // namespace

std::string CodeDigest::code_of(const std::string& symbol) const {
    const auto own = kernels.find(symbol);
    if (own != kernels.end()) return hash_text(shared + own->second);
    std::string all = shared;
    for (const auto& [name, hashes] : kernels) all += hashes;
    return hash_text(all);
}

CodeDigest digest_of(std::string_view image) try {
    CodeDigest digest;
    for (const CodePart& part : parts_of(image)) {
        OwnedText owned;
        if (part.kind == CodePart::Kind::cubin)
            read_cubin(part.bytes, owned, digest.variables);
        else if (part.kind == CodePart::Kind::ptx)
            read_ptx(part.bytes, owned, digest.variables);
        else
            owned[""] = part.bytes;
        for (const auto& [kernel, text] : owned)
            (kernel.empty() ? digest.shared : digest.kernels[kernel]) += hash_text(text);
    }
    return digest;
} catch (const std::out_of_range&) {
    return {.shared = hash_text(image)};
}

}  // namespace warptune::fatbin
