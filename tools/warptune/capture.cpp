// `warptune capture`
#include <fmt/format.h>

#include "core/units.hpp"
#include "tools/warptune/capture_options.hpp"
#include "tools/warptune/commands.hpp"
#include "tools/warptune/common_options.hpp"
#include "tools/warptune/terminal.hpp"
#include "tuner/engine/capture.hpp"

namespace warptune {
namespace {

void run_capture(const CommandLine& line) {
    const CaptureRequest request = read_capture_request(line);
    TerminalObserver terminal;
    const capture::Capture captured = capture_program(request, read_compile_limits(line), terminal);
    fmt::print("Wrote {}, with {} of data. Replaying {} gives the program's own output.\n",
               captured.problem_file.string(), bytes_text(captured.data_bytes), captured.kernel);
}

}  // namespace

Command capture_command() {
    return {
        "capture", "SOURCE -- PROGRAM", "Keep one launch of a program as a problem file with its data",
        capture_options() + only(problem_options(), {"tolerance", "include,I", "define,D", "nvcc", "nvrtc"}),
        run_capture};
}

}  // namespace warptune
