#include "tuner/explain/causes.hpp"

#include <fmt/format.h>

#include "core/text_file.hpp"

namespace warptune {

double Evidence::occupancy() const {
    const Residency& residency = trace.residency;
    return 1.0 * residency.resident_blocks * residency.block_warps / residency.most_warps;
}

double Evidence::waves() const {
    return static_cast<double>(trace.residency.blocks) / trace.residency.resident_blocks /
           device.multiprocessors;
}

std::string see_template(const Evidence& evidence, const std::string& name) {
    const Problem& problem = evidence.generator.problem();
    const bool is_that = problem.name == name && problem.file.string().starts_with(built_in_folder);
    return is_that ? "" : fmt::format(", see the `{}` template", name);
}

std::string left_out(const Evidence& evidence, const std::string& naming) {
    for (const std::string& note : evidence.generator.notes())
        if (note.starts_with("left out") && note.find(naming) != std::string::npos)
            return fmt::format(" The tuner {}.", note);
    return "";
}

std::string outcome_text(const Evidence& evidence, std::string_view knob_prefix, const std::string& naming) {
    for (const KnobCredit& credit : evidence.best.plan.credits)
        if (credit.knob.starts_with(knob_prefix) && credit.slowdown)
            return fmt::format(" The winner does so with `{}={}`, and takes {:.2f}x as long without.",
                               credit.knob, evidence.best.config.at(credit.knob).text(), *credit.slowdown);
    return left_out(evidence, naming);
}

std::string amount_text(double amount) {
    return amount < 9.95 ? fmt::format("{:.2g}", amount) : fmt::format("{:.0f}", amount);
}

}  // namespace warptune
