// Clears up after this process, should it be killed.
#pragma once

#include <sys/types.h>

#include <filesystem>
#include <string>

namespace warptune::capture {

// A shell waits beside this process, and acts only if that ends while the object lives, by kill -9 too.
class IfKilled {
public:
    static IfKilled end_process(pid_t process);
    // An open file that is `held` stays open, and so stays locked, until the folder is gone.
    static IfKilled remove_folder(const std::filesystem::path& folder, int held = -1);

    IfKilled(const IfKilled&) = delete;
    IfKilled& operator=(const IfKilled&) = delete;
    ~IfKilled();

private:
    IfKilled(const std::string& script, const std::string& argument, int held);

    pid_t shell_ = 0;  // 0 if it could not be started, which costs only the clearing up
    int pipe_ = -1;
};

}  // namespace warptune::capture
