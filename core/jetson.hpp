// What a Jetson's files say about it. Needs neither root nor NVML.
#pragma once

#include <filesystem>
#include <string>

namespace warptune {

// "NVIDIA Jetson Xavier NX Developer Kit", where the driver calls several boards "Xavier". Empty on any other
// machine.
std::string jetson_board(const std::filesystem::path& root = "/");

// nvpmodel's current mode: "MAXN", or "mode 3" if it has no name. Empty on any other machine.
std::string jetson_power_mode(const std::filesystem::path& root = "/");

}  // namespace warptune
