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
                             std::uint64_t seed, Buffer::Memory kind)
    : size_bytes_(size_bytes), seed_(seed) {
    static_assert(guard_bytes % page_bytes == 0);
    const std::size_t total_bytes = size_bytes + 2 * guard_bytes + page_bytes;
    if (kind == Buffer::Memory::device) memory_ = allocate(total_bytes);
    if (kind == Buffer::Memory::managed)
        cuda().allocate_managed(memory_.receiver(), total_bytes, unsigned{CU_MEM_ATTACH_GLOBAL});
    CUdeviceptr start = memory_.get();
    if (kind == Buffer::Memory::mapped) {
        cuda().allocate_host(mapped_.receiver(), total_bytes, unsigned{CU_MEMHOSTALLOC_DEVICEMAP});
        cuda().host_address(&start, mapped_.get(), 0u);
    }
    data_ = start + guard_bytes + (page_offset_bytes - start) % page_bytes;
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
