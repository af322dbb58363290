#pragma once
#include <utility>

constexpr int width = 64;

__device__ inline int own_row() {
    return blockIdx.x * blockDim.x + threadIdx.x;
}

__device__ inline int limited(int value) {
    return min(value, 90);
}

template <class... Parameters, class... Arguments>
void launch_rows(void (*kernel)(Parameters...), int rows, Arguments&&... arguments) {
    kernel<<<(rows + 63) / 64, 64>>>(std::forward<Arguments>(arguments)...);
}
