// `warptune capture`
#include <fmt/format.h>

#include "tools/capturing.hpp"
#include "tools/commands.hpp"
#include "tools/common_options.hpp"
#include "tuner/problem/units.hpp"

namespace warptune {
namespace {

void run_capture(const CommandLine& line) {
    const capture::Capture captured = capture_from_program(line);
    fmt::print("Wrote {}, with {} of data. Replaying {} gives the program's own output.\n",
               captured.problem_file.string(), bytes_text(captured.data_bytes), captured.kernel);
}

}  // namespace

Command capture_command() {
    return {"capture", "SOURCE -- PROGRAM", "Keep one launch of a program as a problem file with its data",
            capture_options() + only(problem_options(), {"tolerance", "include,I", "define,D", "nvrtc"}),
            run_capture};
}

}  // namespace warptune
