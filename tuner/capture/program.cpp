#include "tuner/capture/program.hpp"

#include <fmt/format.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstring>
#include <fstream>

#include "core/input_error.hpp"

namespace warptune::capture {
namespace {

std::optional<std::filesystem::path> cupti_beside(const std::filesystem::path& nvrtc) {
    for (const char* place : {".", "../extras/CUPTI/lib64", "../../../extras/CUPTI/lib64"}) {
        std::error_code missing;
        for (const auto& entry : std::filesystem::directory_iterator(nvrtc.parent_path() / place, missing))
            if (entry.path().filename().string().starts_with("libcupti.so")) return entry.path();
    }
    return std::nullopt;
}

std::vector<std::string> injecting_environment(const UsersProgram& program,
                                               const std::filesystem::path& folder) {
    std::map<std::string, std::string> values;
    if (const auto cupti = cupti_beside(program.nvrtc)) values[cupti_variable] = cupti->string();
    for (char** entry = environ; *entry; entry++)
        if (const char* equals = std::strchr(*entry, '='))
            values[{*entry, static_cast<std::size_t>(equals - *entry)}] = equals + 1;
    values["CUDA_INJECTION64_PATH"] = program.library.string();
    values[folder_variable] = std::filesystem::absolute(folder).string();
    std::vector<std::string> entries;
    entries.reserve(values.size());
    for (const auto& [name, value] : values) entries.push_back(fmt::format("{}={}", name, value));
    return entries;
}

std::vector<char*> c_strings(std::vector<std::string>& texts) {
    std::vector<char*> pointers(texts.size() + 1);
    std::ranges::transform(texts, pointers.begin(), [](std::string& text) { return text.data(); });
    return pointers;
}

std::string run_to_its_end(const UsersProgram& program, std::vector<std::string> environment) {
    std::vector<std::string> words = program.words;
    program.on_running(true);
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_adddup2(&files, STDERR_FILENO, STDOUT_FILENO);
    const off_t input_at = lseek(STDIN_FILENO, 0, SEEK_CUR);
    pid_t child = 0;
    const int error = posix_spawnp(&child, words.front().c_str(), &files, nullptr, c_strings(words).data(),
                                   c_strings(environment).data());
    int status = 0;
    while (error == 0 && waitpid(child, &status, 0) < 0 && errno == EINTR) {
    }
    posix_spawn_file_actions_destroy(&files);
    // A second run reads a redirected file from the same place.
    if (input_at >= 0) lseek(STDIN_FILENO, input_at, SEEK_SET);
    program.on_running(false);

    if (error != 0) throw InputError(fmt::format("cannot run {}: {}", words.front(), std::strerror(error)));
    if (WIFSIGNALED(status))
        return fmt::format("signal {} ({})", WTERMSIG(status), strsignal(WTERMSIG(status)));
    return WEXITSTATUS(status) == 0 ? "" : fmt::format("exit status {}", WEXITSTATUS(status));
}

void add_report(Report& all, Report one) {
    if (all.failure.empty()) all.failure = one.failure;
    if (all.namesake.empty()) all.namesake = one.namesake;
    if (!one.captured.empty()) all.changed_bytes = std::move(one.changed_bytes);
    if (all.captured.empty()) all.captured = std::move(one.captured);
    for (const auto& [symbol, time] : one.times) all.times[symbol].add(time);
    all.launches = std::max(all.launches, one.launches);
    all.graph_launches += one.graph_launches;
}

}  // namespace

ProgramRun run_injected(const UsersProgram& program, const std::optional<Request>& request,
                        const std::filesystem::path& folder) {
    if (request && !(std::ofstream(folder / request_file) << nlohmann::json(*request) << std::flush))
        throw std::runtime_error(
            fmt::format("cannot write in {}: {}", folder.string(), std::strerror(errno)));
    ProgramRun run{.ending = run_to_its_end(program, injecting_environment(program, folder))};
    bool was_loaded = false;
    for (const auto& entry : std::filesystem::directory_iterator(folder)) {
        if (entry.path().extension() != report_suffix) continue;
        add_report(run.report, nlohmann::json::parse(std::ifstream(entry.path())));
        was_loaded = true;
    }
    const std::string with_ending = run.ending.empty() ? "" : " with " + run.ending;
    if (!was_loaded)
        throw InputError(fmt::format(
            "{} ended{} before it had started CUDA; see that it runs by itself, and that there is a GPU",
            program.words.front(), with_ending));
    if (!run.report.failure.empty())
        throw InputError(
            fmt::format("cannot capture from {}: {}", program.words.front(), run.report.failure));
    if (run.report.captured.empty() && std::filesystem::exists(folder / claim_file))
        throw InputError(fmt::format("{} ended{} while its launch was being captured", program.words.front(),
                                     with_ending));
    return run;
}

}  // namespace warptune::capture
