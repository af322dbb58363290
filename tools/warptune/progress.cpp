#include "tools/warptune/progress.hpp"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <cstdlib>

#include "core/units.hpp"

namespace warptune {
namespace {

constexpr const char* clear_line = "\r\x1b[K";
constexpr int bar_width = 20;

std::string best_so_far(const Progress& progress) {
    std::string text;
    for (const auto& [label, time_us] :
         {std::pair{"best", progress.best_us}, std::pair{"re-laid", progress.best_relaid_us}})
        if (time_us)
            text +=
                fmt::format(", {} {} ({:.2f}x)", label, time_text(*time_us), progress.original_us / *time_us);
    return text;
}

std::size_t terminal_columns() {
    winsize size{};
    return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 1 ? size.ws_col : 80;
}

}  // namespace

ProgressDisplay::ProgressDisplay(bool replayed) : replayed_(replayed) {
    const char* kind = std::getenv("TERM");
    on_terminal_ = isatty(STDERR_FILENO) && !(kind && kind == std::string_view("dumb"));
}

ProgressDisplay::~ProgressDisplay() {
    if (on_terminal_) std::fputs(clear_line, stderr);
}

void ProgressDisplay::show(const Progress& progress) {
    const std::string best = best_so_far(progress);
    const double interval_s = on_terminal_ ? 0.1 : best != shown_best_ ? 1 : 5;
    if (progress.tried == 0 || progress.elapsed_s < shown_at_s_ + interval_s) return;
    shown_at_s_ = progress.elapsed_s;
    shown_best_ = best;

    std::string line = fmt::format("{}{:.0f} s: {} tried{}", replayed_ ? "replay " : "", progress.elapsed_s,
                                   progress.tried, best);
    if (progress.failed > 0) line += fmt::format(", {} failed", progress.failed);
    if (!on_terminal_) return fmt::print(stderr, "{}\n", line);
    // A line that wraps cannot be drawn over.
    line =
        fmt::format("[{:<{}}] {}", std::string(static_cast<std::size_t>(progress.fraction * bar_width), '#'),
                    bar_width, line);
    fmt::print(stderr, "{}{}", clear_line, line.substr(0, terminal_columns() - 1));
}

}  // namespace warptune
