// The self-test's steps: runs the original and the launcher, and times both as the tuner does.
#include <deque>
#include <map>
#include <type_traits>

namespace warptune_selftest {

// Holds the stream while the host queues launches behind it, so that their overhead is not timed.
static __global__ void gate(const volatile int* opened, int ticket) {
    const long long start = clock64();
    while (*opened < ticket && clock64() - start < 1000000000) continue;
}

// Empties L2 by reading, since writing would leave dirty lines for the timed kernel to pay for. It has
// the loop and the ending of the tuner's, which shape what the next launch finds.
static __global__ void flush_l2(const ulonglong2* scratch, unsigned long long count,
                                unsigned long long* total) {
    const unsigned long long threads = 1ull * gridDim.x * blockDim.x;
    unsigned long long sum = 0;
#pragma unroll 4
    for (unsigned long long i = 1ull * blockIdx.x * blockDim.x + threadIdx.x; i < count; i += threads) {
        const ulonglong2 two = scratch[i];
        sum += (two.x ^ two.x >> 31) * (4 * i + 1) + (two.y ^ two.y >> 31) * (4 * i + 3);
    }
    for (int step = 16; step > 0; step /= 2) sum += __shfl_down_sync(~0u, sum, step);
    if (threadIdx.x % 32 == 0) atomicAdd(total, sum);
}

class Test {
public:
    std::deque<Buffer> buffers;
    std::function<cudaError_t()> original, launcher;
    cudaStream_t stream = nullptr;  // waits for the default stream, which makes the data
    bool resized = false;

    Test(int argc, char** argv) : words_(argv + 1, argv + argc) { timed_ = !take("--no-timing"); }

    // The value of a word such as cols=7, if one was given.
    template <class T>
    T size(const std::string& name, T stored) {
        usage_ += " [" + name + "=N]";
        if (!take(name + "=")) return stored;
        char* end = nullptr;
        const double value = std::strtod(taken_.c_str(), &end);
        if (taken_.empty() || *end || !(std::fabs(value) < 1e15) || static_cast<T>(value) != value)
            refuse("'" + taken_ + "' is no value for " + name);
        resized = resized || value != stored;
        return static_cast<T>(value);
    }

    void refuse(const std::string& why) const {
        std::fprintf(stderr, "%s\narguments: [--no-timing]%s\n", why.c_str(), usage_.c_str());
        std::exit(2);
    }

    dim3 dimensions(long long x, long long y, long long z) const {
        if (std::min({x, y, z}) < 1 || std::max({x, y, z}) > 2147483647)
            refuse("these sizes give no valid launch");
        return dim3(static_cast<unsigned>(x), static_cast<unsigned>(y), static_cast<unsigned>(z));
    }

    Buffer& add(const char* name, size_t element_bytes, std::initializer_list<long long> shape) {
        for (const long long extent : shape)
            if (extent < 0) refuse(std::string("these sizes give a negative dimension to ") + name);
        buffers.emplace_back();
        buffers.back().name = name;
        buffers.back().element_bytes = element_bytes;
        buffers.back().shape = shape;
        return buffers.back();
    }

    template <class T>
    void set(int parameter, size_t offset_bytes, T value) {
        std::vector<unsigned char>& bytes = arguments_[parameter];
        bytes.resize(std::max(bytes.size(), offset_bytes + sizeof value));
        std::memcpy(&bytes[offset_bytes], &value, sizeof value);
    }

    template <class T>
    typename std::remove_cv<T>::type argument(int parameter) {
        union Slot {
            Slot() {}
            ~Slot() {}
            typename std::remove_cv<T>::type value;
        } slot;
        std::vector<unsigned char>& bytes = arguments_[parameter];
        bytes.resize(sizeof slot);
        std::memcpy(static_cast<void*>(&slot), bytes.data(), sizeof slot);
        return slot.value;
    }

    // Null while timing, which keeps the values that the check set.
    template <class Pointer>
    Pointer symbol(size_t buffer) const {
        return static_cast<Pointer>(static_cast<void*>(timing_ ? nullptr : buffers[buffer].memory(false)));
    }

    void make_data() {
        if (!words_.empty()) refuse("unknown argument '" + words_[0] + "'");
        int device = 0;
        WARPTUNE_MUST(cudaGetDevice(&device));
        WARPTUNE_MUST(cudaGetDeviceProperties(&device_, device));
        WARPTUNE_MUST(cudaStreamCreate(&stream));
        for (const Buffer& b : buffers)
            b.owner->bytes = std::max(b.owner->bytes, b.length() * b.element_bytes);
        for (Buffer& b : buffers) {
            if (b.owner != &b) continue;
            b.allocate();
            b.initialise();
        }
        point_at(false);
    }

    // Runs both on the same data, and fails unless they agree.
    void check(const char* const& route, const std::string& expected_route) {
        std::deque<Bytes> before;
        for (const Buffer& b : buffers) before.push_back(b.download());
        WARPTUNE_MUST(original());
        WARPTUNE_MUST(cudaDeviceSynchronize());
        for (Buffer& b : buffers) {
            b.learn(before.front());
            before.pop_front();
        }

        std::map<const Buffer*, unsigned long long> checksums;
        reset_written();
        for (const Buffer& b : buffers) {
            if (!b.relaid) continue;
            if (!b.written) checksums[&b] = b.checksum();
            WARPTUNE_MUST(b.to_relaid(b.data, b.relaid));
            WARPTUNE_MUST(cudaMemset(b.data, poison, b.bytes));
        }
        point_at(true);
        WARPTUNE_MUST(launcher());
        for (const Buffer& b : buffers)
            if (b.relaid) WARPTUNE_MUST(b.to_plain(b.relaid, b.data));
        WARPTUNE_MUST(cudaDeviceSynchronize());
        std::printf("device: %s\nroute: %s\n", device_.name, route);

        bool identical = true;
        for (const Buffer& b : buffers)
            if (b.record_bytes == 0) identical = b.compare(b.download()) && identical;
        compare_lists();
        for (const auto& sum : checksums)
            if (sum.first->checksum() != sum.second)
                fail(sum.first->name + " changed on its way there and back");
        std::printf("output: %s\n",
                    identical ? "the same as the original's, bit for bit" : "within the tolerance");
        if (!resized && !expected_route.empty() && route != expected_route)
            fail("the launcher should have taken the route " + expected_route);
    }

    // Takes the medians of interleaved samples, unless told not to.
    void time(bool cold, const char* stored) {
        if (!timed_) return;
        timing_ = true;
        keep_contents();
        flush_bytes_ = cold ? 2 * static_cast<size_t>(device_.l2CacheSize) : 0;
        scratch_ = reinterpret_cast<ulonglong2*>(device_bytes(flush_bytes_, 0));
        flush_sum_ = reinterpret_cast<unsigned long long*>(device_bytes(8, 0));
        void *flag = nullptr, *flag_on_device = nullptr;
        WARPTUNE_MUST(cudaHostAlloc(&flag, sizeof(int), cudaHostAllocMapped));
        WARPTUNE_MUST(cudaHostGetDevicePointer(&flag_on_device, flag, 0));
        volatile int& opened = *static_cast<volatile int*>(flag);
        opened = 0;
        cudaEvent_t events[per_gate][2];
        for (auto& pair : events)
            for (cudaEvent_t& event : pair) WARPTUNE_MUST(cudaEventCreate(&event));

        std::vector<double> times_us[2];
        double warming_us = 0, total_us = 0;
        // Batch 0 finds its gate open and is not counted: loading a kernel can wait for the GPU to be idle.
        // Nor are those that warm the clocks up.
        for (int batch = 0; times_us[0].size() < 200 && total_us < 1e7; batch++) {
            gate<<<1, 1, 0, stream>>>(static_cast<int*>(flag_on_device), batch);
            for (int k = 0; k < per_gate; k++) queue_sample(is_tuned(k), cold, events[k]);
            opened = batch;
            const bool counts = batch > 0 && (batch > 100 || warming_us > 2e4);
            for (int k = 0; k < per_gate; k++) {
                const double time_us = wait_for(events[k]);
                if (counts) times_us[is_tuned(k)].push_back(time_us);
                if (batch > 0) (counts ? total_us : warming_us) += time_us;
            }
        }
        const double original_us = median(times_us[0]), tuned_us = median(times_us[1]);
        std::printf(
            "here: launcher %.2f us, original %.2f us, speed-up %.3f (medians of %zu, %s L2)\nstored: %s\n",
            tuned_us, original_us, original_us / tuned_us, times_us[0].size(), cold ? "cold" : "warm",
            stored);
    }

private:
    struct Copy {
        void* to;
        const void* from;
        size_t bytes;
    };

    static const int per_gate = 8;

    // Each turn starts with the kernel that ended the last, so that neither always has the same place.
    static bool is_tuned(int place) { return (place / 2 + place) % 2 == 1; }

    static double wait_for(const cudaEvent_t* events) {
        for (int k = 0; k < 2; k++)
            while (cudaEventQuery(events[k]) == cudaErrorNotReady) continue;
        float ms = 0;
        WARPTUNE_MUST(cudaEventElapsedTime(&ms, events[0], events[1]));
        return 1e3 * ms;
    }

    void compare_lists() const {
        std::map<unsigned, std::vector<const Buffer*>> lists;
        for (const Buffer& b : buffers)
            if (b.record_bytes != 0) lists[b.list].push_back(&b);
        for (const auto& parts : lists) {
            warptune_compare::List got{}, want{};
            std::deque<Bytes> contents;
            for (const Buffer* b : parts.second) {
                contents.push_back(b->download());
                add_part(got, b->as_part(contents.back()));
                add_part(want, b->as_part(b->want));
            }
            unsigned long long difference = 0;
            for (size_t k = 0; k < got.records; k++) difference += record_hash(got, k) - record_hash(want, k);
            if (difference != 0) fail(parts.second[0]->name + " holds other records than the original's");
        }
    }

    // Removes the word that starts so, and keeps the rest of it.
    bool take(const std::string& start) {
        for (auto word = words_.begin(); word != words_.end(); ++word) {
            if (word->compare(0, start.size(), start) != 0) continue;
            taken_ = word->substr(start.size());
            words_.erase(word);
            return true;
        }
        return false;
    }

    void point_at(bool tuned) {
        for (const Buffer& b : buffers) {
            if (b.pitched)
                set(b.parameter, b.offset_bytes,
                    make_cudaPitchedPtr(b.memory(tuned), b.owner->pitch, b.row_length() * b.element_bytes,
                                        b.height()));
            else if (b.parameter >= 0)
                set(b.parameter, b.offset_bytes, b.memory(tuned) + b.lead_bytes);
        }
    }

    void reset_written() const {
        for (const Buffer& b : buffers)
            if (b.written) b.initialise();
    }

    void keep_contents() {
        reset_written();
        for (const Buffer& b : buffers) {
            if (!b.written || !b.has_contents() || b.bytes == 0) continue;
            if (b.relaid) WARPTUNE_MUST(b.to_relaid(b.data, b.relaid));
            unsigned char* kept = nullptr;
            for (const bool tuned : {false, true}) {
                if (!tuned || b.relaid) {
                    kept = device_bytes(b.memory_bytes(tuned), 0);
                    WARPTUNE_MUST(
                        cudaMemcpy(kept, b.memory(tuned), b.memory_bytes(tuned), cudaMemcpyDeviceToDevice));
                }
                restores_[tuned].push_back({b.memory(tuned), kept, b.memory_bytes(tuned)});
            }
        }
    }

    void restore(bool tuned) const {
        for (const Copy& copy : restores_[tuned])
            WARPTUNE_MUST(cudaMemcpyAsync(copy.to, copy.from, copy.bytes, cudaMemcpyDeviceToDevice, stream));
    }

    void queue_sample(bool tuned, bool cold, const cudaEvent_t* events) {
        point_at(tuned);
        // Warm is as this kernel leaves the cache, not as the other does.
        if (!cold) {
            restore(tuned);
            WARPTUNE_MUST(tuned ? launcher() : original());
        }
        restore(tuned);
        if (cold)
            flush_l2<<<8 * device_.multiProcessorCount, 256, 0, stream>>>(scratch_, flush_bytes_ / 16,
                                                                          flush_sum_);
        WARPTUNE_MUST(cudaEventRecord(events[0], stream));
        WARPTUNE_MUST(tuned ? launcher() : original());
        WARPTUNE_MUST(cudaEventRecord(events[1], stream));
    }

    std::vector<std::string> words_;
    std::string taken_, usage_;
    bool timed_ = true, timing_ = false;
    cudaDeviceProp device_;
    std::map<int, std::vector<unsigned char>> arguments_;
    std::vector<Copy> restores_[2];
    ulonglong2* scratch_ = nullptr;
    unsigned long long* flush_sum_ = nullptr;
    size_t flush_bytes_ = 0;
};

}  // namespace warptune_selftest
