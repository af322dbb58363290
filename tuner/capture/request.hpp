// Works out from a kernel's source what must be taken from its launch.
#pragma once

#include <filesystem>

#include "tuner/capture/protocol.hpp"
#include "tuner/variant/source_facts.hpp"

namespace warptune::capture {

// Throws InputError, naming it, for what no problem file can replay.
Request make_request(const SourceFacts& facts, std::uint64_t launch);

// Of those that the kernel reads, all but the ones that still hold their initialiser.
std::vector<std::string> variables_to_set(const SourceFacts& facts, const Request& request,
                                          const CapturedLaunch& launch, const std::filesystem::path& inbox);

}  // namespace warptune::capture
