// The configurations to choose from: knobs, their values, and the constraints between them.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <random>
#include <string>
#include <vector>

#include "core/expression.hpp"

namespace warptune {

struct Knob {
    std::string name;
    std::vector<Value> values;  // numbers are ordered, strings are not; the first is the default
};

// For each knob, the index of its value.
using Config = std::vector<std::uint16_t>;

struct ConfigHash {
    std::size_t operator()(const Config& config) const;
};

// Cheap to make and to copy, however many points it has, and safe to share between threads.
// A constraint that cannot be evaluated for a configuration which no other constraint rules out is an
// InputError from whichever member meets that configuration.
class Space {
public:
    // Constraints may use the knobs and `constants`; any other name is an InputError.
    explicit Space(std::vector<Knob> knobs, const std::vector<Expression>& constraints = {},
                   const Scope& constants = {});

    Space where(const Expression& constraint) const;  // a part of this space
    Space only(std::vector<Config> configs) const;    // these and no others, as in a recording

    const std::vector<Knob>& knobs() const;
    bool well_formed(const Config& config) const;  // has a value for each knob; constraints aside
    bool contains(const Config& config) const;
    // The first condition that rules it out, with the constants put in.
    std::optional<Expression> broken_constraint(const Config& config) const;

    struct Size {
        double count = 0;
        bool exact = true;  // else estimated by sampling
    };
    Size size() const;

    // Every configuration, in a fixed order, or nothing if that would be over `limit` or take long.
    std::optional<std::vector<Config>> list(std::size_t limit) const;
    // Nothing if the constraints seem to leave no configuration.
    std::optional<Config> sample(std::mt19937_64& random) const;
    // The valid configurations that differ in one knob.
    std::vector<Config> neighbours(const Config& config) const;
    // A valid configuration near `config` with the same value of knob `keep`: changing one knob
    // often forces others. Nothing if a short search finds none.
    std::optional<Config> repair(Config config, std::size_t keep, std::mt19937_64& random) const;
    // The same, by setting knobs that are not `kept` back to their first values. Nothing if that cannot do
    // it.
    std::optional<Config> settle(Config config, const std::vector<bool>& kept) const;

    std::string describe(const Config& config) const;  // "BLOCK=32, LOAD=ldg"
    Scope values(const Config& config) const;
    // Nothing if a knob is missing or has a value that it cannot take. Constraints are not checked.
    std::optional<Config> find(const Scope& values) const;

private:
    struct State;
    std::shared_ptr<const State> state_;
};

}  // namespace warptune
