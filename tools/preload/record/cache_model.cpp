#include "tools/preload/record/cache_model.hpp"

#include "core/driver.hpp"

namespace warptune::record {

CacheModel::CacheModel(int device) {
    constexpr int l2_size = 38;
    int size_bytes = 0;
    cuda().device_attribute.unchecked(&size_bytes, l2_size, device);
    cache_bytes_ = static_cast<std::uint64_t>(size_bytes);
}

void CacheModel::find_touched(const capture::ArgumentBytes& arguments) {
    constexpr std::uint64_t launches_until_stale = 256;
    if (launches_++ < launches_until_stale || launches_ % launches_until_stale == 0) finder_ = {};
    touched_.clear();
    for (const std::vector<std::uint8_t>& bytes : arguments)
        for (std::size_t at = 0; at + sizeof(std::uint64_t) <= bytes.size(); at += sizeof(std::uint64_t)) {
            std::uint64_t word = 0;
            std::memcpy(&word, &bytes[at], sizeof word);
            const std::optional<AddressRange> found = word == 0 ? std::nullopt : finder_.find(word);
            if (found && std::ranges::count(touched_, found->address, &AddressRange::address) == 0)
                touched_.push_back(*found);
        }
}

Footprint CacheModel::touch(const capture::ArgumentBytes& arguments) {
    constexpr std::size_t most_cached = 256;
    find_touched(arguments);
    std::uint64_t size_bytes = 0;
    std::uint64_t warm_bytes = 0;
    for (const AddressRange& range : touched_) {
        size_bytes += range.size_bytes;
        const auto known = std::ranges::find(cached_, range.address, &AddressRange::address);
        if (known == cached_.end()) continue;
        warm_bytes += range.size_bytes;
        cached_.erase(known);
    }
    cached_.insert(cached_.begin(), touched_.begin(), touched_.end());
    std::size_t kept = 0;
    // A launch that overflows the cache evicts its own first buffers before it is over.
    for (std::uint64_t held_bytes = 0; size_bytes <= cache_bytes_ && kept < cached_.size(); kept++) {
        held_bytes += cached_[kept].size_bytes;
        if (held_bytes > cache_bytes_ || kept == most_cached) break;
    }
    cached_.resize(kept);
    return {size_bytes, size_bytes > 0 && size_bytes <= cache_bytes_ && 2 * warm_bytes >= size_bytes};
}

}  // namespace warptune::record
