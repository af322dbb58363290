// The default strategy: proposes what a model of the results so far finds most promising.
#pragma once

#include <optional>
#include <vector>

#include "search/strategies/climb.hpp"
#include "search/strategies/forecast.hpp"
#include "search/strategies/results.hpp"
#include "search/strategies/untried.hpp"

namespace warptune {

// The model is built anew every few dozen tries, from a bounded choice of results and candidates, and
// updated in between. So a proposal costs the same after thousands of results.
class ModelSearch final : public StepwiseStrategy {
public:
    ModelSearch(const Space& space, const StrategyOptions& options);

    void begin(const Opening& opening) override { climb_.emplace(opening, untried_, results_, pending_); }
    bool converged() const override;

private:
    std::optional<Config> propose() override;
    void asked(const Config& config) override;
    void learn(const Config& config, double time) override;

    std::optional<Config> opening_move();
    std::optional<Config> modelled_move();
    std::optional<std::size_t> draw_rivalry();
    std::optional<Config> rival_move();
    void rebuild();
    void fit_covariance();
    void fill_pool();
    void widen_pool();
    bool is_worth_drawing(const Config& config) const;
    void offer(std::vector<Config> configs);

    Config mutant(Config config, std::size_t changes);
    std::optional<Config> offspring();

    Covariance covariance_;
    std::optional<std::vector<Config>> listed_;  // a small space, less what was tried at the last rebuild
    std::size_t patience_ = 0;

    ResultLog results_;
    std::vector<Config> pending_;  // the latest of them, oldest first
    std::size_t turns_ = 0;
    bool used_up_ = false;
    std::optional<Climb> climb_;

    std::optional<Forecast> forecast_;  // none: to be built for the next proposal
    std::size_t rebuild_at_tries_ = 0;
    std::size_t rebuild_at_results_ = 0;
    std::vector<std::size_t> modelled_;  // results, in the order that the forecast observed them
    bool scores_stale_ = false;
    bool pool_complete_ = false;

    std::optional<std::size_t> centre_;  // the result that near_best_ surrounds
    std::vector<Config> near_best_;
    Config last_choice_;
};

}  // namespace warptune
