#include "search/strategy.hpp"

#include <fmt/format.h>

#include "core/input_error.hpp"
#include "core/suggest.hpp"
#include "search/strategies/local.hpp"
#include "search/strategies/model.hpp"

namespace warptune {
namespace {

// Takes no notice of times.
template <std::optional<Config> (Untried::*next)()>
class BlindSearch final : public StepwiseStrategy {
public:
    using StepwiseStrategy::StepwiseStrategy;

private:
    std::optional<Config> propose() override { return (untried_.*next)(); }
};

}  // namespace

const std::vector<std::string>& strategy_names() {
    static const std::vector<std::string> names{"model", "local", "random", "exhaustive"};
    return names;
}

std::unique_ptr<Strategy> make_strategy(std::string_view name, const Space& space,
                                        const StrategyOptions& options) {
    if (name == "model") return std::make_unique<ModelSearch>(space, options);
    if (name == "local") return std::make_unique<LocalSearch>(space, options);
    if (name == "random") return std::make_unique<BlindSearch<&Untried::next_random>>(space, options);
    if (name == "exhaustive") return std::make_unique<BlindSearch<&Untried::next_in_order>>(space, options);
    std::string known;
    for (const std::string& other : strategy_names()) known += (known.empty() ? "" : ", ") + other;
    throw InputError(fmt::format("unknown strategy '{}' (there are {}){}", name, known,
                                 did_you_mean(name, strategy_names())));
}

}  // namespace warptune
