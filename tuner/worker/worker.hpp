// A child process that answers requests, and that can crash or hang without harming the tuner.
#pragma once

#include <sys/types.h>

#include <functional>
#include <stop_token>
#include <string>

#include "tuner/worker/channel.hpp"

namespace warptune {

struct Reply {
    enum class Outcome { answered, died, late, cancelled };

    Outcome outcome = Outcome::answered;
    Message message;
    std::string cause;  // of its death: "signal 11 (Segmentation fault)"
};

// "signal 11 (Segmentation fault)" or "exit status 3", from what waitpid gives.
std::string wait_status_text(int status);

// Runs worker_program() as `warptune worker ROLE VERSION`; tuner/engine/workers.cpp lists the roles. It is
// spawned, not just forked: a forked child cannot use a driver that its parent has initialised.
class Worker {
public:
    explicit Worker(const std::string& role);
    Worker(const Worker&) = delete;
    Worker& operator=(const Worker&) = delete;
    ~Worker();

    // An exception in the worker is thrown again here. Unless it answers, the worker is dead afterwards.
    Reply call(const Message& request, double deadline_s, const std::stop_token& stop = {});

    // Returns at once, so that many workers can end side by side.
    void kill() const;

private:
    std::string reap();

    pid_t process_ = 0;
    int socket_ = -1;
};

// The worker's side. It ends as soon as the tuner does, even in the middle of a request.
[[noreturn]] void serve(const std::function<Message(const Message&)>& answer);

}  // namespace warptune
