// Host helpers for exported launchers. Each starts with a comment after a blank line, which names it, and is
// copied in only if it is used. They are C++11, as the file that they stand in may be.

// field: the scalar at this offset in a struct argument.
template <class T, class Argument>
T field(const Argument& argument, size_t offset_bytes) {
    T value;
    memcpy(static_cast<void*>(&value), reinterpret_cast<const char*>(&argument) + offset_bytes, sizeof(T));
    return value;
}

// launch: kernel<<<...>>>, with a status of its own. cudaGetLastError would also give an earlier call's.
template <class... Parameters>
struct Launch {
    void (*kernel)(Parameters...);
    dim3 grid, block;
    size_t shared_bytes;
    cudaStream_t stream;
    cudaError_t operator()(Parameters... arguments) const {
        void* addresses[] = {const_cast<char*>(reinterpret_cast<const char*>(&arguments))..., nullptr};
        // Older toolkits cannot deduce the type.
        return cudaLaunchKernel<void(Parameters...)>(kernel, grid, block, addresses, shared_bytes, stream);
    }
};
template <class... Parameters>
Launch<Parameters...> launch(void (*kernel)(Parameters...), dim3 grid, dim3 block, size_t shared_bytes,
                             cudaStream_t stream) {
    return {kernel, grid, block, shared_bytes, stream};
}

// OnlyInt: has a type for int, and for nothing else.
template <class T>
struct OnlyInt {};
template <>
struct OnlyInt<int> {
    typedef void type;
};

// Setter: sets one of the kernel's variables, and knows on which devices it has been set.
struct Setter {
    std::mutex mutex;
    std::set<int> devices;
    std::set<std::string> captured;  // a graph reads these at each replay
    // Null keeps the last value, and is an error before the first.
    template <class Variable>
    cudaError_t set(const Variable& variable, const void* value, cudaStream_t stream) {
        int device = 0;
        cudaError_t status = cudaGetDevice(&device);
        const std::lock_guard<std::mutex> lock(mutex);
        if (status != cudaSuccess) return status;
        if (!value) return devices.count(device) ? cudaSuccess : cudaErrorInvalidValue;
        cudaPointerAttributes memory = {};
        // Before CUDA 11, this fails for ordinary host memory.
        if (cudaPointerGetAttributes(&memory, value) != cudaSuccess) cudaGetLastError();
        // Host memory is read now, since the caller's may have changed by the time that the copy runs.
        std::string now;
        if (memory.type != cudaMemoryTypeDevice && memory.type != cudaMemoryTypeManaged) {
            now.assign(static_cast<const char*>(value), sizeof variable);
            cudaStreamCaptureStatus capture = cudaStreamCaptureStatusNone;
            status = cudaStreamIsCapturing(stream, &capture);
            value = capture == cudaStreamCaptureStatusNone ? now.data() : captured.insert(now).first->data();
        }
        if (status == cudaSuccess)
            status = cudaMemcpyToSymbolAsync(variable, value, sizeof variable, 0, cudaMemcpyDefault, stream);
        if (status == cudaSuccess) devices.insert(device);
        return status;
    }
};

// Scratch: device memory for one call, allocated and freed in the order of its stream. None is taken while
// the stream is being captured, since a graph that allocates can be neither cloned, nested nor instantiated
// twice.
template <int Count>
class Scratch {
public:
    struct Pointer {
        void* address;
        template <class T>
        operator T*() const {
            return static_cast<T*>(address);
        }
    };
    Scratch(cudaStream_t stream, const long long (&sizes_bytes)[Count]) : stream_(stream) {
        cudaStreamCaptureStatus capture = cudaStreamCaptureStatusNone;
        cudaError_t status = cudaStreamIsCapturing(stream, &capture);
        if (capture != cudaStreamCaptureStatusNone) return;
        const BesideCapture beside;
        while (status == cudaSuccess && made_ < Count && sizes_bytes[made_] >= 0) {
            bytes_[made_] = static_cast<size_t>(sizes_bytes[made_]);
            status = allocate(&data_[made_], bytes_[made_] ? bytes_[made_] : 1);
            made_ += status == cudaSuccess;
        }
        if (status != cudaSuccess) cudaGetLastError();  // so that it is not blamed on the next launch
    }
    Scratch(const Scratch&) = delete;
    Scratch& operator=(const Scratch&) = delete;
    ~Scratch() {
        const BesideCapture beside;
        for (int k = 0; k < made_; k++) release(data_[k]);
    }
    bool taken() const { return made_ == Count; }
    Pointer operator[](int k) const { return {data_[k]}; }
    cudaError_t clear(int k) const { return cudaMemsetAsync(data_[k], 0, bytes_[k], stream_); }

private:
    // Allocating would otherwise spoil the capture of another stream.
    struct BesideCapture {
        cudaStreamCaptureMode mode = cudaStreamCaptureModeRelaxed;
        BesideCapture() { cudaThreadExchangeStreamCaptureMode(&mode); }
        ~BesideCapture() { cudaThreadExchangeStreamCaptureMode(&mode); }
    };
#if CUDART_VERSION >= 11020
    // From a pool for each device that keeps what is freed, so that later calls need not wait for the driver.
    cudaError_t allocate(void** data, size_t bytes) const {
        static std::mutex mutex;
        static std::map<int, cudaMemPool_t> pools;
        int device = 0;
        if (const cudaError_t status = cudaGetDevice(&device)) return status;
        const std::lock_guard<std::mutex> lock(mutex);
        if (!pools.count(device)) {
            cudaMemPoolProps properties;
            memset(&properties, 0, sizeof properties);
            properties.allocType = cudaMemAllocationTypePinned;
            properties.location.type = cudaMemLocationTypeDevice;
            properties.location.id = device;
            cudaMemPool_t pool = nullptr;
            if (const cudaError_t status = cudaMemPoolCreate(&pool, &properties)) return status;
            unsigned long long all_bytes = ~0ull;
            cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &all_bytes);
            pools[device] = pool;
        }
        return cudaMallocFromPoolAsync(data, bytes, pools[device], stream_);
    }
    void release(void* data) const {
        cudaFreeAsync(data, stream_);
    }
#else
    cudaError_t allocate(void**, size_t) const {
        return cudaErrorNotSupported;
    }
    void release(void*) const {}
#endif
    cudaStream_t stream_;
    void* data_[Count] = {};
    size_t bytes_[Count] = {};
    int made_ = 0;
};

// aligned: whether the address is a multiple of `bytes`.
inline bool aligned(const volatile void* address, size_t bytes) {
    return reinterpret_cast<size_t>(address) % bytes == 0;
}

// start_of: where the memory begins that a pointer is `lead_bytes` into.
inline const void* start_of(const volatile void* pointer, size_t lead_bytes) {
    return reinterpret_cast<const void*>(reinterpret_cast<size_t>(pointer) - lead_bytes);
}

// same: whether two buffers start at one address.
inline bool same(const volatile void* a, const volatile void* b) {
    return a == b;
}

// apart: whether two buffers share no byte.
inline bool apart(const volatile void* a, long long a_bytes, const volatile void* b, long long b_bytes) {
    const size_t from = reinterpret_cast<size_t>(a), to = reinterpret_cast<size_t>(b);
    if (a_bytes < (a ? 1 : 0) || b_bytes < (b ? 1 : 0)) return false;  // a length of 0 may mean unknown
    return from <= to ? to - from >= static_cast<size_t>(a_bytes) : from - to >= static_cast<size_t>(b_bytes);
}

// grid_of: a grid, with x = 0 if it is empty or larger than a device takes.
inline dim3 grid_of(long long x, long long y, long long z) {
    if (x < 1 || y < 1 || z < 1 || x > 2147483647 || y > 65535 || z > 65535) return dim3(0);
    return dim3(static_cast<unsigned>(x), static_cast<unsigned>(y), static_cast<unsigned>(z));
}

// block_of: a block, with x = 0 if it is empty or larger than a device takes.
inline dim3 block_of(long long x, long long y, long long z) {
    if (x < 1 || y < 1 || z < 1 || x > 1024 || y > 1024 || z > 64 || x * y * z > 1024) return dim3(0);
    return dim3(static_cast<unsigned>(x), static_cast<unsigned>(y), static_cast<unsigned>(z));
}

// is_launch: whether a device takes this grid and block. If not, the caller is to get the original's error.
inline bool is_launch(dim3 grid, dim3 block) {
    return grid_of(grid.x, grid.y, grid.z).x != 0 && block_of(block.x, block.y, block.z).x != 0;
}

// device_arch: 90 if this thread's device is an sm_90.
inline int device_arch() {
    static thread_local int known_device = -1, arch = 0;
    int device = 0, high = 0, low = 0;
    if (cudaGetDevice(&device) != cudaSuccess) return 0;
    if (device == known_device) return arch;
    cudaDeviceGetAttribute(&high, cudaDevAttrComputeCapabilityMajor, device);
    cudaDeviceGetAttribute(&low, cudaDevAttrComputeCapabilityMinor, device);
    known_device = device;
    return arch = 10 * high + low;
}

// facts_of: a kernel's attributes on this thread's device, or null. They are kept, since asking is slow.
struct KernelFacts {
    void (*kernel)();
    int device;
    cudaFuncAttributes attributes;
    bool has_carveout;
};
template <class Kernel>
KernelFacts* facts_of(Kernel* kernel) {
    static thread_local KernelFacts known[16];
    static thread_local unsigned count = 0;
    KernelFacts facts = {};
    facts.kernel = reinterpret_cast<void (*)()>(kernel);
    if (cudaGetDevice(&facts.device) != cudaSuccess) return nullptr;
    for (KernelFacts& one : known)
        if (one.kernel == facts.kernel && one.device == facts.device) return &one;
    if (cudaFuncGetAttributes(&facts.attributes, kernel) == cudaSuccess)
        return &(known[count++ % 16] = facts);
    cudaGetLastError();  // so that it is not blamed on the next launch
    return nullptr;
}

// takes_block: whether the device has the registers for so many of the kernel's threads.
template <class Kernel>
bool takes_block(Kernel* kernel, dim3 block) {
    const KernelFacts* facts = facts_of(kernel);
    return facts && 1.0 * block.x * block.y * block.z <= facts->attributes.maxThreadsPerBlock;
}

// allow_shared: opts in where the kernel's shared memory passes 48 KiB. False if the device has too little.
template <class Kernel>
bool allow_shared(Kernel* kernel, long long bytes) {
    const KernelFacts* facts = facts_of(kernel);
    if (!facts || bytes < 0 || bytes > 2147483647) return false;
    if (static_cast<size_t>(bytes) + facts->attributes.sharedSizeBytes <= 48 * 1024) return true;
    cudaFuncAttributes now;
    cudaError_t status = cudaFuncGetAttributes(&now, kernel);
    if (status == cudaSuccess && bytes > now.maxDynamicSharedSizeBytes)
        status = cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                      static_cast<int>(bytes));
    if (status != cudaSuccess) cudaGetLastError();  // so that it is not blamed on the next launch
    return status == cudaSuccess;
}

// prefer_shared: asks for that share of on-chip memory as shared memory. It is a hint, so this is always
// true.
template <class Kernel>
bool prefer_shared(Kernel* kernel, int percent) {
    KernelFacts* facts = facts_of(kernel);
    if (!facts || facts->has_carveout) return true;
    facts->has_carveout = true;
    if (cudaFuncSetAttribute(kernel, cudaFuncAttributePreferredSharedMemoryCarveout, percent) != cudaSuccess)
        cudaGetLastError();  // so that it is not blamed on the next launch
    return true;
}

// built_for: whether this device's copy of the kernel was compiled for that architecture or a later one.
template <class Kernel>
bool built_for(Kernel* kernel, int arch) {
    const KernelFacts* facts = facts_of(kernel);
    return facts && facts->attributes.ptxVersion >= arch;
}

// none_in: whether all of the pointers lead elsewhere than into the kernel's variable.
template <class Variable>
bool none_in(const Variable& variable, std::initializer_list<const volatile void*> pointers) {
    void* start = nullptr;
    if (cudaGetSymbolAddress(&start, variable) != cudaSuccess) {
        cudaGetLastError();  // so that it is not blamed on the next launch
        return false;
    }
    for (const volatile void* pointer : pointers)
        if (reinterpret_cast<size_t>(pointer) - reinterpret_cast<size_t>(start) <= sizeof variable)
            return false;
    return true;
}

// measure: how many elements, or rows, its allocation holds from `start` on. One that is not known is
// size_t(-1), which passes no check. A kernel may read backwards from within an allocation, so an `exact`
// length is known only at its start. The others run to its end, where any two in one allocation overlap.
inline size_t measure(const volatile void* start, size_t each_bytes, bool exact, bool are_rows = false) {
    typedef int PointerAttributes(unsigned, int*, void**, unsigned long long);
    static void* const entry = [] {
#if CUDART_VERSION < 12050
        return dlsym(dlopen("libcuda.so.1", RTLD_LAZY), "cuPointerGetAttributes");
#else
        void* found = nullptr;
        cudaGetDriverEntryPointByVersion("cuPointerGetAttributes", &found, 12000, cudaEnableDefault, nullptr);
        return found;
#endif
    }();
    if (!start) return 0;
    const size_t address = reinterpret_cast<size_t>(start);
    size_t first = 0, bytes = 0;
    int asked[] = {11, 12};  // CU_POINTER_ATTRIBUTE_RANGE_START_ADDR and _SIZE
    void* answers[] = {&first, &bytes};
    if (entry) reinterpret_cast<PointerAttributes*>(entry)(2, asked, answers, address);
    if (address - first >= bytes || (exact && address != first) || each_bytes == 0) return ~size_t(0);
    // The last row needs no padding.
    return (first + bytes - address + (exact && !are_rows ? 0 : each_bytes - 1)) / each_bytes;
}

// Tuning: where, and at what sizes, a winner was found.
template <int Sizes>
struct Tuning {
    const char* device;
    int arch, multiprocessors;
    double sizes[Sizes];
};

// take_nearest: the best untried tuning of this device's architecture, or -1. Those of this kind of device
// come first, and then those nearest in every size, on a log scale.
template <int Sizes, int Count>
int take_nearest(const Tuning<Sizes> (&tunings)[Count], const double (&asked)[Sizes], bool (&tried)[Count]) {
    enum Kinship : char { unknown, same_kind, same_arch, other };
    // Kept, since asking for a device's name can take a millisecond.
    static thread_local Kinship by_device[64][Count];
    int device = 0;
    if (cudaGetDevice(&device) != cudaSuccess || device >= 64) return -1;
    Kinship* kinship = by_device[device];
    if (kinship[0] == unknown) {
        cudaDeviceProp here;
        if (cudaGetDeviceProperties(&here, device) != cudaSuccess) return -1;
        for (int k = 0; k < Count; k++) {
            const bool same = tunings[k].multiprocessors == here.multiProcessorCount &&
                              strcmp(tunings[k].device, here.name) == 0;
            kinship[k] = tunings[k].arch != 10 * here.major + here.minor ? other
                         : same                                          ? same_kind
                                                                         : same_arch;
        }
    }
    int best = -1;
    double least = 0;
    for (int k = 0; k < Count; k++) {
        if (tried[k] || kinship[k] == other) continue;
        double distance = kinship[k] == same_kind ? 0 : 1e9;
        for (int size = 0; size < Sizes; size++) {
            const double tuned = tunings[k].sizes[size];
            const double step =
                copysign(log1p(fabs(asked[size])), asked[size]) - copysign(log1p(fabs(tuned)), tuned);
            distance += step * step;
        }
        if (best >= 0 && !(distance < least)) continue;
        best = k;
        least = distance;
    }
    if (best >= 0) tried[best] = true;
    return best;
}

// blocks_for: a grid for a conversion kernel, which is right with any.
inline unsigned blocks_for(long long units) {
    return static_cast<unsigned>(units < 1024 ? 1 : units < (1 << 26) ? units / 1024 : 1 << 16);
}

// Textures: a buffer seen as linear textures of 2^Shift texels each.
template <int Parts, int TexelBytes, int Shift>
struct Textures {
    cudaTextureObject_t part[Parts] = {};
    int made = 0;
    const void* data = nullptr;
    size_t bytes = 0;
    // A buffer that these textures cannot cover leaves them unbound, which is not an error.
    cudaError_t bind(const void* buffer, size_t buffer_bytes) {
        const size_t part_bytes = static_cast<size_t>(TexelBytes) << Shift;
        int device = 0, alignment = 1, most_texels = 0;
        cudaError_t status = cudaGetDevice(&device);
        if (status == cudaSuccess)
            status = cudaDeviceGetAttribute(&alignment, cudaDevAttrTextureAlignment, device);
        if (status == cudaSuccess)
            status = cudaDeviceGetAttribute(&most_texels, cudaDevAttrMaxTexture1DLinearWidth, device);
        const size_t texels = (buffer_bytes < part_bytes ? buffer_bytes : part_bytes) / TexelBytes;
        if (status != cudaSuccess || texels > static_cast<size_t>(most_texels) || buffer_bytes == 0 ||
            !buffer || buffer_bytes > Parts * part_bytes || buffer_bytes % TexelBytes != 0 ||
            reinterpret_cast<size_t>(buffer) % static_cast<size_t>(alignment) != 0)
            return status;
        const int z = TexelBytes == 16 ? 32 : 0;
        cudaResourceDesc resource;
        memset(&resource, 0, sizeof resource);
        resource.resType = cudaResourceTypeLinear;
        resource.res.linear.desc =
            cudaCreateChannelDesc(TexelBytes < 4 ? 8 * TexelBytes : 32, TexelBytes >= 8 ? 32 : 0, z, z,
                                  cudaChannelFormatKindUnsigned);
        cudaTextureDesc reading;
        memset(&reading, 0, sizeof reading);
        reading.readMode = cudaReadModeElementType;
        // Making an object would otherwise spoil a stream capture that is under way.
        cudaStreamCaptureMode mode = cudaStreamCaptureModeRelaxed;
        cudaThreadExchangeStreamCaptureMode(&mode);
        for (size_t first = 0; first < buffer_bytes && status == cudaSuccess; first += part_bytes) {
            resource.res.linear.devPtr = const_cast<char*>(static_cast<const char*>(buffer)) + first;
            resource.res.linear.sizeInBytes =
                buffer_bytes - first < part_bytes ? buffer_bytes - first : part_bytes;
            status = cudaCreateTextureObject(&part[made], &resource, &reading, nullptr);
            made += status == cudaSuccess;
        }
        cudaThreadExchangeStreamCaptureMode(&mode);
        if (status != cudaSuccess) return status;
        for (int k = made; k < Parts; k++) part[k] = part[0];
        data = buffer;
        bytes = buffer_bytes;
        return cudaSuccess;
    }
    bool covers(const volatile void* buffer, long long needed_bytes) const {
        return data != nullptr && data == buffer && static_cast<size_t>(needed_bytes) <= bytes;
    }
    void release() {
        for (int k = 0; k < made; k++) cudaDestroyTextureObject(part[k]);
        *this = Textures();
    }
};

// keep_textures: gives textures over the buffer, which later calls use again. They are never destroyed, since
// a queued launch or a graph may use them, so past 256 buffers there are no more.
template <class Set>
void keep_textures(Set* textures, const volatile void* buffer, long long bytes) {
    static std::mutex mutex;
    static std::map<std::tuple<int, const void*, long long>, Set> kept;
    const void* data = const_cast<const void*>(buffer);
    int device = 0;
    if (cudaGetDevice(&device) != cudaSuccess) return;
    const std::lock_guard<std::mutex> lock(mutex);
    const auto key = std::make_tuple(device, data, bytes);
    const auto found = kept.find(key);
    if (found != kept.end()) {
        // A reset of the device ends them.
        cudaResourceDesc resource;
        if (cudaGetTextureObjectResourceDesc(&resource, found->second.part[0]) != cudaSuccess) {
            cudaGetLastError();
        } else if (resource.resType == cudaResourceTypeLinear && resource.res.linear.devPtr == data) {
            *textures = found->second;
            return;
        }
        kept.erase(found);
    }
    if (kept.size() >= 256) return;
    if (textures->bind(data, static_cast<size_t>(bytes)) != cudaSuccess) {
        cudaGetLastError();  // so that it is not blamed on the next launch
        textures->release();
    }
    if (textures->data) kept[key] = *textures;
}
