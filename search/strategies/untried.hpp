// What every strategy needs: which configurations have been handed out, and a supply of others.
#pragma once

#include <optional>
#include <random>
#include <unordered_set>
#include <vector>

#include "search/strategy.hpp"

namespace warptune {

class Untried {
public:
    Untried(Space space, const StrategyOptions& options);

    const Space& space() const { return space_; }
    std::mt19937_64& random() { return random_; }

    bool tried(const Config& config) const { return tried_.contains(config); }
    // False if it had been tried already.
    bool mark(const Config& config) { return tried_.insert(config).second; }

    void add_hints(const std::vector<Config>& later);

    // These give an untried configuration without marking it, or nothing if there is none.
    std::optional<Config> next_hint();
    std::optional<Config> next_random();
    std::optional<Config> next_in_order();  // in random order, if the space is too large to list

    // `config` with one knob changed, and any others that the constraints then force. It may have been
    // tried.
    std::optional<Config> changed(Config config, std::size_t knob, std::size_t value);
    // The untried results of every such change, shuffled. A knob with very many values gives a sample.
    std::vector<Config> around(const Config& config);

    // Takes the last untried item off a stack.
    std::optional<Config> pop_untried(std::vector<Config>& stack) const;

private:
    void list_remaining(bool shuffled);

    Space space_;
    std::mt19937_64 random_;
    std::vector<Config> hints_;  // a stack
    std::unordered_set<Config, ConfigHash> tried_;
    bool listing_tried_ = false;
    std::optional<std::vector<Config>> remaining_;  // a stack
};

// A strategy that starts with the hints and then proposes one configuration at a time.
class StepwiseStrategy : public Strategy {
public:
    StepwiseStrategy(const Space& space, const StrategyOptions& options) : untried_(space, options) {}

    void begin(const Opening& opening) override { untried_.add_hints(opening.seeds); }
    std::vector<Config> ask(std::size_t count) final;
    void tell(const Config& config, std::optional<double> time) final;

protected:
    // An untried configuration, or nothing if the space is used up.
    virtual std::optional<Config> propose() = 0;
    virtual void asked(const Config&) {}
    // The configuration is in the space, and the time is positive, or infinite for a failure.
    virtual void learn(const Config&, double) {}

    Untried untried_;
};

}  // namespace warptune
