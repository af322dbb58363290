#include "tuner/device/scratch_memory.hpp"

#include <fmt/format.h>

#include "core/steps.hpp"
#include "core/units.hpp"

namespace warptune {
namespace {

constexpr std::uint64_t seed_stride = std::uint64_t{1} << 42;

}  // namespace

ScratchMemory::ScratchMemory(const Workspace& workspace, const Route& route, const Scope& scope)
    : harness_(workspace.harness()) {
    if (route.scratch.empty()) return;
    const std::vector<std::size_t> sizes_bytes = scratch_sizes_bytes(route, scope);
    for (const std::size_t size_bytes : sizes_bytes) total_bytes_ += size_bytes + 2 * guard_bytes;
    if (!workspace.has_room_for(total_bytes_))
        throw NoRoom(fmt::format("device memory: its scratch buffers need {}, and {} is in use",
                                 bytes_text(total_bytes_), bytes_text(workspace.used_bytes())));
    // Each is aligned no better than launchers promise.
    for (std::size_t k = 0; k < sizes_bytes.size(); k++)
        buffers_.push_back({route.scratch[k].name, GuardedMemory(harness_, sizes_bytes[k],
                                                                 scratch_align_bytes, seed_ += seed_stride)});
}

ScratchMemory::~ScratchMemory() {
    if (buffers_.empty()) return;
    buffers_.clear();
    wait_after_freeing(total_bytes_);
}

void ScratchMemory::queue_clear(std::size_t index) const {
    const GuardedMemory& memory = buffers_.at(index).memory;
    if (memory.size_bytes() > 0)
        cuda().queue_set(memory.data(), 0, memory.size_bytes(), harness_.gpu().stream());
}

void ScratchMemory::queue_noise() {
    for (const auto& [name, memory] : buffers_)
        harness_.write_noise(
            {as_pointer<unsigned long long>(memory.data()), 0, memory.size_bytes(), seed_ += seed_stride, 0});
}

std::optional<std::string> ScratchMemory::overrun() const {
    for (const auto& [name, memory] : buffers_) {
        memory.check_guards(harness_);
        const std::vector<Finding> findings = harness_.findings();
        if (auto found = memory.overrun(name, findings[0], findings[1])) return found;
    }
    return std::nullopt;
}

}  // namespace warptune
