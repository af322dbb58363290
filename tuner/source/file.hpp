// Tokenized source files, and the search for those that they include.
#pragma once

#include <deque>
#include <filesystem>
#include <map>
#include <memory>
#include <mutex>

#include "tuner/source/nvcc_macros.hpp"

namespace warptune {

struct HeaderName {
    std::string name;  // with forward slashes
    bool angled = false;
};

// From `"a.h"` or `<a.h>`; empty for anything else, such as a macro.
std::optional<HeaderName> parse_header_name(TokenSpan tokens);

struct Directive {
    Symbol keyword = 0;
    std::size_t begin = 0;  // its '#' among the file's tokens
    TokenSpan line;
    std::optional<Macro> macro;

    TokenSpan operands() const { return line.subspan(std::min<std::size_t>(2, line.size())); }
};

struct SourceFile {
    SourceFile(std::string name_in_messages, std::string content, MacroSource macros = MacroSource::file,
               const Annotate& annotate = {});

    std::string name;
    std::string text;
    std::filesystem::path folder;
    std::string problem;  // why it could not be read; that matters only once it is included
    TokenStore store;
    Tokens tokens;
    std::vector<Directive> directives;
};

// Reads each file once. Safe to share between threads.
class FileSet {
public:
    FileSet(const std::filesystem::path& main_file, const std::vector<std::filesystem::path>& include_dirs,
            BuildSettings settings);
    struct Text {
        std::string name;
        std::string content;
    };
    explicit FileSet(Text main);

    const SourceFile& main_file() const { return *main_; }
    const std::vector<std::string_view>& texts() const { return texts_; }
    std::vector<std::filesystem::path> paths() const;
    const std::vector<std::string>& options() const { return options_; }
    const NvccMacros& nvcc() const { return nvcc_; }
    // The headers that some #include names, and that are not among these files.
    const std::vector<std::string>& outside_headers() const { return outside_headers_; }
    // Null for a header of the system or the toolkit, and for a missing one.
    const SourceFile* find(const SourceFile& includer, const HeaderName& header) const;

private:
    std::optional<std::filesystem::path> locate(const SourceFile& includer, const HeaderName& header) const;
    const SourceFile* load(const std::filesystem::path& path) const;
    void add_pre_includes(const std::filesystem::path& main_file);
    void load_all_includes();

    std::filesystem::path main_folder_;
    std::vector<std::filesystem::path> include_dirs_;
    std::vector<std::string> options_;
    NvccMacros nvcc_;
    const SourceFile* main_ = nullptr;
    std::vector<std::string> outside_headers_;
    std::vector<std::string_view> texts_;
    mutable std::mutex mutex_;
    mutable std::deque<SourceFile> files_;
    mutable std::size_t total_bytes_ = 0;
    mutable std::map<std::filesystem::path, const SourceFile*> by_path_;
    mutable std::map<std::tuple<std::string, std::string, bool>, const SourceFile*> by_include_;
};

}  // namespace warptune
