// The times of the GPU's work, from CUPTI's activity records. CUPTI is opened at run time.
#pragma once

#include <array>
#include <cstdint>
#include <string>

namespace warptune::record {

// All that tells one record's work from another's.
struct GpuWork {
    enum class Kind { kernel, set, copy };

    Kind kind = Kind::kernel;
    std::string symbol;
    std::array<unsigned, 3> grid{};
    std::array<unsigned, 3> block{};
    std::uint64_t size_bytes = 0;  // of a set, or of a copy within the device

    auto operator<=>(const GpuWork&) const = default;  // NOLINT(modernize-use-nullptr)
};

// It is called only by flush_cupti_clock, and must not throw.
using WorkListener = void (*)(const GpuWork& work, std::uint64_t start_ns, std::uint64_t time_ns);

// False if there is no CUPTI, if it does not suit the driver, or if this user may not use it.
bool start_cupti_clock(WorkListener listener, bool with_sets_and_copies);
// Hands over what has finished. The last flush is for all that is left.
void flush_cupti_clock(bool is_last);

}  // namespace warptune::record
