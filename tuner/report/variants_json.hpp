// Packs a subject's measurements for the page: a column of small integers for each field.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <vector>

#include "db/records.hpp"

namespace warptune {

// Takes them oldest first, and keeps that order. The result has
//   knobs      each with its `name`, its `values` in order, and a `column` of places in those
//   worths     for each knob with several values, as session/knobs.hpp gives them
//   statuses, details   the texts that the columns `status` and `detail` point into
//   columns    with times in nanoseconds, and `clock_ms`, which runs on from one run to the next
//   restarts   the rows at which a later run took over
nlohmann::json variants_json(std::vector<Measurement> measurements);

}  // namespace warptune
