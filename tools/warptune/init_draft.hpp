// Writes the problem file that `warptune init` offers for a kernel.
#pragma once

#include "tuner/variant/source_facts.hpp"

namespace warptune {

struct DraftFacts : SourceFacts {
    std::string source;  // paths are as the problem file is to have them
    std::string kernel;
    std::vector<std::string> include_dirs;
    std::vector<std::string> options;
};

std::string draft_problem(const DraftFacts& facts);

}  // namespace warptune
