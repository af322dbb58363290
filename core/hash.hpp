// The hash that keys stored results.
#pragma once

#include <string>
#include <string_view>

namespace warptune {

// XXH3's 128 bits as 32 hexadecimal digits, the same on every machine. Any bytes will do.
std::string hash_text(std::string_view text);

}  // namespace warptune
