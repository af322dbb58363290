// Relates runs whose files differ only where the kernel does not need them, or that spell its name otherwise.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "db/records.hpp"

namespace warptune {

// A run's `version` column: this release's number, and then the text as JSON. Every release copies that
// column as it is, so all of them can tune into the file and merge it.
std::string run_version(const SourceText& text);
// Throws InputError.
SourceText parse_run_version(std::string_view version);

// Gives the runs of one text the source hash of the latest of them, and makes a run that is stored under
// a TextKey one of its subject's. `runs` are all those of a name, newest first.
void share_keys(std::vector<Run>& runs);

// What a knob, such as `unroll.line12`, is called in another text of the same source. Nothing if the line
// has no single counterpart there.
std::optional<std::string> moved_knob(const std::string& name, const SourceText& from, const SourceText& to);
std::optional<Scope> move_knobs(const Scope& config, const SourceText& from, const SourceText& to);

}  // namespace warptune
