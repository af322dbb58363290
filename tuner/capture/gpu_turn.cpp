#include "tuner/capture/gpu_turn.hpp"

namespace warptune::capture {

GpuTurn::GpuTurn(const UsersProgram& program, const std::filesystem::path& folder)
    : program_(program), link_(folder / wanted_gpu_link) {
    if (!program.gpu_uuid.empty()) lock_.emplace(program.gpu_uuid, program.on_gpu_busy).lock();
}

void GpuTurn::give_if_asked() {
    std::error_code error;
    const std::filesystem::path uuid = std::filesystem::read_symlink(link_, error);
    if (error) return;
    if (!lock_) {
        lock_.emplace(uuid.string(), program_.on_gpu_busy);
        waiting_.emplace();
    }
    if (waiting_) waited_s_ = waiting_->elapsed_s();
    if (!lock_->try_lock()) return;
    waiting_.reset();
    std::filesystem::remove(link_, error);
}

}  // namespace warptune::capture
