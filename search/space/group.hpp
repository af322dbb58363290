// Knobs that constraints tie together. A space is the product of its groups, so each is counted,
// listed and sampled alone.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <random>
#include <vector>

#include "search/space/constraint.hpp"

namespace warptune {

// A member is an assignment of the group's knobs that breaks no constraint. One for which a
// constraint is faulty counts as a member: whether that is an error depends on the other groups.
class KnobGroup {
public:
    static std::vector<std::shared_ptr<const KnobGroup>> partition(const std::vector<Knob>& knobs,
                                                                   const Constraints& constraints);
    KnobGroup(const std::vector<Knob>& knobs, Constraints constraints,
              const std::vector<std::size_t>& indices);

    struct Members {
        std::size_t count = 0;
        std::vector<std::uint16_t> values;  // member after member
        std::optional<std::size_t> faulty;  // the first such member
    };

    // Nothing if there are over `limit` or it would take long.
    std::optional<Members> list(std::size_t limit) const;
    // The same with a standard limit, worked out once.
    const std::optional<Members>& census() const;
    // Without a census.
    double estimated_count() const;

    // These set the group's knobs in `config` and leave the rest.
    void put(const Members& members, std::size_t member, Config& config) const;
    bool sample(std::mt19937_64& random, Config& config) const;

private:
    struct Walk;

    Verdict check_level(std::size_t level, const Config& config, std::uint64_t& steps) const;
    bool walk_from(std::size_t level, bool faulty, Walk& walk) const;
    void draw_value(std::mt19937_64& random, std::size_t level, Config& config) const;
    bool draw_evenly(std::mt19937_64& random, Config& config) const;
    bool descend(std::mt19937_64& random, std::uint64_t steps, Config& config) const;
    bool climb(std::mt19937_64& random, std::uint64_t max_steps, Config& config) const;
    double probe(std::mt19937_64& random, std::uint64_t& steps) const;
    const std::optional<Config>& anchor() const;
    void wander(std::mt19937_64& random, Config& config) const;

    std::size_t width_;                // of a whole configuration
    std::vector<std::size_t> order_;   // the knobs, in the order that they are assigned
    std::vector<std::size_t> counts_;  // of their values
    std::vector<Constraints> ready_;   // [n]: those that can be checked once n knobs are assigned

    mutable std::once_flag counted_, estimated_, anchored_;
    mutable std::optional<Members> census_;
    mutable double estimate_ = 0;
    mutable double estimated_steps_ = 0;
    mutable std::optional<Config> anchor_;
};

}  // namespace warptune
