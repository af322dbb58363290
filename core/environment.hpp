// The environment variables that the command, the library and `run` share.
#pragma once

namespace warptune {

inline constexpr const char* database_variable = "WARPTUNE_DB";
// Words with commas between them, one for each flag of `run`, or "off".
inline constexpr const char* run_options_variable = "WARPTUNE_RUN";

}  // namespace warptune
