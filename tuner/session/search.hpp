// Feeds the evaluators from the strategies, and stores each result as it comes, until the budget is spent.
#pragma once

#include "search/strategy.hpp"
#include "tuner/session/session.hpp"

namespace warptune {

class Search {
public:
    // Takes in what earlier runs measured, and starts compiling.
    Search(const Tools& tools, Store& store, RunId run, const SessionOptions& options,
           const std::vector<Evaluator*>& evaluators);

    // The other GPUs' times are brought to the scale of this one, which has been prepared.
    SearchResult run(const std::string& gpu, const Baseline& baseline,
                     const std::vector<Bottleneck>& bottlenecks);

private:
    // Drop-in and re-laid variants are searched apart: one model of both would spend its tries on the faster
    // kind.
    struct Part {
        std::unique_ptr<Strategy> strategy;
        std::size_t asked = 0;
        std::size_t outstanding = 0;
        bool dry = false;  // it had nothing to propose, and has heard nothing since
        std::optional<double> best_us;
        double spent_us = 0;  // on one launch of each variant of this run
    };

    bool is_relaid(const Scope& values) const;
    std::vector<Config> hints() const;
    void begin(const Baseline& baseline, const std::vector<Bottleneck>& bottlenecks);
    bool still_holds(const Measurement& stored) const;
    void take(Tried tried, double scale = 1);
    void take_guess(Tried tried);
    void confirm_guesses(const Baseline& baseline);
    Part* next_part();
    std::vector<Config> ask(std::size_t count);
    void top_up();
    std::optional<Ending> ending(const Baseline& baseline, double searched_s);
    void report(const Baseline& baseline) const;

    Tools tools_;
    Store& store_;
    RunId run_;
    const SessionOptions& options_;
    Space space_;
    std::array<Part, 2> parts_;  // drop-in, re-laid
    SearchResult result_;
    std::vector<Tried> guesses_;
    std::size_t failed_ = 0;
    bool has_seeds_;          // then nothing is asked for until the original has run
    double original_us_ = 0;  // if so
    const Evaluator& local_;
    Scheduler scheduler_;
};

}  // namespace warptune
