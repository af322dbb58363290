#include "tuner/device/guarded_memory.hpp"

#include <fmt/format.h>

#include <chrono>
#include <thread>

namespace warptune {

void wait_after_freeing(std::size_t size_bytes) {
    constexpr double wiped_bytes_per_s = 40e9;
    std::this_thread::sleep_for(
        std::chrono::duration<double>(static_cast<double>(size_bytes) / wiped_bytes_per_s));
}

GuardedMemory::GuardedMemory(const Harness& harness, std::size_t size_bytes, std::size_t page_offset_bytes,
                             std::uint64_t seed)
    : memory_(allocate(size_bytes + 2 * guard_bytes + page_bytes)),
      data_(memory_.get() + guard_bytes + (page_offset_bytes - memory_.get()) % page_bytes),
      size_bytes_(size_bytes),
      seed_(seed) {
    static_assert(guard_bytes % page_bytes == 0);
    write_guards(harness);
}

void GuardedMemory::change_guards(const Harness& harness) {
    seed_ = ~seed_;
    write_guards(harness);
}

std::array<Noise, 2> GuardedMemory::guards() const {
    auto* words = as_pointer<unsigned long long>(data_ - guard_bytes);
    const std::size_t end = guard_bytes + size_bytes_;
    return {Noise{words, 0, guard_bytes, seed_, 0}, Noise{words, end, end + guard_bytes, seed_, 0}};
}

void GuardedMemory::write_guards(const Harness& harness) const {
    for (const Noise& guard : guards()) harness.write_noise(guard);
}

void GuardedMemory::check_guards(Harness& harness) const {
    for (const Noise& guard : guards()) harness.check_noise(guard);
}

std::optional<std::string> GuardedMemory::overrun(const std::string& name, const Finding& before,
                                                  const Finding& after) const {
    const auto reach = [](std::uint64_t bytes) {
        return fmt::format("{} {} bytes", bytes + 8 > guard_bytes ? "at least" : "up to", bytes);
    };
    if (after.count > 0)
        return fmt::format("writes past the end of '{}', by {}", name,
                           reach(after.last + 1 - guard_bytes - size_bytes_));
    if (before.count > 0)
        return fmt::format("writes before the start of '{}', by {}", name,
                           reach(guard_bytes - ~before.inverted_first));
    return std::nullopt;
}

}  // namespace warptune
