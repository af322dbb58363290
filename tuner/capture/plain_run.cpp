#include "tuner/capture/plain_run.hpp"

#include <fstream>
#include <sstream>

namespace warptune::capture {
namespace {

std::string last_lines_of(const std::filesystem::path& path) {
    constexpr std::streamoff most_bytes = 1 << 20;
    std::ifstream file(path, std::ios::binary | std::ios::ate);
    const std::streamoff skipped_bytes = std::max<std::streamoff>(file.tellg() - most_bytes, 0);
    file.seekg(skipped_bytes);
    if (skipped_bytes > 0) file.ignore(most_bytes, '\n');
    std::ostringstream text;
    text << file.rdbuf();
    if (!text.view().empty() && !text.view().ends_with('\n')) text << '\n';
    return text.str();
}

}  // namespace

PlainRun run_plainly(const UsersProgram& program, const std::optional<std::filesystem::path>& database) {
    const RunFolder folder;
    Variables variables = variables_of_run(program, folder.path, database);
    variables.erase("WARPTUNE_PATCH");  // a patched program keeps its patches, as it does under `run`
    if (!database)
        std::erase_if(variables, [](const auto& variable) { return variable.first.starts_with("LD_"); });
    GpuTurn turn(program, folder.path);
    const OutputFiles files{folder.path / "out", folder.path / "err"};
    PlainRun run{run_to_its_end(program, std::move(variables), turn, files),
                 last_lines_of(files.out) + last_lines_of(files.err)};
    if (!run.ending.empty()) std::fwrite(run.output.data(), 1, run.output.size(), stderr);
    return run;
}

}  // namespace warptune::capture
