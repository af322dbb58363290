// Puts stored winners in the place of a program's launches.
#pragma once

#include <string_view>

#include "tools/preload/hooks/launches.hpp"

namespace warptune::run {

// Adds its layers, unless the environment turns it off. Only from start_clients.
void start();

// Reads and loads now what that launch will need, for a caller that is about to time it.
void prepare_for(const hooks::KernelLaunch& launch);

// What the GPU is given for a winner.
struct Work {
    enum class Kind { kernel, set, copy };

    Kind kind = Kind::kernel;
    std::string_view symbol;  // of a kernel
    Geometry geometry;
    std::size_t size_bytes = 0;    // of the others
    cu::GraphExec exec = nullptr;  // that it is now part of; null if it has just been queued by this thread
};

// Only from start_clients.
void on_work(void (*listener)(const hooks::Kernel& original, const Work&));
void announce(const hooks::Kernel& original, const Work& work);

}  // namespace warptune::run
