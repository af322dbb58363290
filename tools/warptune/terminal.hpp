// Shows on standard error what the engine is doing, and lets Ctrl-C stop it.
#pragma once

#include <atomic>
#include <csignal>
#include <optional>

#include "tools/warptune/progress.hpp"
#include "tuner/engine/observer.hpp"

namespace warptune {

class TerminalObserver : public Observer {
public:
    void on_note(const std::string& text) override;
    void on_warning(const std::string& text) override;
    void on_gpu_busy() override;

    bool stop_requested() override;
    void on_ready() override;
    void on_run_start(const RunStart& start) override;
    void on_progress(const Progress& progress) override;
    void on_run_end(const RunResult& result) override;
    void on_run_failed(const std::string& why) override;

    void on_capture_note(const std::string& text) override;
    void on_program_running(bool running) override;
    void on_kernels_timed(const std::vector<capture::ListedKernel>& kernels) override;
    void on_captured(const capture::Capture& captured) override;

private:
    std::optional<ProgressDisplay> display_;
    std::atomic_flag has_told_of_turns_;
    void (*usual_ctrl_c_)(int) = SIG_DFL;
};

}  // namespace warptune
