// The rows of a recorded space, as its two kinds of file give them.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/value.hpp"

namespace warptune::recorded_file {

struct Table {
    std::vector<Scope> rows;
    std::vector<std::optional<double>> times_us;
};

bool is_time_column(const std::string& name);

// `file` is for messages. These throw InputError.
Table read_csv(std::string_view text, const std::string& file);
Table read_t4(std::string_view text, const std::string& file);

}  // namespace warptune::recorded_file
