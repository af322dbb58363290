// The winners that came from programs' kernels, which `run` puts in their place. A plan's text names its
// kernel and says whether it is withdrawn, so these need no other format of the file.
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "db/records.hpp"

namespace warptune {

// A run's drop-in winner, which may be the original.
struct ProgramWinner {
    Run run;
    Winner winner;
    std::optional<std::string> withdrawn;  // why `run` leaves it alone
};

// Reads the file once to learn which kernels have winners, and again only for those that are asked for.
class ProgramIndex {
public:
    // Throws UnusableDatabase for a file that is missing, foreign, damaged or newer.
    explicit ProgramIndex(std::filesystem::path database, Objective objective = Objective::time);

    bool is_empty() const { return by_symbol_.empty(); }
    // Each symbol, with each code that it was tuned for.
    std::set<std::pair<std::string, std::string>> kernels() const;
    // For any code.
    bool has(const std::string& symbol) const;
    // Of every device, newest first. Their plans have source, PTX and cubin only if that is asked for.
    std::vector<ProgramWinner> winners(const std::string& symbol, const std::string& code,
                                       bool with_code) const;

private:
    struct Listed {
        std::string code;
        std::string name;  // of its subject
        RunId run;
    };

    std::filesystem::path database_;
    Objective objective_;
    std::multimap<std::string, Listed> by_symbol_;
};

// The same with no code, for one question.
std::vector<ProgramWinner> program_winners(const std::filesystem::path& database, const std::string& symbol,
                                           const std::string& code);

// From `run` only: `query`, `export` and the library still serve it. A later tuning's winner is in force
// again. Throws InputError if that run has no winner.
void withdraw_winner(const std::filesystem::path& file, RunId run, const std::string& reason,
                     Objective objective = Objective::time);

}  // namespace warptune
