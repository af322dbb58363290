// Runs a program from any thread.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace warptune::differential {

// The first word is looked for on the PATH. Throws, with what it wrote to `log`, unless it ends with status
// 0.
void run_process(std::vector<std::string> words, const std::filesystem::path& log);

}  // namespace warptune::differential
