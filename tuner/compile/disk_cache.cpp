#include "tuner/compile/disk_cache.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <sstream>

#include "core/hash.hpp"

namespace warptune {
namespace {

// Only files of this kind are ever removed, whatever folder the user names.
constexpr std::string_view cache_extension = ".wtc";

std::filesystem::path cache_file(const std::filesystem::path& folder, std::string_view key) {
    return folder / fmt::format("{}{}", key, cache_extension);
}

}  // namespace

DiskCache::DiskCache(std::filesystem::path folder, std::uint64_t limit_bytes)
    : folder_(std::move(folder)), limit_bytes_(limit_bytes) {
    std::error_code error;
    if (!folder_.empty()) std::filesystem::create_directories(folder_, error);
    if (error) folder_.clear();
}

DiskCache::~DiskCache() {
    if (written_bytes_ > 0) trim();
}

// A file is its content's hash, a line break and the content. Its other keys are hard links to it.
void DiskCache::put(const std::vector<std::string>& keys, std::string_view bytes) {
    if (folder_.empty()) return;
    const std::string hash = hash_text(bytes);
    const auto draft = cache_file(folder_, fmt::format("draft-{}-{}", getpid(), hash));
    std::ofstream(draft, std::ios::binary) << hash << '\n' << bytes;
    std::error_code ignored;
    for (const std::string& key : keys) {
        std::filesystem::remove(cache_file(folder_, key), ignored);
        std::filesystem::create_hard_link(draft, cache_file(folder_, key), ignored);
    }
    std::filesystem::remove(draft, ignored);

    const std::uint64_t step = limit_bytes_ / 4 + 1;
    const std::uint64_t before = written_bytes_.fetch_add(bytes.size());
    if (before / step != (before + bytes.size()) / step) trim();
}

std::optional<std::string> DiskCache::get(const std::string& key) const {
    if (folder_.empty()) return std::nullopt;
    const auto file = cache_file(folder_, key);
    std::ifstream stream(file, std::ios::binary);
    std::string hash;
    if (!std::getline(stream, hash)) return std::nullopt;
    std::ostringstream content;
    content << stream.rdbuf();
    std::string bytes = std::move(content).str();
    if (hash_text(bytes) != hash) return std::nullopt;
    utimensat(AT_FDCWD, file.c_str(), nullptr, 0);
    return bytes;
}

void DiskCache::trim() const {
    struct Cached {
        std::pair<std::int64_t, std::int64_t> used_at;
        std::uint64_t share_bytes;
        std::filesystem::path file;
    };
    std::vector<Cached> files;
    std::uint64_t total_bytes = 0;
    std::error_code error;
    for (std::filesystem::directory_iterator at(folder_, error), end; !error && at != end;
         at.increment(error)) {
        struct stat status {};
        if (at->path().extension() != cache_extension || stat(at->path().c_str(), &status) != 0) continue;
        const std::uint64_t share_bytes = status.st_size / std::max<std::uint64_t>(status.st_nlink, 1);
        files.push_back({{status.st_mtim.tv_sec, status.st_mtim.tv_nsec}, share_bytes, at->path()});
        total_bytes += share_bytes;
    }
    std::ranges::sort(files, {}, &Cached::used_at);
    for (const Cached& oldest : files) {
        if (total_bytes <= limit_bytes_) break;
        std::filesystem::remove(oldest.file, error);
        total_bytes -= oldest.share_bytes;
    }
}

std::filesystem::path default_cache_folder() {
    if (const char* chosen = std::getenv("WARPTUNE_CACHE"))
        return chosen == std::string_view("off") ? "" : chosen;
    if (const char* caches = std::getenv("XDG_CACHE_HOME"); caches && *caches)
        return std::filesystem::path(caches) / "warptune";
    if (const char* home = std::getenv("HOME")) return std::filesystem::path(home) / ".cache/warptune";
    return {};
}

}  // namespace warptune
