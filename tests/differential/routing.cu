// Wraps a whole program, whose launch routed_program.cpp has rewritten. As an executable it runs as it always
// did. As a shared object it can be run many times, with its launch going to a router.
#include <cuda_runtime.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <vector>

#include "tests/differential/routed_call.hpp"

namespace routing {

struct Memory {
    const char* name;  // of a variable
    const void* start;
    size_t size_bytes;
};

struct Run {
    const Router* router = nullptr;
    std::vector<Memory> allocations;
};

std::vector<Memory> variables;
thread_local Run run;
thread_local unsigned seed = 1;  // of the program's data

template <class T>
bool declare(const char* name, const T& variable) {
    variables.push_back({name, &variable, sizeof variable});
    return true;
}

template <class T>
cudaError_t allocate(T** memory, size_t size_bytes) {
    const cudaError_t status = cudaMalloc(memory, size_bytes);
    if (status == cudaSuccess) run.allocations.push_back({nullptr, *memory, size_bytes});
    return status;
}

void print_line(const char* line) {
    if (run.router) return run.router->print(run.router->context, line);
    puts(line);
}

template <class T>
size_t allocated_bytes(const T&) {
    return 0;
}

template <class T>
size_t allocated_bytes(T* pointer) {
    for (const Memory& allocation : run.allocations)
        if (allocation.start == pointer) return allocation.size_bytes;
    return 0;
}

bool route(dim3 grid, dim3 block, const RoutedArgument* arguments, size_t count) {
    std::vector<std::vector<char>> values(variables.size());
    std::vector<RoutedVariable> current;
    for (size_t k = 0; k < variables.size(); k++) {
        values[k].resize(variables[k].size_bytes);
        cudaMemcpyFromSymbol(values[k].data(), variables[k].start, values[k].size(), 0,
                             cudaMemcpyDeviceToHost);
        current.push_back({variables[k].name, values[k].data(), values[k].size()});
    }
    const RoutedLaunch launch{{grid.x, grid.y, grid.z},
                              {block.x, block.y, block.z},
                              arguments,
                              count,
                              current.data(),
                              current.size()};
    return run.router->launch(run.router->context, &launch);
}

template <class... Parameters>
struct Launch {
    void operator()(Parameters... values) const {
        const RoutedArgument arguments[]{{&values, sizeof values, allocated_bytes(values)}...};
        if (run.router && route(grid, block, arguments, sizeof...(values))) return;
        kernel<<<grid, block>>>(values...);
    }

    void (*kernel)(Parameters...);
    dim3 grid, block;
};

template <class... Parameters>
Launch<Parameters...> launch(void (*kernel)(Parameters...), dim3 grid, dim3 block) {
    return {kernel, grid, block};
}

inline int call_main(int (*entry)(), int, char**) {
    return entry();
}

inline int call_main(int (*entry)(int, char**), int count, char** words) {
    return entry(count, words);
}

// The programs print nothing else but times.
inline void ignore(const char*, ...) {}

}  // namespace routing

#define main program_main
#define cudaMalloc routing::allocate
#define puts routing::print_line
#define printf routing::ignore
#include "rewritten/program.cu"
#undef main

int main(int count, char** words) {
    return routing::call_main(program_main, count, words);
}

extern "C" __attribute__((visibility("default"))) int run_routed(const Router* router) {
    char name[] = "program", argument[] = "again";
    char* words[]{name, argument, nullptr};
    routing::run = {router, {}};
    routing::seed = 1;
    const int status = routing::call_main(program_main, 2, words);
    for (const routing::Memory& allocation : routing::run.allocations)
        cudaFree(const_cast<void*>(allocation.start));
    return status;
}
