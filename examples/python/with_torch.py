import torch

import warptune

source = """__global__ void row_sums(const float* x, float* sums, int rows, int cols) {
    int row = blockIdx.x * blockDim.x + threadIdx.x;
    if (row >= rows) return;
    float sum = 0;
    for (int col = 0; col < cols; col++) sum += x[row * cols + col];
    sums[row] = sum;
}"""
x, sums = torch.rand(8192, 4096, device="cuda"), torch.zeros(8192, device="cuda")
result = warptune.tune(source, (32,), (256,), (x, sums, 8192, 4096), varying=["rows"], budget="5s")
print(result)
for rows in (8192, 5000):
    result.kernel(((rows + 255) // 256,), (256,), (x[-rows:], sums, rows, 4096))
    assert torch.allclose(sums[:rows], x[-rows:].sum(dim=1), rtol=1e-4)
    print(rows, "rows:", result.kernel.route)
