// Finds the parts of the CUDA toolkit.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace warptune {

// $CUDA_HOME and $CUDA_PATH.
std::vector<std::filesystem::path> chosen_toolkits();

// Where NVIDIA's Python wheels put NVRTC, under the folders that the Python package lists in
// $WARPTUNE_NVIDIA_WHEELS.
std::vector<std::filesystem::path> wheel_toolkits();

// The folders with cuda_fp16.h and its kin. Those beside the NVRTC library are the ones that match it.
std::vector<std::string> toolkit_includes(const std::filesystem::path& nvrtc);

// $WARPTUNE_NVCC, else the one beside the NVRTC library, under $CUDA_HOME, on the PATH or in /usr/local/cuda.
// Empty if there is none.
std::string find_nvcc(const std::filesystem::path& nvrtc);

// Changes whenever nvcc, or the host compiler that it runs under a problem's options, is another.
std::string nvcc_identity(const std::string& nvcc, const std::vector<std::string>& options);

}  // namespace warptune
