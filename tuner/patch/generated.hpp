// The files that a patch adds: one header that all share, and one file for each kernel.
#pragma once

#include "tuner/patch/watch.hpp"
#include "tuner/patch/winners.hpp"

namespace warptune::patch {

// The kernels' folder has this name and ".d". Only so can the header name other files from its own __FILE__.
inline constexpr std::string_view shared_header = "warptune.cuh";

const std::string& shared_text();

// "warptune.cuh.d/src_stereo.cost_kernel.cuh"
std::filesystem::path generated_path(const UsersFile& main_file, const std::string& name);

// A kernel's winners, and the check that they are still of the kernel as it is written.
class GeneratedFile {
public:
    // Throws InputError for winners that cannot be written so.
    GeneratedFile(const KernelWinners& winners, const TunedSource& source);

    // `edits` are all that the patch makes, since the check reads the patched text.
    std::string text(const Edits& edits) const;
    const std::vector<std::string>& warnings() const { return warnings_; }

private:
    std::string kernel_;  // its stored name
    std::string prefix_;  // of all that the file declares
    Watch watch_;
    std::string heading_;
    std::string launcher_;
    std::string entry_;
    std::vector<std::string> warnings_;
};

// "// warptune: 1.31x on NVIDIA H100"
std::string gain_comment(const KernelWinners& winners);

}  // namespace warptune::patch
