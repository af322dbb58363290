// Works out from a kernel's source what must be taken from its launch.
#pragma once

#include <filesystem>

#include "tuner/capture/protocol.hpp"
#include "tuner/variant/source_facts.hpp"

namespace warptune::capture {

// With no launches yet. Throws InputError, naming it, for what no problem file can replay.
WantedKernel wanted_kernel(const SourceFacts& facts);

// Of those that the kernel uses, all but the ones that it only reads and that still hold their initialiser.
std::vector<std::string> variables_to_set(const SourceFacts& facts, const WantedKernel& wanted,
                                          const CapturedLaunch& launch, const std::filesystem::path& inbox);

// What the kernel does that may be why its launch failed to be taken or replayed, as a further line. Or
// nothing.
std::string likely_cause(const SourceFacts& facts);

}  // namespace warptune::capture
