// Starts a user's program and waits for its end.
#pragma once

#include "tuner/capture/gpu_turn.hpp"
#include "tuner/capture/if_killed.hpp"

namespace warptune::capture {

using Variables = std::map<std::string, std::string>;

// For one run's files. It goes with this object, or when this process is killed.
class RunFolder {
public:
    RunFolder();
    RunFolder(const RunFolder&) = delete;
    RunFolder& operator=(const RunFolder&) = delete;
    ~RunFolder();

    const std::filesystem::path path;

private:
    const IfKilled remover_ = IfKilled::remove_folder(path);
};

// The program's own, and those that put the database's winners in place, or none. `folder` is the run's.
Variables variables_of_run(const UsersProgram& program, const std::filesystem::path& folder,
                           const std::optional<std::filesystem::path>& database);

struct Exit {
    std::string ending;  // "exit status 3"; empty if it succeeded
    bool was_interrupted = false;
};

// In one file, a line of standard error could split one of the buffered standard output.
struct OutputFiles {
    std::filesystem::path out, err;
};

// The variables are added to this process's. Without files, both its outputs go to standard error. It ends if
// this process is killed. Throws InputError if it cannot start.
Exit run_to_its_end(const UsersProgram& program, Variables variables, GpuTurn& turn,
                    const std::optional<OutputFiles>& outputs = {});

}  // namespace warptune::capture
