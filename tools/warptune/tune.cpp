// `warptune tune`
#include <fmt/format.h>

#include "core/input_error.hpp"
#include "core/units.hpp"
#include "tools/warptune/capturing.hpp"
#include "tools/warptune/commands.hpp"
#include "tools/warptune/common_options.hpp"
#include "tools/warptune/tuning.hpp"

namespace warptune {
namespace {

void refuse_options(const CommandLine& line, const std::vector<std::string>& names, std::string_view why) {
    for (const std::string& name : names)
        if (line.has(name)) throw InputError(fmt::format("--{} {}", name, why));
}

void tune_program(const CommandLine& line) {
    refuse_options(line, {"size", "input", "data", "replay", "recording"},
                   "does not go with a program, which gives the sizes and the data itself");
    if (one_of_several_ranks(line))
        throw InputError(
            "several ranks cannot each run the program; run `warptune capture` once, and tune its problem "
            "file");
    read_session_options(line);  // refuses a wrong one now, and not after the program has run twice
    const capture::Capture captured = capture_from_program(line);
    fmt::print(stderr, "Kept the launch in {} ({}), to tune again or to edit\n",
               captured.problem_file.string(), bytes_text(captured.data_bytes));
    tune_problems(line, {load_problem(captured.problem_file.string())});
}

void run_tune(const CommandLine& line) {
    if (line.operands().size() > 1 && !line.after_dashes().empty()) return tune_program(line);
    refuse_options(line, {"kernel", "launch", "name", "output"},
                   "goes with a program, as in: warptune tune app.cu -- ./app");
    tune_problems(line, load_problems(line));
}

}  // namespace

Command tune_command() {
    return {"tune", "PROBLEM | SOURCE -- PROGRAM",
            "Find and store the fastest variant of a template, a problem file or a program's kernel",
            tuning_options() + problem_options() + capture_options() + Options{database_option, json_option},
            run_tune};
}

}  // namespace warptune
