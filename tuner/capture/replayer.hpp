// Writes a taken launch as a problem file with its data, and proves it by replaying it.
#pragma once

#include <mutex>

#include "core/input_error.hpp"
#include "tuner/capture/examined_kernel.hpp"
#include "tuner/capture/problem_text.hpp"
#include "tuner/compile/disk_cache.hpp"
#include "tuner/device/bench.hpp"

namespace warptune::capture {

// All that the kernel and its launch settle of a draft. Throws InputError.
Draft begin_draft(const ExaminedKernel& kernel, const TakenLaunch& taken, const CaptureFolder& folder);

// The kernel runs, but does not give the program's output. So its source may not be the program's.
class OtherOutput : public InputError {
public:
    using InputError::InputError;
};

// Safe to share between threads, which compile side by side and take turns on the GPU.
class Replayer {
public:
    Replayer(CaptureFolder& folder, Compiler& compiler);

    // Sets the draft's pieces, device and, unless it has them, row lengths. Leaves it in the folder as
    // `file`. Returns a note for the user, or nothing. Throws InputError, and then leaves no such file.
    std::string replay(Draft& draft, const ExaminedKernel& kernel, const std::string& file);

    // Has a replayed draft name another of its kernel. Throws InputError, and leaves it as it was, if one
    // winner could not serve both.
    void add_other_launch(const Draft& draft, const std::string& file, const std::string& other_file);

private:
    struct Gpu {
        std::unique_ptr<Bench> bench;
        DeviceInfo info;
    };

    Gpu& gpu_of(int ordinal);
    std::filesystem::path write(const Draft& draft, const std::string& file);
    Problem write_and_load(const Draft& draft, const std::string& file);
    std::string replay_pieces(Draft& draft, const std::string& file);

    CaptureFolder& folder_;
    Compiler& compiler_;
    DiskCache cache_;
    std::mutex gpu_mutex_;
    std::map<int, Gpu> gpus_;
};

}  // namespace warptune::capture
