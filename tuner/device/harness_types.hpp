// What the harness's kernels and the host pass each other. NVRTC reads this too, so it includes nothing.
#pragma once

namespace warptune {

// Starts as zeros, so the first offset is kept inverted and found with a maximum.
struct Finding {
    unsigned long long count;
    unsigned long long inverted_first;
    unsigned long long last;
    unsigned long long any_difference;  // of bits, even within the tolerance
    unsigned long long worst_bits;      // of a double: see Differences::worst
};

// Pseudo-random bytes between two offsets of an allocation, with the bits of `mask` set in each word.
struct Noise {
    unsigned long long* words;
    unsigned long long begin_bytes;
    unsigned long long end_bytes;
    unsigned long long seed;
    unsigned long long mask;
};

// One float or double field of some elements, which lie in rows as a warptune_fill::Span's do.
struct Floats {
    unsigned char* data;  // the first element's field
    unsigned long long first;
    unsigned long long count;
    unsigned long long row_length;
    unsigned long long pitch_bytes;
    unsigned long long element_bytes;
    unsigned long long scalars;  // in the field
    unsigned long long seed;
    bool is_double;
};

}  // namespace warptune
