#include "tuner/worker/worker_program.hpp"

#include <mutex>
#include <stdexcept>

namespace warptune {
namespace {

std::mutex named_program_mutex;
std::filesystem::path named_program;

}  // namespace

void use_worker_program(const std::filesystem::path& file) {
    const std::lock_guard lock(named_program_mutex);
    named_program = std::filesystem::absolute(file);
}

std::filesystem::path worker_program() {
    const std::lock_guard lock(named_program_mutex);
    if (named_program.empty())
        throw std::runtime_error("no program is named for the workers; call use_worker_program");
    return named_program;
}

}  // namespace warptune
