// `warptune results`
#include <fmt/format.h>

#include "core/input_error.hpp"
#include "tools/warptune/commands.hpp"
#include "tools/warptune/common_options.hpp"
#include "tools/warptune/lookup_options.hpp"
#include "tools/warptune/output_option.hpp"
#include "tools/warptune/results_text.hpp"
#include "tools/warptune/text.hpp"

namespace warptune {
namespace {

void write_results(const CommandLine& line) {
    const std::filesystem::path file = output_file(line);
    const bool named_t4 = file.extension() == ".json" || file.extension() == ".t4";
    const std::string format = line.text("format").value_or(named_t4 ? "t4" : "csv");
    if (format != "csv" && format != "t4")
        throw InputError(fmt::format("--format takes csv or t4, not '{}'", format));

    const Answer answer = look_up(line);
    const Run& run = answer.run;
    if (run.subject.sizes != answer.sizes)
        throw InputError(
            fmt::format("'{}' has no measurements at {}; `warptune db list` shows the sizes that it has",
                        run.subject.name, assignments_text(answer.sizes)));
    const std::vector<Measurement> measurements = Catalog(database_file(line)).measurements(run.id);
    write_output(file, format == "csv" ? results_csv(run, measurements) : results_t4(run, measurements));
    fmt::print(stderr, "Wrote {} measurements of {} on {}\n", measurements.size(), run.subject.name,
               device_text(run.device));
}

}  // namespace

Command results_command() {
    const Options own{output_option,
                      {"format", "F", "csv or t4; default: t4 for a .json or .t4 file, else csv"}};
    Options lookup = lookup_options();
    std::erase_if(lookup, [](const Option& option) { return option.name == "relaid"; });
    return {"results", "NAME", "Write every stored measurement as CSV or T4", own + lookup, write_results};
}

}  // namespace warptune
