// Finds the times in what a program prints. Where a number could be misread, it is left out.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace warptune::program {

struct PrintedTime {
    std::string key;  // its label, with a star for each number, since those may differ each time
    std::vector<std::string> labels;  // for each time, the words before it, or else after it
    std::vector<double> times_us;
};
using PrintedTimes = std::vector<PrintedTime>;

// Numbers with a unit of time, as in "took 2.5 ms" and "time (ms): 2.5". In the order of their first use.
PrintedTimes times_in(std::string_view output);

}  // namespace warptune::program
