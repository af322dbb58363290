// Finds what a misspelt word was meant to be.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace warptune {

// "; did you mean 'x'?", to end a message with, or "" if no choice is close.
std::string did_you_mean(std::string_view word, const std::vector<std::string>& choices);

}  // namespace warptune
