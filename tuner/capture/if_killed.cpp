#include "tuner/capture/if_killed.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>

namespace warptune::capture {

IfKilled IfKilled::end_process(pid_t process) {
    return {R"(kill "$1")", std::to_string(process), -1};
}

// A program that has yet to end may make another file meanwhile.
IfKilled IfKilled::remove_folder(const std::filesystem::path& folder, int held) {
    return {R"(for attempt in 1 2 3; do rm -rf -- "$1" && break; sleep 1; done)",
            std::filesystem::absolute(folder), held};
}

IfKilled::IfKilled(const std::string& script, const std::string& argument, int held) {
    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_CLOEXEC) != 0) return;
    pipe_ = ends[1];
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_adddup2(&files, ends[0], STDIN_FILENO);
    for (const int output : {STDOUT_FILENO, STDERR_FILENO})
        posix_spawn_file_actions_addopen(&files, output, "/dev/null", O_WRONLY, 0);
    if (held >= 0) posix_spawn_file_actions_adddup2(&files, held, STDOUT_FILENO);
    // In a process group of its own, it is spared what is sent to this one's.
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);

    const std::string waiting = "read -r nothing; " + script;
    const std::array<const char*, 6> words{"sh", "-c", waiting.c_str(), "warptune", argument.c_str()};
    const std::array<const char*, 2> environment{"PATH=/usr/bin:/bin"};
    if (posix_spawn(&shell_, "/bin/sh", &files, &attributes, const_cast<char* const*>(words.data()),
                    const_cast<char* const*>(environment.data())) != 0)
        shell_ = 0;
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&files);
    close(ends[0]);
}

IfKilled::~IfKilled() {
    if (shell_ > 0) kill(shell_, SIGKILL);
    while (shell_ > 0 && waitpid(shell_, nullptr, 0) < 0 && errno == EINTR) {
    }
    if (pipe_ >= 0) close(pipe_);
}

}  // namespace warptune::capture
