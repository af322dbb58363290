// libFuzzer's entry points. tools/checks/fuzz.sh runs them:
//     fuzzer --seeds FOLDER                    writes each target's seeds to FOLDER/NAME/
//     fuzzer --target=NAME [libFuzzer's own]   libFuzzer ignores what starts with two dashes
#include <fmt/format.h>

#include <cstdint>
#include <cstdlib>
#include <fstream>

#include "tests/fuzz/targets.hpp"

namespace warptune::fuzz {
namespace {

Target chosen_target;

void write_seeds(const std::filesystem::path& folder) {
    for (const Target& target : targets()) {
        std::filesystem::create_directories(folder / target.name);
        int number = 0;
        for (const std::string& seed : target.seeds())
            std::ofstream(folder / target.name / fmt::format("seed-{}", number++), std::ios::binary) << seed;
    }
}

void follow_command_line(const std::vector<std::string>& words) {
    if (words.size() == 2 && words[0] == "--seeds") {
        write_seeds(words[1]);
        std::exit(0);
    }
    for (const Target& target : targets())
        if (!words.empty() && words[0] == "--target=" + target.name) chosen_target = target;
    if (!chosen_target.name.empty()) return;
    fmt::print(stderr,
               "The first argument must be --target=NAME, with a name from tests/fuzz/targets.cpp.\n");
    std::exit(2);
}

}  // namespace
}  // namespace warptune::fuzz

extern "C" int LLVMFuzzerInitialize(int* count, char*** words) {
    warptune::fuzz::follow_command_line({*words + 1, *words + *count});
    return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    warptune::fuzz::accepts(warptune::fuzz::chosen_target, {reinterpret_cast<const char*>(data), size});
    return 0;
}
