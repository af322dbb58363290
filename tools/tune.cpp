// `warptune tune`
#include "tools/commands.hpp"
#include "tools/common_options.hpp"
#include "tools/tuning.hpp"

namespace warptune {
namespace {

void run_tune(const CommandLine& line) {
    tune_problems(line, load_problems(line));
}

}  // namespace

Command tune_command() {
    return {"tune", "PROBLEM", "Find and store the fastest variant of a template or a problem file",
            tuning_options() + problem_options() + Options{database_option, json_option}, run_tune};
}

}  // namespace warptune
