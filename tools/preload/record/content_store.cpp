#include "tools/preload/record/content_store.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <fstream>

#include "core/units.hpp"
#include "tuner/capture/protocol.hpp"

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace warptune::record {
namespace {

constexpr std::uint64_t piece_bytes = 16 << 20;

}  // namespace

// The memory is read twice, since that is far quicker than writing what is there already.
std::string ContentStore::keep(std::uint64_t size_bytes, const Reader& read, const Viewer& view) {
    XXH3_state_t state;
    XXH3_INITSTATE(&state);
    XXH3_128bits_reset(&state);
    for (std::uint64_t done = 0; done < size_bytes; done += piece_.size()) {
        piece_.resize(std::min(piece_bytes, size_bytes - done));
        read(done, piece_);
        XXH3_128bits_update(&state, piece_.data(), piece_.size());
        if (view) view(piece_);
    }
    const XXH128_hash_t hash = XXH3_128bits_digest(&state);
    std::string name = capture::content_name(hash.high64, hash.low64);
    if (std::filesystem::exists(folder_ / name)) return name;
    if (most_bytes_ != 0 && kept_bytes_ + size_bytes > most_bytes_)
        throw std::runtime_error(fmt::format(
            "its data does not fit on disk: a buffer takes {}, and {} is left of the {} for recording",
            bytes_text(size_bytes), bytes_text(most_bytes_ - kept_bytes_), bytes_text(most_bytes_)));
    write(folder_ / name, size_bytes, read);
    kept_bytes_ += size_bytes;
    fresh_.emplace_back(folder_ / name, size_bytes);
    return name;
}

void ContentStore::write(const std::filesystem::path& file, std::uint64_t size_bytes, const Reader& read) {
    const std::filesystem::path draft = folder_ / fmt::format("{}.part", getpid());
    std::ofstream stream(draft, std::ios::binary);
    for (std::uint64_t done = 0; stream && done < size_bytes; done += piece_.size()) {
        piece_.resize(std::min(piece_bytes, size_bytes - done));
        if (size_bytes > piece_bytes) read(done, piece_);
        stream.write(piece_.data(), std::ssize(piece_));
    }
    if (stream.flush()) return std::filesystem::rename(draft, file);
    const std::string cause = std::strerror(errno);
    // On a full disk, this makes room for the report.
    std::filesystem::remove(draft);
    throw std::runtime_error(
        fmt::format("cannot write {} bytes in {}: {}", size_bytes, folder_.string(), cause));
}

void ContentStore::roll_back() {
    for (const auto& [file, size_bytes] : fresh_) {
        std::error_code ignored;
        std::filesystem::remove(file, ignored);
        kept_bytes_ -= size_bytes;
    }
    fresh_.clear();
}

}  // namespace warptune::record
