// The structs that random kernels may have as elements. Each kernel's file starts with this one.
struct Rgb {
    unsigned char r, g, b;
};

struct Record {
    unsigned key;
    short low, high;
    unsigned count;
};

__device__ inline Rgb make_rgb(unsigned bits) {
    return {static_cast<unsigned char>(bits), static_cast<unsigned char>(bits >> 8),
            static_cast<unsigned char>(bits >> 16)};
}

__device__ inline Record make_record(unsigned bits) {
    return {bits, static_cast<short>(bits >> 3), static_cast<short>(bits >> 16), ~bits};
}
