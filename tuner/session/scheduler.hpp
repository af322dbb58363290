// Shares one search's configurations out among its evaluators, so that each is measured once.
#pragma once

#include <deque>
#include <functional>
#include <map>
#include <optional>

#include "tuner/session/evaluator.hpp"

namespace warptune {

// One GPU's part in a search.
struct GpuShare {
    std::size_t measured = 0;
    double original_us = 0;  // 0 if it measured nothing
    std::string why_lost;
};

class Scheduler {
public:
    // Up to that many configurations; none if there are no more for now.
    using Source = std::function<std::vector<Config>(std::size_t)>;

    // The first evaluator is this process's. `most_configs` is the search's budget.
    Scheduler(const std::vector<Evaluator*>& evaluators, std::optional<std::size_t> most_configs);

    // Gives each evaluator as much as keeps its GPUs busy.
    void top_up(const Source& source);
    // Waits a moment if there is nothing. Throws once this process has no GPU left for the finals.
    std::vector<Evaluation> collect();

    void stop();
    bool stopped() const;  // and all has been collected

    const std::map<std::string, GpuShare>& shares() const { return shares_; }
    double measuring_s() const;  // the mean over the GPUs

private:
    struct Slot {
        Evaluator* evaluator = nullptr;
        std::vector<Config> outstanding;
        bool stopped = false;
    };

    std::size_t window(const Throughput& throughput) const;
    bool feed(Slot& slot, const Source& source);
    void apply(Slot& slot, Update update, std::vector<Evaluation>& evaluations);

    std::vector<Slot> slots_;
    std::optional<std::size_t> most_configs_;
    std::deque<Config> reassigned_;  // of evaluators that lost their GPUs
    std::map<std::string, GpuShare> shares_;
    std::size_t evaluated_ = 0;
    std::optional<std::string> fatal_loss_;
};

}  // namespace warptune
