#include "tuner/compile/tool_folder.hpp"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <fstream>
#include <sstream>
#include <system_error>

namespace warptune {
namespace {

constexpr std::string_view output_file = "output.txt";
constexpr int cannot_start_status = 127;

[[noreturn]] void fail_with_errno(const std::string& what) {
    throw std::system_error(errno, std::generic_category(), what);
}

// Whoever waits for the other end of a pipe or socket to close must not wait for this process.
void close_all_but(int kept) {
    std::vector<int> open;
    std::error_code ignored;
    for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd", ignored))
        open.push_back(std::stoi(entry.path().filename()));
    for (const int descriptor : open)
        if (descriptor != kept) close(descriptor);
}

// It hears the process group of each program that starts, and 0 when that has ended.
[[noreturn]] void keep_folder(int socket, const std::filesystem::path& folder) {
    setpgid(0, 0);
    close_all_but(socket);
    pid_t group = 0;
    for (pid_t heard = 0; recv(socket, &heard, sizeof heard, 0) == sizeof heard;) group = heard;
    if (group > 0) kill(-group, SIGKILL);
    // A program that is being killed may yet make a file.
    std::error_code error;
    for (int attempt = 0; attempt < 100; attempt++) {
        std::filesystem::remove_all(folder, error);
        if (!error) break;
        usleep(10'000);
    }
    _exit(0);
}

int wait_for(pid_t process) {
    int status = 0;
    while (waitpid(process, &status, 0) < 0 && errno == EINTR) {
    }
    return status;
}

std::vector<char*> as_c_list(std::vector<std::string>& words) {
    std::vector<char*> list;
    list.reserve(words.size() + 1);
    for (std::string& word : words) list.push_back(word.data());
    list.push_back(nullptr);
    return list;
}

}  // namespace

ToolFolder::ToolFolder() {
    std::string name = std::filesystem::absolute(std::filesystem::temp_directory_path() / "warptune-XXXXXX");
    std::array<int, 2> ends{};
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()) != 0)
        fail_with_errno("socketpair");
    const bool made = mkdtemp(name.data()) != nullptr;
    path_ = name;
    keeper_ = made ? fork() : -1;
    if (keeper_ == 0) keep_folder(ends[1], path_);
    const int error = errno;
    close(ends[1]);
    socket_ = ends[0];
    if (keeper_ > 0) return;
    close(socket_);
    if (made) rmdir(name.c_str());
    throw std::system_error(error, std::generic_category(),
                            "cannot make a temporary folder for nvcc, " + name);
}

ToolFolder::~ToolFolder() {
    shutdown(socket_, SHUT_RDWR);
    close(socket_);
    wait_for(keeper_);
}

bool ToolFolder::write(std::string_view name, std::string_view bytes) const {
    std::ofstream file(path_ / name, std::ios::binary);
    file << bytes << std::flush;
    return file.good();
}

std::string ToolFolder::read(std::string_view name) const {
    std::ostringstream bytes;
    bytes << std::ifstream(path_ / name, std::ios::binary).rdbuf();
    return std::move(bytes).str();
}

void ToolFolder::tell_keeper(pid_t group) const {
    send(socket_, &group, sizeof group, MSG_NOSIGNAL);
}

ToolResult ToolFolder::run(const std::vector<std::string>& words) const {
    // The folder goes by a name that no shell can misread, and messages are in English.
    std::vector<std::string> variables{"TMPDIR=.", "LC_ALL=C"};
    for (char** variable = environ; *variable; variable++) {
        const std::string_view text = *variable;
        if (!text.starts_with("TMPDIR=") && !text.starts_with("LC_ALL=")) variables.emplace_back(text);
    }
    std::vector<std::string> copied = words;
    const std::vector<char*> arguments = as_c_list(copied);
    const std::vector<char*> environment = as_c_list(variables);

    const pid_t process = fork();
    if (process < 0) fail_with_errno("cannot start " + words.front());
    if (process == 0) {
        // The keeper hears of the program before it can run, whenever its parent is killed.
        setpgid(0, 0);
        tell_keeper(getpid());
        const int output = chdir(path_.c_str()) == 0 ? creat(output_file.data(), 0600) : -1;
        if (output >= 0 && dup2(output, STDOUT_FILENO) >= 0 && dup2(output, STDERR_FILENO) >= 0)
            execve(arguments.front(), arguments.data(), environment.data());
        _exit(cannot_start_status);
    }
    const int status = wait_for(process);
    if (!WIFEXITED(status)) kill(-process, SIGKILL);
    tell_keeper(0);
    using Ending = ToolResult::Ending;
    return {status == 0         ? Ending::succeeded
            : WIFEXITED(status) ? Ending::failed
                                : Ending::killed,
            read(output_file)};
}

}  // namespace warptune
