// How a program that nvcc built hands its launch and its verdict to a test in the same process.
#pragma once

#include <cstddef>

struct RoutedArgument {
    const void* value;
    std::size_t size_bytes;
    std::size_t allocated_bytes;  // if it is a pointer that cudaMalloc gave, else 0
};

struct RoutedVariable {
    const char* name;
    const void* value;  // the current one, on the host
    std::size_t size_bytes;
};

struct RoutedLaunch {
    unsigned grid[3];
    unsigned block[3];
    const RoutedArgument* arguments;
    std::size_t argument_count;
    const RoutedVariable* variables;
    std::size_t variable_count;
};

struct Router {
    void* context;
    // False leaves the launch to the program's own kernel.
    bool (*launch)(void* context, const RoutedLaunch* launch);
    void (*print)(void* context, const char* line);
};

// Runs the program's main with an argument. Threads may do so at the same time.
using RunRouted = int(const Router* router);
