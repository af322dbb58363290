// The self-test's buffers: makes their contents, and compares them with the original's output.
#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <string>
#include <vector>

#define WARPTUNE_MUST(call) warptune_selftest::must((call), #call)

namespace warptune_selftest {

[[noreturn]] inline void fail(const std::string& why) {
    std::printf("FAIL: %s\n", why.c_str());
    std::exit(1);
}

inline void must(cudaError_t status, const char* call) {
    if (status != cudaSuccess) fail(std::string(call) + ": " + cudaGetErrorString(status));
}

static __global__ void add_up(const unsigned char* data, size_t bytes, unsigned long long* total) {
    unsigned long long sum = 0;
    for (size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < bytes; i += gridDim.x * blockDim.x) {
        const unsigned long long mixed = (i << 8 | data[i]) * 0x9E3779B97F4A7C15ull;
        sum += mixed ^ mixed >> 32;
    }
    atomicAdd(total, sum);
}

inline unsigned char* device_bytes(size_t bytes, int value) {
    void* memory = nullptr;
    if (bytes > 0) WARPTUNE_MUST(cudaMalloc(&memory, bytes));
    if (bytes > 0) WARPTUNE_MUST(cudaMemset(memory, value, bytes));
    return static_cast<unsigned char*>(memory);
}

inline double median(std::vector<double> values) {
    if (values.empty()) return 0;
    std::nth_element(values.begin(), values.begin() + values.size() / 2, values.end());
    return values[values.size() / 2];
}

// `count` scalars in a row in each element. Bytes that no field covers are padding.
struct Field {
    enum Kind { integer, f16, bf16, f32, f64 } kind;
    size_t scalar_bytes, offset_bytes, count;
    double tolerance;

    double read(const unsigned char* at) const {
        unsigned long long bits = 0;
        std::memcpy(&bits, at, scalar_bytes);
        if (kind == integer) return static_cast<double>(bits);
        if (kind == f16) {
            const int exponent = bits >> 10 & 31, fraction = bits & 1023;
            const double finite =
                exponent ? std::ldexp(1024.0 + fraction, exponent - 25) : std::ldexp(1.0 * fraction, -24);
            return (bits >> 15 ? -1 : 1) * (exponent < 31 ? finite : fraction ? std::nan("") : HUGE_VAL);
        }
        if (kind == bf16) bits <<= 16;
        float narrow;
        double wide;
        std::memcpy(&narrow, &bits, sizeof narrow);
        std::memcpy(&wide, &bits, sizeof wide);
        return kind == f64 ? wide : narrow;
    }
};

const int poison = 0xFF;  // a NaN in every float type

struct Buffer {
    std::string name;
    size_t element_bytes = 1;
    std::vector<long long> shape;
    std::vector<Field> fields;  // to compare; none if it is only read
    int parameter = -1;         // none for a symbol
    size_t offset_bytes = 0;
    size_t lead_bytes = 0;  // from the start of its memory to the kernel's pointer
    bool pitched = false;
    Buffer* owner = this;  // of its memory
    std::string file;
    long long file_offset_bytes = 0;
    std::function<void(unsigned char* out, long long count, long long row_length, long long pitch_bytes)>
        fill;
    std::function<cudaError_t(const void*from, void*to)> to_relaid, to_plain;
    size_t relaid_bytes = 0;

    unsigned char *data = nullptr, *relaid = nullptr;
    size_t bytes = 0, pitch = 0;
    bool written = false;  // through any buffer that shares its memory

    size_t product(size_t first, size_t end) const {
        size_t count = 1;
        for (size_t i = first; i < end && i < shape.size(); i++) count *= static_cast<size_t>(shape[i]);
        return count;
    }
    size_t length() const { return product(0, shape.size()); }
    size_t rows() const { return pitched ? product(0, shape.size() - 1) : 1; }
    size_t row_length() const { return pitched ? static_cast<size_t>(shape.back()) : length(); }
    size_t height() const { return shape.size() < 2 ? 1 : static_cast<size_t>(shape[shape.size() - 2]); }
    bool has_contents() const { return fill || !file.empty(); }
    unsigned char* memory(bool tuned) const { return tuned && owner->relaid ? owner->relaid : owner->data; }
    size_t memory_bytes(bool tuned) const {
        return tuned && owner->relaid ? owner->relaid_bytes : owner->bytes;
    }

    // Exactly as large as needed, so that compute-sanitizer sees an overrun.
    void allocate() {
        if (pitched && length() > 0) {
            cudaPitchedPtr memory;
            WARPTUNE_MUST(cudaMalloc3D(
                &memory, make_cudaExtent(row_length() * element_bytes, height(), rows() / height())));
            data = static_cast<unsigned char*>(memory.ptr);
            pitch = memory.pitch;
            bytes = pitch * rows();
        } else {
            data = device_bytes(bytes, poison);
            pitch = bytes;
        }
    }

    void initialise() const {
        if (bytes == 0) return;
        WARPTUNE_MUST(cudaMemset(data, poison, bytes));
        if (fill && length() > 0) fill(data, length(), row_length(), pitch);
        WARPTUNE_MUST(cudaGetLastError());
        if (file.empty()) return;
        std::FILE* stream = std::fopen(file.c_str(), "rb");
        if (!stream || std::fseek(stream, file_offset_bytes, SEEK_SET) != 0) fail("cannot read " + file);
        const size_t row_bytes = row_length() * element_bytes;
        std::vector<char> piece(std::min<size_t>(row_bytes, 1 << 26));
        for (size_t row = 0; row < rows(); row++) {
            for (size_t done = 0; done < row_bytes; done += piece.size()) {
                const size_t count = std::min(piece.size(), row_bytes - done);
                if (std::fread(piece.data(), 1, count, stream) != count)
                    fail(file + " is too short for these sizes");
                WARPTUNE_MUST(
                    cudaMemcpy(data + row * pitch + done, piece.data(), count, cudaMemcpyHostToDevice));
            }
        }
        std::fclose(stream);
    }

    std::vector<unsigned char> download() const {
        std::vector<unsigned char> copy(fields.empty() ? 0 : owner->bytes);
        if (!copy.empty())
            WARPTUNE_MUST(cudaMemcpy(copy.data(), owner->data, copy.size(), cudaMemcpyDeviceToHost));
        return copy;
    }

    unsigned long long checksum() const {
        unsigned long long* total = reinterpret_cast<unsigned long long*>(device_bytes(8, 0));
        unsigned long long sum = 0;
        add_up<<<1024, 256>>>(data, bytes, total);
        WARPTUNE_MUST(cudaMemcpy(&sum, total, 8, cudaMemcpyDeviceToHost));
        WARPTUNE_MUST(cudaFree(total));
        return sum;
    }

    // Calls visit(element, offset in the memory) for each of the field's scalars.
    template <class Visit>
    void each(const Field& field, Visit visit) const {
        const size_t row_count = rows(), columns = row_length();
        for (size_t row = 0; row < row_count; row++)
            for (size_t column = 0; column < columns; column++)
                for (size_t k = 0; k < field.count; k++)
                    visit(row * columns + column, row * owner->pitch + column * element_bytes +
                                                      field.offset_bytes + k * field.scalar_bytes);
    }

    // Floats may be off by the tolerance times their own magnitude or the lower quartile of the field's. True
    // if every bit is the same.
    bool compare(const std::vector<unsigned char>& want) const {
        const std::vector<unsigned char> got = download();
        if (got == want) return true;
        bool identical = true;
        for (const Field& field : fields) {
            std::vector<double> magnitudes;
            if (field.kind != Field::integer)
                each(field, [&](size_t, size_t at) {
                    const double value = std::fabs(field.read(&want[at]));
                    if (value > 0 && std::isfinite(value)) magnitudes.push_back(value);
                });
            std::sort(magnitudes.begin(), magnitudes.end());
            magnitudes.erase(std::unique(magnitudes.begin(), magnitudes.end()), magnitudes.end());
            const double scale = magnitudes.empty() ? 0 : magnitudes[magnitudes.size() / 4];
            each(field, [&](size_t element, size_t at) {
                if (std::memcmp(&got[at], &want[at], field.scalar_bytes) == 0) return;
                identical = false;
                const double g = field.read(&got[at]), w = field.read(&want[at]);
                const bool close =
                    std::isfinite(w) && std::fabs(g - w) <= field.tolerance * std::max(std::fabs(w), scale);
                if (field.kind != Field::integer && (close || g == w || (std::isnan(g) && std::isnan(w))))
                    return;
                char values[80];
                std::snprintf(values, sizeof values, "%.17g, and the original gives %.17g", g, w);
                fail(name + "[" + std::to_string(element) + "] is " + values);
            });
        }
        return identical;
    }
};

}  // namespace warptune_selftest
