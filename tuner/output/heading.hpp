// The comment that opens an export: what was measured, what is assumed, and how to build and call it.
#pragma once

#include <string>

#include "db/catalog.hpp"
#include "tuner/output/export.hpp"
#include "tuner/output/launcher.hpp"

namespace warptune {

// `merged` has no winners unless the launcher's plan is its own.
std::string export_heading(const Answer& answer, const MergedPlan& merged, const Launcher& launcher);
std::string beside_heading(const Answer& answer, const MergedPlan& merged, const Launcher& launcher);

// The commands that build the file. `nvcc_options` are those beyond the architecture.
std::string building_comment(const Answer& answer, const MergedPlan& merged,
                             const std::vector<std::string>& nvcc_options, const ExportOptions& options);

// For a header of constants.
std::string header_heading(const Answer& answer, const LauncherInterface& interface,
                           const HostFunction& geometry);

}  // namespace warptune
