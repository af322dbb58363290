// Kernels whose loops can be spread. `whole` holds whole numbers from -4 to 4, so that sums are exact in
// any order. `odd` also has NaN, infinities and both zeros. `out` has room for two rows of columns + 16 for
// each thread, or for rows * rows.
#define PARAMETERS const float *whole, const float *odd, float *out, int rows, int columns
#define LARGER(a, b) ((a) > (b) ? (a) : (b))

__device__ int own_row() {
    const int plane = (blockIdx.z * gridDim.y + blockIdx.y) * blockDim.y + threadIdx.y;
    return (plane * gridDim.x + blockIdx.x) * blockDim.x + threadIdx.x;
}

__global__ void in_memory(PARAMETERS) {
    const int r = own_row();
    if (r < rows) {
        int* counts = reinterpret_cast<int*>(out + 4 * rows);
        out[4 * r] *= 2;
        out[4 * r + 1] = -0.0f;
        int c;
        for (c = 0; c < columns; c++) {
            const float value = whole[c * rows + r];
            out[4 * r] += value * 3;
            if (value > 3) out[4 * r + 1] = out[4 * r + 1] - value;
            if (odd[c * rows + r] < out[4 * r + 2]) out[4 * r + 2] = odd[c * rows + r];
        }
        for (c = 0; c < columns; c++) atomicAdd(&counts[int(whole[c * rows + r]) + 4], 1);
        out[4 * r] = out[4 * r] / 2 + out[4 * r + 1];
    }
}

__global__ void in_a_row(PARAMETERS) {
    const size_t r = own_row();
    if (r >= rows) return;
    whole += r * columns;
    float* __restrict__ to = out + rows + r * columns;
    float top = -9, sum = 0, d;
#pragma unroll 2
    for (size_t c = 0; c != columns; c += 1) top = fmaxf(top, whole[c]);
    if (top < 4) return;
    out[r] = top;
    for (int c = columns - 1; c >= 0; --c) {
        d = whole[c] - top;
        to[c] = d;
        if (d == -1) continue;
        sum = fmaf(d, d, sum);
    }
    const float first = sum + 1;
    int c = 1;
    while (c <= columns - 1) {
        to[c] *= first;
        c += 2;
    }
    out[r] += to[columns / 2];
}

__global__ void choices(PARAMETERS) {
    const int r = own_row();
    if (r >= rows) return;
    float least = odd[r], plain = 0.0f;
    int where = -1;
    short most = -100;
    unsigned bits = 0, product = 1;
    bool all = true;
    float2 pair = {1, 2};
    for (int c = 0; columns > c; ++c) {
        const float value = odd[r * columns + c];
        const int number = whole[r * columns + c];
        if (c % 3 != 1 && value < least) {
            least = value;
            where = c;
            out[12 * r] = c + 0.5f;
        }
        plain = fminf(value, plain);
        most = short(number) > most ? short(number) : most;
        bits ^= number << c % 20;
        product *= 2 * number + 1;
        all = all && number != 4;
        pair.y -= number;
    }
    const float found[] = {
        least,      plain,          float(where), float(most), float(bits % 9973), float(product % 9973),
        float(all), pair.x + pair.y};
    for (int k = 0; k < 7; k++) out[12 * r + 1 + k] = found[k];
    out[12 * r + 8] = found[7];
}

// For some numbers of columns, iterations meet or the counter wraps.
__global__ void tested(PARAMETERS) {
    const int r = own_row();
    if (r >= rows) return;
    float* own = out + r * 2 * (columns + 16);
    for (int c = 0; c < columns; c++) {
        own[c] = whole[r * columns + c];
        own[c + min(columns, 40)] += c;
    }
    for (int c = 0; c < columns; c++) own[c * (columns < 100)] = c - own[c * (columns < 100)];
    float sum = 0;
    for (unsigned char c = 3; c < columns % 254; c += 7) sum += c;
    const float* from = whole + r;
    int at = 2 * columns + 3;
    for (int c = 1; c <= columns; c++) {
        own[at] += *from * c;
        from += rows;
        at -= 2;
    }
    own[0] = sum;
}

__global__ void nest(PARAMETERS) {
    const int r = own_row();
    int j, k;
    if (r < rows && columns < 100) {
        const int side = rows;
        for (j = r; j < side; j++) {
            out[r * side + j] = 0;
            for (k = 0; k < columns; k++) out[r * side + j] += whole[k * rows + r] * whole[k * rows + j];
            out[j * side + r] = out[r * side + j];
        }
    }
}

__global__ void within_a_warp(PARAMETERS) {
    for (int r = own_row(); r < rows; r += gridDim.x * blockDim.x * gridDim.y * blockDim.y * gridDim.z) {
        float high = odd[r], low = 0.0f;
        for (int c = 0; c < columns; c++) {
            high = LARGER(high, odd[r * columns + c]);
            if (whole[r * columns + c] * 0 <= low) low = whole[r * columns + c] * 0;
        }
        // For even rows, neither address is valid.
        const long long own = r % 2 ? 1 : -(1ll << 26);
        float sums[2] = {1, 2};
        for (int c = 0; c < columns; c++)
            if (own > 0) {
                if (odd[r * columns + c] >= out[own * (2 * rows + r)])
                    out[own * (2 * rows + r)] = odd[r * columns + c];
                sums[own] += whole[r * columns + c];
            }
        out[2 * r] = high;
        out[2 * r + 1] = low;
        out[3 * rows + r] = sums[r % 2];
    }
}

// Its loops' heads and addresses read what is kept in a register. It uses `odd` for counters.
__global__ void resumed(PARAMETERS) {
    const int r = own_row();
    if (r >= rows) return;
    float* done = const_cast<float*>(odd) + r;
    float sum = 0;
    *done = r % 2 * columns;
    for (int c = *done; c < columns; c++) {
        sum += whole[r * columns + c];
        *done += 1;
    }
    out[4 * r] = sum + *done;
    *done = 0;
    for (int turn = 0; turn < columns % 3; turn++) {
        *done += 1;
        for (int c = 0; c < int(*done); c++) out[4 * r + 1] += c + 1;
        for (int c = 0; c < rows; c++) out[4 * r + 1 + int(*done) % 3] += c;
    }
}

// A bit field is compared as an int, though it is declared as unsigned.
__global__ void converted(PARAMETERS) {
    const int r = own_row();
    if (r >= rows) return;
    struct Job {
        unsigned reach : 12;
    } job;
    job.reach = columns;
    float sum = 0;
    for (int c = -r; c < job.reach; c++) sum += c;
    for (int c{0}; c < columns; c++) sum += whole[r * columns + c];
    out[r] = sum;
}
