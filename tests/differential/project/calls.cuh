// What the project's two programs share. They print a line for each call.
#pragma once

#include <cstdio>
#include <vector>

constexpr int width = 256;
const float gains[4] = {1, 2, 3, 4};

template <class Element>
Element* on_device(int count) {
    std::vector<Element> values(count);
    for (int i = 0; i < count; i++) values[i] = static_cast<Element>(i * 7 % 31);
    Element* data = nullptr;
    cudaMalloc(&data, count * sizeof(Element));
    cudaMemcpy(data, values.data(), count * sizeof(Element), cudaMemcpyHostToDevice);
    return data;
}

inline std::vector<float> on_host(const float* data) {
    std::vector<float> values(width);
    cudaMemcpy(values.data(), data, width * sizeof(float), cudaMemcpyDeviceToHost);
    return values;
}
