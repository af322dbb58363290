#include "tuner/capture/spawn.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <thread>

#include "core/environment.hpp"
#include "core/input_error.hpp"
#include "tuner/worker/worker.hpp"

namespace warptune::capture {
namespace {

std::string new_temporary_folder() {
    std::string path = std::filesystem::temp_directory_path() / "warptune-XXXXXX";
    if (!mkdtemp(path.data()))
        throw std::runtime_error(fmt::format("cannot make {}: {}", path, std::strerror(errno)));
    return path;
}

std::vector<std::string> environment_with(Variables variables) {
    for (char** entry = environ; *entry; entry++)
        if (const char* equals = std::strchr(*entry, '='))
            variables.try_emplace({*entry, static_cast<std::size_t>(equals - *entry)}, equals + 1);
    std::vector<std::string> entries;
    entries.reserve(variables.size());
    for (const auto& [name, value] : variables) entries.push_back(fmt::format("{}={}", name, value));
    return entries;
}

std::vector<char*> c_strings(std::vector<std::string>& texts) {
    std::vector<char*> pointers(texts.size() + 1);
    std::ranges::transform(texts, pointers.begin(), [](std::string& text) { return text.data(); });
    return pointers;
}

}  // namespace

RunFolder::RunFolder() : path(new_temporary_folder()) {}

RunFolder::~RunFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path, ignored);
}

Variables variables_of_run(const UsersProgram& program, const std::filesystem::path& folder,
                           const std::optional<std::filesystem::path>& database) {
    Variables variables = program.variables;
    variables.try_emplace(run_options_variable, database ? "quiet" : "off");
    if (database) variables[database_variable] = std::filesystem::absolute(*database);
    // A tuner within the program must not wait for the turn that the program has.
    variables[lock_folder_variable] = std::filesystem::absolute(folder);
    return variables;
}

Exit run_to_its_end(const UsersProgram& program, Variables variables, GpuTurn& turn,
                    const std::optional<OutputFiles>& outputs) {
    std::vector<std::string> words = program.words;
    std::vector<std::string> environment = environment_with(std::move(variables));
    program.on_running(true);
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    if (outputs) {
        constexpr int flags = O_WRONLY | O_CREAT | O_APPEND;
        posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, outputs->out.c_str(), flags, 0600);
        posix_spawn_file_actions_addopen(&files, STDERR_FILENO, outputs->err.c_str(), flags, 0600);
    } else {
        posix_spawn_file_actions_adddup2(&files, STDERR_FILENO, STDOUT_FILENO);
    }
    const off_t input_at = lseek(STDIN_FILENO, 0, SEEK_CUR);
    pid_t child = 0;
    const int error = posix_spawnp(&child, words.front().c_str(), &files, nullptr, c_strings(words).data(),
                                   c_strings(environment).data());
    int status = 0;
    if (error == 0) {
        const IfKilled ender = IfKilled::end_process(child);
        while (waitpid(child, &status, WNOHANG) == 0) {
            turn.give_if_asked();
            std::this_thread::sleep_for(std::chrono::milliseconds(2));
        }
    }
    posix_spawn_file_actions_destroy(&files);
    // A second run reads a redirected file from the same place.
    if (input_at >= 0) lseek(STDIN_FILENO, input_at, SEEK_SET);
    program.on_running(false);

    if (error != 0) throw InputError(fmt::format("cannot run {}: {}", words.front(), std::strerror(error)));
    return {status == 0 ? "" : wait_status_text(status), WIFSIGNALED(status) && WTERMSIG(status) == SIGINT};
}

}  // namespace warptune::capture
