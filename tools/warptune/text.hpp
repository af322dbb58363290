// Text for a terminal.
#pragma once

#include <string>
#include <vector>

#include "db/records.hpp"
#include "search/space.hpp"

namespace warptune {

using Table = std::vector<std::vector<std::string>>;

// Columns aligned to the left, two spaces apart and indented by two.
std::string table_text(const Table& table);

// The items, or the text's words, wrapped to the terminal. They follow `indent` columns that the caller
// fills.
std::string wrapped(const std::vector<std::string>& items, std::size_t indent);
std::string paragraph(const std::string& text, std::size_t indent);

// "A=1 B=ldg", in the order of `knobs` and then by name.
std::vector<std::string> assignments(const Scope& values, const std::vector<Knob>& knobs = {});
std::string assignments_text(const Scope& values);

// A line for each knob, with its values.
std::string knobs_text(const std::vector<Knob>& knobs);

std::string speedup_text(const Estimate& speedup);   // "1.083x (1.079 to 1.088)"
std::string count_text(const Space::Size& size);     // "216", "about 1.2e+09"
std::string device_text(const Device& device);       // says so if it is replayed
std::string json_device_name(const Device& device);  // and so does this

}  // namespace warptune
