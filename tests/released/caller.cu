// Calls two exports as their headings said to at commit c8a8d30.
#include <cstdio>
#include <cstdlib>
#include <vector>

#include "row_sums_tuned.cu"
#include "scale_tuned.cu"

#if !defined(SCALE_USES_TEXTURES) || !defined(ROW_SUMS_USES_TEXTURES)
#error "these winners read through textures"
#endif

void check(cudaError_t status) {
    if (status != cudaSuccess) std::exit(status);
}

int* on_device(size_t size_bytes) {
    std::vector<int> counting(size_bytes / sizeof(int));
    for (size_t i = 0; i < counting.size(); i++) counting[i] = static_cast<int>(i);
    int* data = nullptr;
    check(cudaMalloc(&data, size_bytes));
    check(cudaMemcpy(data, counting.data(), size_bytes, cudaMemcpyHostToDevice));
    return data;
}

void show(const char* route, const int* data, int index) {
    int value = 0;
    check(cudaMemcpy(&value, data + index, sizeof value, cudaMemcpyDeviceToHost));
    std::printf("%s %d\n", route, value);
}

int main() {
    const int n = 4096, factor = 5;
    const size_t size_bytes = n * sizeof(int);
    int* in = on_device(2 * size_bytes);
    int* out = on_device(size_bytes);

    scale_handle handle;
    check(scale_prepare(&handle, in, size_bytes));
    check(scale_launch(n / 32, 32, in, out, n, 0.F, &factor, handle));
    show(scale_route, out, 1001);
    check(scale_launch(n / 32, 32, in + 1, out, n - 1, 0.F, nullptr, handle, 0));
    show(scale_route, out, 1001);
    scale_release(&handle);

    int* table = on_device(row_sums_table_relaid_bytes(n));
    check(row_sums_table_to_relaid(in, table, n));
    row_sums_handle table_handle;
    check(row_sums_prepare_for(&table_handle, n / 32, 32, table, out, n));
    check(row_sums_launch(n / 32, 32, table, out, n, table_handle));
    show(row_sums_route, out, 1001);
    row_sums_release(&table_handle);
}
