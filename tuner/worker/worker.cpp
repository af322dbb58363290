#include "tuner/worker/worker.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstring>
#include <system_error>

#include "core/input_error.hpp"
#include "core/stopwatch.hpp"
#include "tuner/worker/worker_program.hpp"

namespace warptune {

Worker::Worker(const std::string& role) {
    const std::filesystem::path program = worker_program();
    std::array<int, 2> ends{};
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
        throw std::system_error(errno, std::generic_category(), "socketpair");
    socket_ = ends[0];
    // dup2 onto the same number would leave close-on-exec set in older C libraries.
    const int far_end = fcntl(ends[1], F_DUPFD_CLOEXEC, worker_socket + 1);
    close(ends[1]);

    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_adddup2(&files, far_end, worker_socket);
    // A kernel's printf must not end up among the results.
    posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
    // In a process group of its own, Ctrl-C does not reach it, and the tuner can finish in order.
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);

    const std::array<const char*, 5> arguments{"warptune", "worker", role.c_str(), WARPTUNE_VERSION, nullptr};
    const int error = posix_spawn(&process_, program.c_str(), &files, &attributes,
                                  const_cast<char* const*>(arguments.data()), environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&files);
    close(far_end);
    if (error != 0) {
        close(socket_);
        throw std::system_error(error, std::generic_category(),
                                "cannot start a worker process from " + program.string());
    }
}

Worker::~Worker() {
    reap();
    close(socket_);
}

void Worker::kill() const {
    if (process_ > 0) ::kill(process_, SIGKILL);
}

std::string wait_status_text(int status) {
    if (WIFSIGNALED(status))
        return fmt::format("signal {} ({})", WTERMSIG(status), strsignal(WTERMSIG(status)));
    return fmt::format("exit status {}", WEXITSTATUS(status));
}

std::string Worker::reap() {
    if (process_ <= 0) return "an earlier failure";
    kill();
    int status = 0;
    while (waitpid(process_, &status, 0) < 0 && errno == EINTR) {
    }
    process_ = 0;
    return wait_status_text(status);
}

Reply Worker::call(const Message& request, double deadline_s, const std::stop_token& stop) {
    const Stopwatch watch;
    Reply::Outcome failure = Reply::Outcome::died;
    const GiveUp give_up = [&] {
        if (watch.elapsed_s() > deadline_s) failure = Reply::Outcome::late;
        if (stop.stop_requested()) failure = Reply::Outcome::cancelled;
        return failure != Reply::Outcome::died;
    };
    std::optional<Message> answer;
    if (send_message(socket_, request, give_up)) answer = receive_message(socket_, give_up);
    if (!answer) return {.outcome = failure, .cause = reap()};

    const std::string verdict = std::move(answer->back());
    answer->pop_back();
    if (verdict == reply_input_error) throw InputError(answer->at(0));
    if (verdict != reply_ok) throw std::runtime_error(answer->at(0));
    return {.message = std::move(*answer)};
}

}  // namespace warptune
