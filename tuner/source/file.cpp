#include "tuner/source/file.hpp"

#include <fmt/format.h>
#include <strings.h>

#include <algorithm>

#include "core/input_error.hpp"
#include "core/text_file.hpp"
#include "tuner/source/extraction.hpp"
#include "tuner/source/headers.hpp"
#include "tuner/source/nvcc_options.hpp"
#include "tuner/source/patch_mark.hpp"

namespace warptune {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t max_source_files = 5000;
constexpr std::size_t max_header_searches = 20'000;
constexpr std::size_t max_source_bytes = std::size_t{32} << 20;

// Compilers differ on a backslash with blanks after it, and text pasted from the web has no-break spaces.
std::string normalize_blanks(std::string_view text) {
    std::string result;
    result.reserve(text.size());
    bool in_string = false;
    for (std::size_t at = 0; at < text.size(); at++) {
        if (!in_string && text[at] == '\xC2' && text.substr(at).starts_with("\xC2\xA0")) {
            result += ' ';
            at++;
            continue;
        }
        result += text[at];
        in_string = text[at] != '\n' && in_string != (text[at] == '"');
        if (text[at] != '\\') continue;
        const std::size_t next = text.find_first_not_of(" \t", at + 1);
        if (next != std::string_view::npos && text[next] == '\n') at = next - 1;
    }
    return result;
}

// Files written on Windows name their headers in any case.
std::optional<fs::path> find_ignoring_case(fs::path folder, const fs::path& name) {
    std::error_code error;
    for (const fs::path& part : name) {
        fs::path match = part;
        if (!fs::exists(folder / part, error)) {
            match.clear();
            for (fs::directory_iterator entry(folder.empty() ? "." : folder, error), end;
                 !error && entry != end; entry.increment(error)) {
                const fs::path candidate = entry->path().filename();
                if (strcasecmp(candidate.c_str(), part.c_str()) == 0) match = std::max(match, candidate);
            }
            if (match.empty()) return std::nullopt;
        }
        folder /= match;
    }
    return text_file_exists(folder) ? std::optional(folder) : std::nullopt;
}

// The compiler reads these folders' headers itself.
bool is_system_folder(const fs::path& folder) {
    return text_file_exists(folder / "cuda_runtime_api.h") || text_file_exists(folder / "cuda/std/cstddef") ||
           text_file_exists(folder / "bits/types.h");
}

bool is_computed_include(const Directive& directive) {
    return directive.keyword == "include"_id && !parse_header_name(directive.operands());
}

}  // namespace

std::optional<HeaderName> parse_header_name(TokenSpan tokens) {
    if (tokens.empty()) return std::nullopt;
    HeaderName header{.angled = tokens[0]->id == "<"_id};
    if (header.angled) {
        for (std::size_t at = 1; at < tokens.size() && tokens[at]->id != ">"_id; at++)
            header.name += tokens[at]->text();
    } else if (tokens[0]->kind == TokenKind::literal && *tokens[0]->start == '"') {
        header.name = tokens[0]->text().substr(1, tokens[0]->size - 2);
    }
    std::ranges::replace(header.name, '\\', '/');
    return header.name.empty() ? std::nullopt : std::optional(header);
}

SourceFile::SourceFile(std::string name_in_messages, std::string content, MacroSource macros,
                       const Annotate& annotate)
    : name(std::move(name_in_messages)), text(std::move(content)) {
    tokens = store.tokenize(normalize_blanks(text), {&name, 1}, annotate);
    for (std::size_t at = 0; at < tokens.size(); at++) {
        if (tokens[at]->id != "#"_id || !tokens[at]->starts_line) continue;
        const std::size_t begin = at;
        while (at + 1 < tokens.size() && !tokens[at + 1]->starts_line) at++;
        Directive directive{.keyword = at > begin ? tokens[begin + 1]->id : 0,
                            .begin = begin,
                            .line = TokenSpan(tokens).subspan(begin, at + 1 - begin)};
        if (directive.keyword == "define"_id) directive.macro = parse_macro(directive.line, macros);
        directives.push_back(std::move(directive));
    }
}

SourceFiles::SourceFiles(const fs::path& main_file, const std::vector<fs::path>& include_dirs,
                         BuildSettings settings)
    : set_(std::make_shared<const FileSet>(main_file, include_dirs, std::move(settings))) {}

std::vector<std::string_view> SourceFiles::texts() const {
    return set_->texts();
}

FileSet::FileSet(const fs::path& main_file, const std::vector<fs::path>& include_dirs, BuildSettings settings)
    : main_folder_(main_file.parent_path().lexically_normal()),
      options_(std::move(settings.options)),
      nvcc_(std::move(settings.ask_nvcc)) {
    std::ranges::remove_copy_if(include_dirs, std::back_inserter(include_dirs_), is_system_folder);
    main_ = load(main_file);
    if (!main_->problem.empty()) throw InputError(main_->problem);
    add_pre_includes(main_file);
    load_all_includes();
    for (const SourceFile& file : files_) texts_.push_back(file.text);
}

// It lies in no folder of the disk, so no file there can pass for one of its headers.
FileSet::FileSet(Text main) : main_folder_(built_in_folder) {
    SourceFile& file = files_.emplace_back(std::move(main.name), std::move(main.content));
    file.folder = main_folder_;
    main_ = &file;
    load_all_includes();
    for (const SourceFile& each : files_) texts_.push_back(each.text);
}

SourceFiles SourceFiles::of_text(std::string name, std::string text) {
    return SourceFiles(std::make_shared<const FileSet>(FileSet::Text{std::move(name), std::move(text)}));
}

// A file that includes them, and then the main file, takes that one's place.
void FileSet::add_pre_includes(const fs::path& main_file) {
    std::string text;
    for (const std::string& header : option_values(options_, "--pre-include"))
        text += fmt::format("#include \"{}\"\n", header);
    if (text.empty()) return;
    SourceFile& outer = files_.emplace_back(
        main_->name, fmt::format("{}#include \"{}\"\n", text, main_file.filename().string()));
    outer.folder = main_->folder;
    main_ = &outer;
}

void FileSet::load_all_includes() {
    bool computed = false;
    // A second round, where a macro names a header, reads whatever file a macro could name.
    for (int round = 0; round < (computed ? 2 : 1); round++) {
        std::size_t next = 0;
        while (next < files_.size()) {
            const SourceFile& file = files_[next++];
            for (const Directive& directive : file.directives) {
                computed = computed || is_computed_include(directive);
                std::optional<HeaderName> header;
                if (directive.keyword == "include"_id) header = parse_header_name(directive.operands());
                if (round == 1 && directive.macro) header = parse_header_name(directive.macro->body);
                if (header && !find(file, *header) && directive.keyword == "include"_id &&
                    std::ranges::count(outside_headers_, header->name) == 0)
                    outside_headers_.push_back(header->name);
            }
        }
    }
}

std::vector<fs::path> FileSet::paths() const {
    const std::lock_guard lock(mutex_);
    std::vector<fs::path> all;
    all.reserve(by_path_.size());
    for (const auto& [path, file] : by_path_) all.push_back(path);
    return all;
}

const SourceFile* FileSet::find(const SourceFile& includer, const HeaderName& header) const {
    const std::lock_guard lock(mutex_);
    const std::tuple key(includer.folder.native(), header.name, header.angled);
    if (const auto known = by_include_.find(key); known != by_include_.end()) return known->second;
    if (by_include_.size() >= max_header_searches)
        throw InputError(fmt::format("{}: over {} different #includes, here and in the other files",
                                     includer.name, max_header_searches));
    const std::optional<fs::path> path = locate(includer, header);
    const SourceFile* file = path ? load(*path) : nullptr;
    return by_include_[key] = file;
}

std::optional<fs::path> FileSet::locate(const SourceFile& includer, const HeaderName& header) const {
    const fs::path built_in(built_in_folder);
    if (constexpr std::string_view prefix = "warptune/"; header.name.starts_with(prefix)) {
        const fs::path path = built_in / header.name.substr(prefix.size());
        if (text_file_exists(path)) return path;
    }
    std::vector<fs::path> folders = include_dirs_;
    if (!header.angled) folders.insert(folders.begin(), includer.folder);
    if (!is_system_header(header.name)) folders.insert(folders.end(), {includer.folder, main_folder_});
    for (const fs::path& folder : folders)
        if (text_file_exists(folder / header.name)) return folder / header.name;
    if (is_system_header(header.name)) return std::nullopt;
    for (const fs::path& folder : folders)
        if (auto path = find_ignoring_case(folder, header.name)) return path;
    if (header.name == "access.cuh" && text_file_exists(built_in / header.name))
        return built_in / header.name;
    return std::nullopt;
}

const SourceFile* FileSet::load(const fs::path& path) const {
    const fs::path normal = path.lexically_normal();
    std::error_code error;
    fs::path identity = fs::canonical(path, error);
    if (error) identity = normal;
    if (const auto known = by_path_.find(identity); known != by_path_.end()) return known->second;
    if (files_.size() >= max_source_files || total_bytes_ > max_source_bytes)
        throw InputError(
            fmt::format("{}: includes more than {} files or {} MiB; leave the folders that only host "
                        "code needs out of include_dirs",
                        main_->name, max_source_files, max_source_bytes >> 20));

    fs::path name = main_folder_.empty() ? normal : normal.lexically_relative(main_folder_);
    if (name.empty() || *name.begin() == "..") name = normal.filename();
    try {
        std::string text = read_source_file(path);
        if (text.starts_with(patch_mark)) text.clear();
        files_.emplace_back(name.string(), std::move(text), MacroSource::file,
                            normal.parent_path() == built_in_folder && !files_.empty() ? shield : Annotate{});
    } catch (const InputError& problem) {
        files_.emplace_back(name.string(), "").problem = problem.what();
    }
    files_.back().folder = path.parent_path();
    total_bytes_ += files_.back().text.size();
    return by_path_[identity] = &files_.back();
}

}  // namespace warptune
