// What the tests run on, and where their tools are. Each executable's main.cpp defines it.
#pragma once

#include <filesystem>

namespace warptune::differential {

struct Platform {
    std::filesystem::path command;
    std::filesystem::path nvcc;
    std::filesystem::path test_runtime;  // empty on a GPU

    bool on_gpu() const { return test_runtime.empty(); }
};

const Platform& platform();

}  // namespace warptune::differential
