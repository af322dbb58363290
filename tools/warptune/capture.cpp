// `warptune capture`
#include <fmt/format.h>

#include "core/units.hpp"
#include "tools/warptune/capturing.hpp"
#include "tools/warptune/commands.hpp"
#include "tools/warptune/common_options.hpp"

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
