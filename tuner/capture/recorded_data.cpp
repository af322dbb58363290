#include "tuner/capture/recorded_data.hpp"

#include <fmt/format.h>

#include <bit>
#include <cmath>
#include <fstream>
#include <set>

#include "core/input_error.hpp"

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace warptune::capture {
namespace {

constexpr std::size_t words_at_once = 1 << 16;

std::vector<Contents> all_contents(const CapturedLaunch& launch) {
    std::vector<Contents> all;
    all.reserve(launch.allocations.size() + launch.arrays.size() + launch.variables.size());
    for (const Allocation& one : launch.allocations) all.push_back(one.contents);
    for (const CapturedArray& one : launch.arrays) all.push_back(one.contents);
    for (const auto& [name, contents] : launch.variables) all.push_back(contents);
    return all;
}

// What the file has no bytes for is 0. Returns how many it had.
std::size_t read_words(std::ifstream& file, std::vector<std::uint64_t>& words) {
    words.assign(words_at_once, 0);
    file.read(reinterpret_cast<char*>(words.data()), words_at_once * sizeof words[0]);
    return static_cast<std::size_t>(file.gcount());
}

bool is_named_by_contents(const std::filesystem::path& path) {
    XXH3_state_t state;
    XXH3_INITSTATE(&state);
    XXH3_128bits_reset(&state);
    std::ifstream file(path, std::ios::binary);
    std::vector<std::uint64_t> words;
    while (const std::size_t size_bytes = read_words(file, words))
        XXH3_128bits_update(&state, words.data(), size_bytes);
    const XXH128_hash_t hash = XXH3_128bits_digest(&state);
    return path.filename() == content_name(hash.high64, hash.low64);
}

// As a double, or as two floats.
bool gains_only_nan(std::uint64_t before, std::uint64_t after) {
    const auto holds_at = [&](int shift) {
        const auto half = static_cast<std::uint32_t>(after >> shift);
        return half == static_cast<std::uint32_t>(before >> shift) || std::isnan(std::bit_cast<float>(half));
    };
    return std::isnan(std::bit_cast<double>(after)) || (holds_at(0) && holds_at(32));
}

}  // namespace

void require_intact(const CapturedLaunch& launch, const std::filesystem::path& inbox) {
    std::set<std::string> names;
    for (const Contents& contents : all_contents(launch)) names.insert({contents.before, contents.after});
    for (const std::string& name : names)
        if (!name.empty() && !is_named_by_contents(inbox / name))
            throw InputError(fmt::format("the recording is damaged: {} is not as it was written; try again",
                                         (inbox / name).string()));
}

bool shows_nothing(const CapturedLaunch& launch, const std::filesystem::path& inbox) {
    return std::ranges::all_of(all_contents(launch), [&](const Contents& contents) {
        if (contents.after.empty() || contents.after == contents.before) return true;
        std::ifstream first(inbox / contents.before, std::ios::binary);
        std::ifstream second(inbox / contents.after, std::ios::binary);
        std::vector<std::uint64_t> before, after;
        while (read_words(first, before) + read_words(second, after) > 0)
            if (!std::ranges::equal(before, after, gains_only_nan)) return false;
        return true;
    });
}

}  // namespace warptune::capture
