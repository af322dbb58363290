// Copies one launch's arguments and memory out of the program, before and after its kernel runs.
#pragma once

#include <filesystem>
#include <set>

#include "core/driver.hpp"
#include "tools/capture/cupti.hpp"
#include "tuner/capture/protocol.hpp"

namespace warptune::capture {

// What the driver's several ways to launch have in common.
struct LaunchCall {
    CUfunction function = nullptr;
    std::array<unsigned, 3> grid{};
    std::array<unsigned, 3> block{};
    unsigned shared_bytes = 0;
    CUstream stream = nullptr;
    void** arguments = nullptr;
    void** extra = nullptr;
    const char* unsupported = nullptr;  // what kind of launch it is, if one that cannot be replayed
};

// These throw, naming what cannot be replayed. `private_symbols` are the program's names for variables
// that are static or in an unnamed namespace.
CapturedLaunch snapshot_before(const Request& request, const LaunchCall& call,
                               const std::set<std::string>& private_symbols,
                               const std::filesystem::path& folder);
void snapshot_after(const CapturedLaunch& launch, const std::filesystem::path& folder);

std::vector<std::vector<std::uint8_t>> read_arguments(const Request& request, const LaunchCall& call);

}  // namespace warptune::capture
