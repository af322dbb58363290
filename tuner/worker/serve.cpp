#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <thread>

#include "core/input_error.hpp"
#include "tuner/worker/worker.hpp"

namespace warptune {
namespace {

// The tuner's end closes however it dies, kill -9 included.
void exit_with_the_tuner() {
    pollfd watched{.fd = worker_socket, .events = POLLRDHUP};
    while (poll(&watched, 1, -1) <= 0) {
    }
    _exit(0);
}

Message guarded(const std::function<Message(const Message&)>& answer, const Message& request) {
    try {
        Message reply = answer(request);
        reply.emplace_back(reply_ok);
        return reply;
    } catch (const InputError& error) {
        return {error.what(), std::string(reply_input_error)};
    } catch (const std::exception& error) {
        return {error.what(), std::string(reply_error)};
    }
}

}  // namespace

void serve(const std::function<Message(const Message&)>& answer) {
    struct stat status {};
    if (fstat(worker_socket, &status) != 0 || !S_ISSOCK(status.st_mode))
        throw InputError("`warptune worker` is started by warptune itself");
    std::thread(exit_with_the_tuner).detach();
    while (const auto request = receive_message(worker_socket, {}))
        if (!send_message(worker_socket, guarded(answer, *request), {})) break;
    _exit(0);
}

}  // namespace warptune
