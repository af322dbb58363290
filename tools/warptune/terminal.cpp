#include "tools/warptune/terminal.hpp"

#include <fmt/format.h>

#include "core/units.hpp"
#include "tools/warptune/interrupt.hpp"
#include "tools/warptune/text.hpp"

namespace warptune {
namespace {

constexpr std::size_t most_listed_kernels = 12;
constexpr std::size_t longest_kernel_name = 70;

}  // namespace

void TerminalObserver::on_note(const std::string& text) {
    fmt::print(stderr, "note: {}\n", text);
}

void TerminalObserver::on_warning(const std::string& text) {
    fmt::print(stderr, "warning: {}\n", text);
}

void TerminalObserver::on_gpu_busy() {
    if (!has_told_of_turns_.test_and_set())
        std::fputs("Another warptune is using this GPU; taking turns with it.\n", stderr);
}

bool TerminalObserver::stop_requested() {
    return interrupted();
}

// On every rank, since a launcher signals them all.
void TerminalObserver::on_ready() {
    end_search_on({SIGINT, SIGTERM});
}

void TerminalObserver::on_run_start(const RunStart& start) {
    fmt::print(stderr, "Tuning {} on {}{}\n", start.problem, device_text(start.device),
               start.gpus == 1
                   ? ""
                   : fmt::format(", with {} {}", start.gpus, start.across_ranks ? "ranks" : "GPUs"));
    display_.emplace(start.device.replayed);
}

void TerminalObserver::on_progress(const Progress& progress) {
    if (display_) display_->show(progress);
}

void TerminalObserver::on_run_end(const RunResult& /*result*/) {
    display_.reset();
}

void TerminalObserver::on_run_failed(const std::string& why) {
    display_.reset();
    fmt::print(stderr, "  failed: {}\n", why);
}

void TerminalObserver::on_capture_note(const std::string& text) {
    fmt::print(stderr, "warptune: {}\n", text);
}

// Ctrl-C ends the program alone. A handler, unlike SIG_IGN, is not handed on to it.
void TerminalObserver::on_program_running(bool running) {
    if (running)
        usual_ctrl_c_ = std::signal(SIGINT, [](int) {});
    else
        std::signal(SIGINT, usual_ctrl_c_);
}

void TerminalObserver::on_kernels_timed(const std::vector<capture::ListedKernel>& kernels) {
    double all_ns = 0;
    for (const capture::ListedKernel& kernel : kernels) all_ns += static_cast<double>(kernel.time.total_ns);
    const auto time_of = [](std::uint64_t time_ns) { return time_text(static_cast<double>(time_ns) / 1000); };
    Table table{{"GPU time", "Share", "Launches", "Each", "Kernel"}};
    for (const auto& [name, declaration, time, in_source] : kernels) {
        if (table.size() > most_listed_kernels) break;
        table.push_back(
            {time_of(time.total_ns),
             fmt::format("{:.0f}%", 100 * static_cast<double>(time.total_ns) / std::max(all_ns, 1.0)),
             std::to_string(time.launches),
             time_of(time.shortest_ns) + (time.launches > 1 ? " to " + time_of(time.longest_ns) : ""),
             name.substr(0, longest_kernel_name) + (name.size() > longest_kernel_name ? "..." : "") +
                 (in_source ? "" : " (not a candidate)")});
    }
    fmt::print(stderr, "{}", table_text(table));
    if (kernels.size() > most_listed_kernels)
        fmt::print(stderr, "  and {} more\n", kernels.size() - most_listed_kernels);
}

void TerminalObserver::on_captured(const capture::Capture& captured) {
    fmt::print(stderr, "Kept the launch in {} ({}), to tune again or to edit\n",
               captured.problem_file.string(), bytes_text(captured.data_bytes));
}

}  // namespace warptune
