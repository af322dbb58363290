// Chooses the stored winners that a patch is made of.
#pragma once

#include "db/catalog.hpp"
#include "db/origin.hpp"

namespace warptune::patch {

struct KernelWinners {
    std::string name;
    Origin origin;  // of them all
    // For each kind of device and each size, the latest first. Where the original won, or the winner was
    // withdrawn, the plan has no route.
    std::vector<Answer> answers;
    std::vector<std::string> left_out;  // and why
    std::string why_no_gain = "nothing was faster";

    bool has_gain() const;
};

// The kernels of the program that was tuned last, or else the one kernel that was.
std::vector<std::string> last_tuned(const Catalog& catalog);

// Those of the source as it is now. Throws InputError, with a reason that can follow the name, if there are
// none.
KernelWinners winners_of(const std::filesystem::path& database, const std::string& name);

}  // namespace warptune::patch
