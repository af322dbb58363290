// Each of warptune's own parsers as a function of bytes, for libFuzzer and for the test that replays its
// seeds.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "core/input_error.hpp"

namespace warptune::fuzz {

using Seeds = std::vector<std::string>;

struct Target {
    std::string name;
    // Throws InputError for bad input. Any other exception is a bug, as a crash is.
    void (*run)(std::string_view bytes);
    Seeds (*seeds)();
};

std::vector<Target> targets();
// Those among them that read what a whole program brings.
std::vector<Target> program_targets();

void require(bool holds, const char* promise);

// For a step whose refusal should not keep the input from the next one.
template <class Step>
bool passes(const Step& step) {
    try {
        step();
        return true;
    } catch (const InputError&) {
        return false;
    }
}

// The file lies beside the sources that the seeds name.
std::filesystem::path saved(std::string_view name, std::string_view bytes);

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
