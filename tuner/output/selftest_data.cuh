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

// The path, which is relative to the folder of `source`.
inline std::string beside(const std::string& source, const char* path) {
    return source.substr(0, source.rfind('/') + 1) + path;
}

using Bytes = std::vector<unsigned char>;

const int poison = 0xFF;  // a NaN in every float type

struct Buffer {
    std::string name;
    size_t element_bytes = 1;
    std::vector<long long> shape;
    std::vector<warptune_compare::Field> fields;
    unsigned record_bytes = 0, list = 0;  // if its records come in any order, and which buffers share them
    int parameter = -1;                   // none for a symbol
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
    bool written = false;  // through any buffer that shares its memory; set for the owner
    Bytes want;
    std::vector<warptune_compare::ByteRule> rules;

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

    Bytes download() const {
        Bytes copy(written ? bytes : 0);
        if (!copy.empty()) WARPTUNE_MUST(cudaMemcpy(copy.data(), data, copy.size(), cudaMemcpyDeviceToHost));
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

    // Keeps what the original has written, which began as `before`.
    void learn(const Bytes& before) {
        want = download();
        if (want.empty()) return;
        const auto read = [&](size_t at, size_t count, unsigned char* began, unsigned char* ended) {
            std::memcpy(began, &before[at], count);
            std::memcpy(ended, &want[at], count);
        };
        rules =
            warptune_compare::learn_rules({element_bytes, rows(), row_length(), pitch, fields, read}).bytes;
    }

    warptune_compare::List::Part as_part(const Bytes& contents) const {
        return {contents.data(), rules.data(), bytes, static_cast<unsigned>(element_bytes), record_bytes};
    }

    // Fails unless it matches the original's. True if every bit is the same.
    bool compare(const Bytes& got) const {
        if (got == want) return true;
        const size_t row_bytes = row_length() * element_bytes;
        warptune_compare::Differences found;
        warptune_compare::compare_range({got.data(), want.data(), nullptr, rules.data(), bytes, pitch,
                                         row_bytes, static_cast<unsigned>(element_bytes)},
                                        0, bytes, found);
        if (found.count == 0) return !found.any;
        const size_t row = found.first / pitch, in_row = found.first % pitch;
        if (in_row >= row_bytes)
            fail("the padding after row " + std::to_string(row) + " of " + name + " changed");
        const warptune_compare::ByteRule rule = rules[in_row % element_bytes];
        const auto value = [&](const Bytes& from) {
            const unsigned long long bits =
                warptune_compare::scalar_bits(&from[found.first], rule.size_bytes);
            return rule.kind == rule.exact ? static_cast<double>(bits)
                                           : warptune_compare::real_value(bits, rule.kind);
        };
        char values[80];
        std::snprintf(values, sizeof values, "%.17g, and the original gives %.17g", value(got), value(want));
        fail(name + "[" + std::to_string(row * row_length() + in_row / element_bytes) + "] is " + values);
    }
};

}  // namespace warptune_selftest
