// Says what to do about an original that goes outside its buffers.
#pragma once

#include <array>
#include <functional>
#include <string>

namespace warptune {

using Grid = std::array<unsigned, 3>;

// Names the largest grid for which `stays_inside` holds, if there is one. It is asked as seldom as can be,
// since each fault costs a process.
std::string overrun_advice(const Grid& given, const std::function<bool(const Grid&)>& stays_inside);

}  // namespace warptune
