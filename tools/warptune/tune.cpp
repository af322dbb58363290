// `warptune tune`
#include "tuner/engine/tune.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <nlohmann/json.hpp>

#include "core/atomic_file.hpp"
#include "tools/warptune/capture_options.hpp"
#include "tools/warptune/commands.hpp"
#include "tools/warptune/common_options.hpp"
#include "tools/warptune/interrupt.hpp"
#include "tools/warptune/summary.hpp"
#include "tools/warptune/terminal.hpp"
#include "tools/warptune/tune_program.hpp"
#include "tools/warptune/tuning_options.hpp"
#include "tuner/cluster/job.hpp"
#include "tuner/cluster/launcher.hpp"

namespace warptune {
namespace {

// Text is printed as each run ends, and JSON when all have.
class ResultPrinter final : public TerminalObserver {
public:
    explicit ResultPrinter(bool json) : json_(json) {}

    void on_run_end(const RunResult& result) override {
        TerminalObserver::on_run_end(result);
        if (!json_) fmt::print("{}{}", std::exchange(gap_, "\n"), summary_text(result));
    }

    void finish(const Outcome& outcome) const {
        if (!json_ || outcome.runs.empty()) return;
        nlohmann::json runs = nlohmann::json::array();
        for (const RunResult& result : outcome.runs) runs.push_back(summary_json(result));
        print_json(outcome.planned_runs == 1 ? runs.front() : runs);
    }

private:
    bool json_;
    const char* gap_ = "";
};

decltype(Request::subject) read_subject(const CommandLine& line) {
    if (line.operands().size() > 1 && !line.after_dashes().empty()) {
        refuse_sizes_and_data(line);
        return read_capture_request(line);
    }
    refuse_options(line, {"kernel", "launch", "name", "output"},
                   "goes with a program, as in: warptune tune app.cu -- ./app");
    return load_problems(line);
}

[[noreturn]] void end_rank(const std::string& failure) {
    if (failure.empty()) _exit(0);
    std::fflush(stdout);
    fmt::print(stderr, "warptune: {}\n", failure);
    _exit(1);
}

void run_tune(const CommandLine& line) {
    if (asks_for_whole_program(line)) return run_tune_program(line);
    refuse_options(line, {"coverage", "source", "compile-commands", "stop-after", "report"},
                   "goes with a whole program, as in: warptune tune -- ./app");
    auto subject = read_subject(line);
    const double rank_timeout_s = line.seconds("rank-timeout").value_or(60);
    // Inside a job, a wrong option gets one message and not one from each rank.
    const auto work = [&](Job* job) {
        Request request = read_request(line);
        request.subject = std::move(subject);
        ResultPrinter printer(line.has("json"));
        const Outcome outcome = job ? tune(request, printer, *job) : tune(request, printer);
        printer.finish(outcome);
        if (const auto file = line.text("record")) write_file_atomically(*file, outcome.recording);
    };
    if (line.has("no-mpi") || launched_ranks() <= 1) return work(nullptr);
    // mpirun answers Ctrl-C by killing the job, but passes this one on.
    end_search_on({SIGUSR1});
    Job::run(rank_timeout_s, end_rank, [&](Job& job) { work(&job); });
}

}  // namespace

Command tune_command() {
    return {"tune", "PROBLEM | [SOURCE] -- PROGRAM",
            "Find and store the fastest variants of a program's kernels, a problem file or a template",
            tuning_options() + problem_options() + whole_program_options() + capture_options() +
                Options{database_option, json_option},
            run_tune};
}

}  // namespace warptune
