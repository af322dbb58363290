#include "tools/warptune/tune_program.hpp"

#include <fmt/format.h>

#include <csignal>
#include <nlohmann/json.hpp>

#include "core/atomic_file.hpp"
#include "core/input_error.hpp"
#include "core/text.hpp"
#include "core/units.hpp"
#include "tools/warptune/capture_options.hpp"
#include "tools/warptune/common_options.hpp"
#include "tools/warptune/report.hpp"
#include "tools/warptune/summary.hpp"
#include "tools/warptune/terminal.hpp"
#include "tools/warptune/tuning_options.hpp"
#include "tuner/cluster/launcher.hpp"
#include "tuner/engine/tune.hpp"
#include "tuner/program/names.hpp"

namespace warptune {
namespace {

volatile std::sig_atomic_t ctrl_c_in_program = 0;

// The table comes at the end, so each search gets one line.
class SearchPrinter final : public TerminalObserver {
public:
    void on_program_running(bool running) override {
        TerminalObserver::on_program_running(running);
        if (!running) return;
        ctrl_c_in_program = 0;
        std::signal(SIGINT, [](int) { ctrl_c_in_program = 1; });
    }

    bool program_was_interrupted() override { return ctrl_c_in_program != 0; }

    void on_run_end(const RunResult& result) override {
        TerminalObserver::on_run_end(result);
        const Winner& best = result.best;
        fmt::print(stderr, "  {} tried in {:.1f} s: {}\n", result.search.tried.size(), result.elapsed_s,
                   best.is_original
                       ? "nothing beat the original"
                       : fmt::format("{} to {} on its own", time_text(best.original_time_us.value),
                                     time_text(best.time_us.value)));
        for (const std::string& warning : result.warnings) on_warning(warning);
    }
};

double read_coverage(const std::string& given) {
    const auto percent =
        parse_number<int>(std::string_view(given).substr(0, given.size() - given.ends_with('%')));
    if (!percent || *percent < 1 || *percent > 100)
        throw InputError(fmt::format("--coverage takes a whole percentage from 1 to 100, not '{}'", given));
    return *percent / 100.0;
}

ProgramRequest read_program_request(const CommandLine& line) {
    refuse_sizes_and_data(line);
    refuse_options(line, {"kernel", "launch", "name"},
                   "goes with one kernel's source, as in: warptune tune app.cu -- ./app");
    const ProblemOptions given = read_problem_options(line);
    const std::vector<std::string>& places = line.all("source");
    ProgramRequest wanted{.program = line.after_dashes(),
                          .sources = {.compile_commands = line.text("compile-commands"),
                                      .places = {places.begin(), places.end()},
                                      .compiler_options = given.compiler_options},
                          .folder = line.text("output"),
                          .tolerance = given.tolerance};
    if (const auto coverage = line.text("coverage")) wanted.coverage = read_coverage(*coverage);
    if (line.has("stop-after"))
        wanted.stop_after_s = line.text("stop-after") == "never" ? std::nullopt : line.seconds("stop-after");
    return wanted;
}

// The results are stored and printed by now, and are worth more than the page.
void write_report(const program::ProgramResult& result, const std::filesystem::path& database,
                  const std::filesystem::path& file) try {
    write_file_atomically(file, program_report(result, database));
    fmt::print(stderr, "Wrote {}\n", file.string());
} catch (const std::runtime_error& error) {
    fmt::print(stderr, "warning: there is no report: {}\n", error.what());
}

}  // namespace

Options whole_program_options() {
    return {
        {"coverage", "PERCENT", "of the program's GPU time, that the tuned kernels make up; default: 95"},
        {"source", "PATH", "a file or folder with the program's sources; repeat it for several"},
        {"compile-commands", "FILE", "the build's compile_commands.json; default: one near the program"},
        {"stop-after", "TIME", "end the program this long after its first launch, or never; default: 10s"},
        {"report", "FILE", "the program's HTML report; default: PROGRAM.warptune.html"}};
}

// A problem may follow `--` too.
bool asks_for_whole_program(const CommandLine& line) {
    const std::vector<std::string>& words = line.after_dashes();
    if (words.empty() || line.operands().size() != words.size()) return false;
    const std::string& first = words.front();
    return words.size() > 1 || !(first.ends_with(".toml") || first.ends_with(".json") ||
                                 std::ranges::count(template_names(), first) > 0);
}

void run_tune_program(const CommandLine& line) {
    if (launched_ranks() > 1 && !line.has("no-mpi"))
        throw InputError(
            "several ranks cannot each tune the program; start one warptune, outside the launcher");
    Request request = read_request(line);
    request.subject = read_program_request(line);
    if (!line.has("budget")) request.budget = default_program_budget;
    const std::string report =
        line.text("report").value_or(program::name_of_program(line.after_dashes()) + ".warptune.html");

    SearchPrinter printer;
    const program::ProgramResult result = tune(request, printer).program.value();
    if (line.has("json"))
        print_json(summary_json(result));
    else
        fmt::print("{}", summary_text(result));
    std::fflush(stdout);
    write_report(result, request.database, report);
}

}  // namespace warptune
