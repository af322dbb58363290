// Writes stored results as one HTML page, which holds its own style, script and data.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "db/catalog.hpp"
#include "tuner/program/result.hpp"

namespace warptune {

// All that is stored of a subject on a device.
struct ReportedSubject {
    CatalogEntry entry;
    std::vector<Measurement> measurements;  // oldest first
    std::optional<Explanation> explanation;
    std::vector<Answer> answers;  // for those of its winners that `export` would write
};

class Report {
public:
    // The page opens on the first subject. Each is packed at once, so only one is ever in memory whole.
    void add(ReportedSubject subject);
    // The page then opens on the program's table, whose rows lead to the subjects of their names.
    void open_on(const program::ProgramResult& result);
    std::string page() const;

private:
    std::string subjects_json_;
    std::string program_json_ = "null";
};

}  // namespace warptune
