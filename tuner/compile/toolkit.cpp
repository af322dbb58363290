#include "tuner/compile/toolkit.hpp"

#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>
#include <sstream>

#include "tuner/source/nvcc_options.hpp"

namespace warptune {
namespace {

namespace fs = std::filesystem;

std::string environment_text(const char* name) {
    const char* value = std::getenv(name);
    return value ? value : "";
}

bool is_program(const fs::path& file) {
    std::error_code ignored;
    return fs::is_regular_file(file, ignored) && access(file.c_str(), X_OK) == 0;
}

// A name with no slash is looked for on the PATH. Empty if there is no such program.
fs::path find_program(const std::string& name) {
    if (name.find('/') != std::string::npos) return is_program(name) ? fs::absolute(name) : "";
    std::istringstream folders(environment_text("PATH"));
    for (std::string folder; std::getline(folders, folder, ':');)
        if (is_program(fs::path(folder) / name)) return fs::absolute(fs::path(folder) / name);
    return {};
}

std::string file_identity(const fs::path& file) {
    struct stat status {};
    stat(file.c_str(), &status);
    return fmt::format("{} {} {}", file.string(), status.st_size, status.st_mtime);
}

}  // namespace

std::vector<fs::path> chosen_toolkits() {
    std::vector<fs::path> roots;
    for (const char* variable : {"CUDA_HOME", "CUDA_PATH"})
        if (const char* root = std::getenv(variable)) roots.emplace_back(root);
    return roots;
}

std::vector<fs::path> wheel_toolkits() {
    std::vector<fs::path> roots;
    std::istringstream folders(environment_text("WARPTUNE_NVIDIA_WHEELS"));
    for (std::string folder; std::getline(folders, folder, ':');)
        roots.insert(roots.end(), {fs::path(folder) / "cu13", fs::path(folder) / "cuda_nvrtc"});
    return roots;
}

std::vector<std::string> toolkit_includes(const fs::path& nvrtc) {
    // CUDA 12's wheels have a folder each, and may lie beside CUDA 13's.
    if (const fs::path wheels = nvrtc.parent_path().parent_path().parent_path();
        nvrtc.parent_path() == wheels / "cuda_nvrtc/lib" &&
        fs::exists(wheels / "cuda_runtime/include/cuda_fp16.h"))
        return {wheels / "cuda_runtime/include", wheels / "cuda_cccl/include", wheels / "cuda_nvcc/include"};
    std::vector<fs::path> roots = chosen_toolkits();
    roots.insert(roots.begin(), nvrtc.parent_path().parent_path());
    roots.insert(roots.end(), {"/usr/local/cuda", "/usr"});
    for (const fs::path& root : roots)
        if (fs::exists(root / "include/cuda_fp16.h")) return {root / "include", root / "include/cccl"};
    return {};
}

std::string find_nvcc(const fs::path& nvrtc) {
    if (const char* chosen = std::getenv("WARPTUNE_NVCC")) return find_program(chosen);
    // The library is in lib/, or in targets/PLATFORM/lib/.
    const fs::path beside = nvrtc.parent_path().parent_path();
    std::vector<std::string> names{beside / "bin/nvcc"};
    if (beside.parent_path().filename() == "targets")
        names.push_back(beside.parent_path().parent_path() / "bin/nvcc");
    for (const fs::path& root : chosen_toolkits()) names.push_back(root / "bin/nvcc");
    names.insert(names.end(), {"nvcc", "/usr/local/cuda/bin/nvcc"});
    for (const std::string& name : names)
        if (const fs::path program = find_program(name); !program.empty()) return program;
    return {};
}

std::string nvcc_identity(const std::string& nvcc, const std::vector<std::string>& options) {
    std::string host = environment_text("NVCC_CCBIN");
    for (const std::string& chosen : option_values(options, "--compiler-bindir")) host = chosen;
    std::error_code ignored;
    if (host.empty() || fs::is_directory(host, ignored)) host = fs::path(host) / "gcc";
    std::string identity = file_identity(nvcc) + '\n' + file_identity(find_program(host));
    for (const char* variable : {"NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS", "CPATH", "CPLUS_INCLUDE_PATH"})
        identity += '\n' + environment_text(variable);
    return identity;
}

}  // namespace warptune
