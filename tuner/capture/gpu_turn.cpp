#include "tuner/capture/gpu_turn.hpp"

#include "core/stopwatch.hpp"

namespace warptune::capture {

bool GpuTurn::give_if_asked() {
    std::error_code error;
    const std::filesystem::path uuid = std::filesystem::read_symlink(folder_ / wanted_gpu_link, error);
    if (error) return false;
    const Stopwatch waiting;
    bool has_waited = false;
    // While the program stands still, Ctrl-C means what it does in any other wait for the GPU.
    lock_.emplace(uuid.string(), [&] {
        has_waited = true;
        program_.on_running(false);
        program_.on_gpu_busy();
    });
    lock_->lock();
    if (has_waited) program_.on_running(true);
    waited_s_ = waiting.elapsed_s();
    // A change of name needs no room on the disk.
    std::filesystem::rename(folder_ / wanted_gpu_link, folder_ / given_gpu_link, error);
    return true;
}

}  // namespace warptune::capture
