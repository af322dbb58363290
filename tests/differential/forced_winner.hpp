// Stores a configuration as the winner without measuring it, so that no verification stands in its way.
#pragma once

#include "db/catalog.hpp"
#include "tests/differential/harness.hpp"
#include "tuner/generator/generator.hpp"

namespace warptune::differential {

struct ForcedWinner {
    std::string why_not;  // a route's status and detail, if it is not ok; nothing is then stored
    std::filesystem::path database;
    Answer answer;

    const Plan& plan() const { return answer.winner.plan; }
    bool is_relaid() const { return !plan().layouts.empty(); }
};

// In a database of its own, in that folder. One that fixes scalars gets itself without them as a general
// route.
ForcedWinner force_winner(Harness& harness, const Generator& generator, const Config& config,
                          const std::filesystem::path& folder);
ForcedWinner force_winner(Harness& harness, const Generator& generator, const std::vector<Variant>& routes,
                          const std::filesystem::path& folder);

}  // namespace warptune::differential
