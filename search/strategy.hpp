// Decides what to try next. The caller asks for configurations and tells their times, in any order.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "search/space.hpp"

namespace warptune {

// What is known of a problem once its original has run. The times are in the unit of `tell`.
struct Opening {
    std::vector<Config> seeds;  // likely to be good, best first; those outside the space are ignored
    double original_time = 0;
    double overhead_time = 0;             // what a try costs beside its own time
    std::vector<std::size_t> dear_knobs;  // any change of which makes a try cost several times that
};

class Strategy {
public:
    virtual ~Strategy() = default;

    // For a space in which each knob's first value changes nothing. The hints still come first.
    virtual void begin(const Opening& opening) = 0;

    // Up to `count` configurations, none asked for or told before. Many may be outstanding at once.
    // None, with none outstanding, means that the space is used up.
    virtual std::vector<Config> ask(std::size_t count) = 0;

    // No time means that it failed. Results never asked for, as from an earlier run, are welcome.
    virtual void tell(const Config& config, std::optional<double> time) = 0;

    // Whether more tries are unlikely to gain anything.
    virtual bool converged() const { return false; }
};

struct StrategyOptions {
    std::uint64_t seed = 0;
    std::vector<Config> hints;  // good elsewhere, best first; those outside the space are ignored
};

// The first is the default.
const std::vector<std::string>& strategy_names();

// Throws InputError for an unknown name.
std::unique_ptr<Strategy> make_strategy(std::string_view name, const Space& space,
                                        const StrategyOptions& options);

}  // namespace warptune
