// Reads numbers as programs and spreadsheets write them: "1.5", "1,5", "1,048,576", "1.024,5" and "1 024".
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace warptune::recorded_file {

// What some cells show of how their numbers are written.
struct NumberStyle {
    bool decimal_point = false;
    bool decimal_comma = false;
    bool unmarked = false;  // some number has neither

    void learn_from(std::string_view cell);
    // Nothing if they show neither, or both.
    std::optional<char> decimal_mark() const;
};

// The point or comma of "1.024" or "1,024", which alone could be either kind of mark. Else nothing.
std::optional<char> ambiguous_mark(std::string_view cell);

// With no thousands separator, and with a decimal point. `decimal_mark` settles an ambiguous cell.
// Nothing if it is no number.
std::optional<std::string> plain_number(std::string_view cell, char decimal_mark);

}  // namespace warptune::recorded_file
