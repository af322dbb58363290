#include "tools/warptune/capture_options.hpp"

#include "core/input_error.hpp"
#include "tools/warptune/common_options.hpp"

namespace warptune {

Options capture_options() {
    return {{"kernel", "NAME", "of the program's kernels; default: the one with the most GPU time"},
            {"launch", "N", "which of that kernel's launches, from 1; default: the first"},
            {"name", "NAME", "what query and export call the captured problem; default: the source's stem"},
            {"output,o", "FOLDER", "where to keep the captured launch; default: NAME.capture"}};
}

void refuse_sizes_and_data(const CommandLine& line) {
    refuse_options(line, {"size", "input", "data", "replay", "recording"},
                   "does not go with a program, which gives the sizes and the data itself");
}

CaptureRequest read_capture_request(const CommandLine& line) {
    const std::vector<std::string>& program = line.after_dashes();
    const std::vector<std::string>& operands = line.operands();
    if (program.empty() || operands.size() <= program.size())
        throw InputError(
            "give the source file, then --, then the program and its arguments: app.cu -- ./app");
    const ProblemOptions given = read_problem_options(line);
    return {.source = operands.front(),
            .linked_sources = {operands.begin() + 1, operands.end() - std::ssize(program)},
            .program = program,
            .kernel = line.text("kernel").value_or(""),
            .launch = line.number("launch", 1, INT64_MAX).value_or(1),
            .name = line.text("name"),
            .folder = line.text("output"),
            .compiler_options = given.compiler_options,
            .tolerance = given.tolerance};
}

}  // namespace warptune
