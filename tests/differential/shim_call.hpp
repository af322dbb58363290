// What the tests hand to the shim around an export, which nvcc builds.
#pragma once

#include <cstddef>

struct ShimBuffer {
    const void* data;  // for a symbol, its value or null
    std::size_t length;
    std::size_t size_bytes;
};

struct ShimCall {
    unsigned grid[3];
    unsigned block[3];
    std::size_t shared_bytes;
    const void* const* arguments;
    const ShimBuffer* buffers;  // in the order of the plan's
    void* stream;
    bool follows_handled_error;
    bool waits;
};

struct ShimResult {
    const char* error;  // null after success
    bool is_refusal;
    const char* route;
};

using ShimLaunch = ShimResult(const ShimCall* call);
using ShimRelaidBytes = std::size_t(const ShimCall* call);
using ShimConvert = ShimResult(const ShimCall* call, const void* from, void* to);
