// Links a program that a test builds to the test runtime, which its target names in WARPTUNE_TEST_RUNTIME.
#pragma once

#include <fmt/format.h>

#include <filesystem>
#include <string>
#include <vector>

namespace warptune::testing {

// Adds to nvcc's arguments.
inline std::vector<std::string> on_test_runtime(std::vector<std::string> words, int arch) {
    const std::filesystem::path runtime = WARPTUNE_TEST_RUNTIME;
    words.insert(words.end(), {fmt::format("-gencode=arch=compute_{0},code=compute_{0}", arch),
                               "--no-compress", "--no-device-link", "--cudart=none", runtime, "-Xlinker",
                               "-rpath=" + runtime.parent_path().string()});
#ifdef WARPTUNE_SANITIZED
    words.insert(words.end(), {"-Xcompiler", "-fsanitize=address,-fsanitize=undefined"});
#endif
    return words;
}

}  // namespace warptune::testing
