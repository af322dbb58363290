// Keeps two tuners from running kernels on one GPU at the same time, which would spoil the times of both.
#pragma once

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <functional>
#include <string>
#include <utility>

namespace warptune {

inline constexpr const char* lock_folder_variable = "WARPTUNE_LOCK_DIR";

// A lock on a file that all users share. It is held for one request or one run of a program at a time, so
// tuners take turns, and the system drops it if its holder dies. Where the file cannot be made, it locks
// nothing.
class GpuLock {
public:
    GpuLock(const std::string& uuid, std::function<void()> on_first_wait)
        : on_first_wait_(std::move(on_first_wait)) {
        const char* folder = std::getenv(lock_folder_variable);
        const std::string file = std::string(folder ? folder : "/tmp") + "/warptune-gpu-" + uuid + ".lock";
        // In a shared folder, O_CREAT is refused on another user's file.
        descriptor_ = open(file.c_str(), O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
        if (descriptor_ >= 0) return;
        descriptor_ = open(file.c_str(), O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_CREAT, 0444);
        if (descriptor_ >= 0) fchmod(descriptor_, 0444);
    }
    GpuLock(const GpuLock&) = delete;
    GpuLock& operator=(const GpuLock&) = delete;
    ~GpuLock() {
        if (descriptor_ >= 0) close(descriptor_);
    }

    bool try_lock() {
        if (descriptor_ < 0 || flock(descriptor_, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK)
            return true;
        if (const auto tell = std::exchange(on_first_wait_, nullptr)) tell();
        return false;
    }
    void lock() {
        if (try_lock()) return;
        while (flock(descriptor_, LOCK_EX) != 0 && errno == EINTR) {
        }
    }
    void unlock() const {
        if (descriptor_ >= 0) flock(descriptor_, LOCK_UN);
    }

private:
    int descriptor_ = -1;
    std::function<void()> on_first_wait_;
};

}  // namespace warptune
