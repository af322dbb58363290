// Each of warptune's own parsers as a function of bytes, for libFuzzer and for the test that replays its
// seeds.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace warptune::fuzz {

using Seeds = std::vector<std::string>;

struct Target {
    std::string name;
    // Throws InputError for bad input. Any other exception is a bug, as a crash is.
    void (*run)(std::string_view bytes);
    Seeds (*seeds)();
};

std::vector<Target> targets();

// False if the target refuses the input as it should.
bool accepts(const Target& target, std::string_view bytes);

// The kernels, headers and problem files of the templates and tests that have one of these extensions.
std::vector<std::filesystem::path> sample_files(const std::vector<std::string>& extensions);

Seeds expression_seeds();
Seeds toml_seeds();
Seeds t1_seeds();
Seeds npy_seeds();
Seeds space_seeds();
Seeds text_seeds();
Seeds source_seeds();
Seeds ptx_seeds();
Seeds cubin_seeds();
Seeds unit_seeds();
Seeds plan_seeds();

}  // namespace warptune::fuzz
