import cupy as cp

import warptune

source = """extern "C" __global__ void row_sums(const float* x, float* sums, int rows, int cols) {
    int row = blockIdx.x * blockDim.x + threadIdx.x;
    if (row >= rows) return;
    float sum = 0;
    for (int col = 0; col < cols; col++) sum += x[row * cols + col];
    sums[row] = sum;
}"""
x, sums = cp.random.random((8192, 4096), dtype=cp.float32), cp.zeros(8192, dtype=cp.float32)
kernel = cp.RawKernel(source, "row_sums")
result = warptune.tune(kernel, (32,), (256,), (x, sums, 8192, 4096), varying=["rows"], budget="5s")
print(result)
for rows in (8192, 5000):
    result.kernel(((rows + 255) // 256,), (256,), (x[-rows:], sums, rows, 4096))
    assert cp.allclose(sums[:rows], x[-rows:].sum(axis=1), rtol=1e-4)
    print(rows, "rows:", result.kernel.route)
