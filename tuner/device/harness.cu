// The kernels that time variants, and guard their inputs. harness_program puts what they use before this
// text.

namespace warptune {

// Holds the stream until the host has queued what follows, so that no launch waits for the host between
// two events. The bound only matters if the host has died or is blocked.
extern "C" __global__ void gate(const volatile unsigned* released, unsigned ticket) {
    const long long start = clock64();
    while (*released < ticket && clock64() - start < 1000000000) {
    }
}

// Empties L2 by reading: writes would leave dirty lines for the timed kernel to evict. The sum means nothing.
extern "C" __global__ void flush(const ulonglong2* data, Word count, Finding* finding) {
    Word sum = 0;
#pragma unroll 4
    for (Word i = first_index(); i < count; i += thread_count()) {
        const ulonglong2 pair = data[i];
        sum += (pair.x ^ pair.x >> 31) * (4 * i + 1) + (pair.y ^ pair.y >> 31) * (4 * i + 3);
    }
    add_up(sum, finding);
}

// Any change to one word changes the sum. Each is mixed with its place, so that no regular pattern cancels.
extern "C" __global__ void checksum(const ulonglong2* data, Word count, Finding* finding) {
    Word sum = 0;
#pragma unroll 4
    for (Word i = first_index(); i < count; i += thread_count()) {
        const ulonglong2 pair = data[i];
        sum += mixed(mixed(pair.x + (i + 1) * 0x9E3779B97F4A7C15ull) + pair.y);
    }
    add_up(sum, finding);
}

template <class Bits>
__device__ void stir_bits(Bits& bits, Bits exponent, Bits noise) {
    if ((bits & exponent) != 0 && (bits & exponent) != exponent) bits ^= noise;
}

// Changes the low half of each normal number's digits, so that little arithmetic on it is exact.
extern "C" __global__ void stir(Floats floats) {
    for (Word k = first_index(); k < floats.count * floats.scalars; k += thread_count()) {
        const Word element = k / floats.scalars, scalar = k % floats.scalars;
        unsigned char* field = floats.data + element / floats.row_length * floats.pitch_bytes +
                               element % floats.row_length * floats.element_bytes;
        const auto noise = static_cast<unsigned>(mixed(floats.seed + floats.first * floats.scalars + k));
        if (floats.is_double)
            stir_bits<Word>(reinterpret_cast<Word*>(field)[scalar], 0x7FFull << 52, noise);
        else
            stir_bits(reinterpret_cast<unsigned*>(field)[scalar], 0xFFu << 23, noise >> 20);
    }
}

__device__ Word noise_word(const Noise& noise, Word i) {
    Word z = (noise.seed + i) * 0x9E3779B97F4A7C15ull;
    z = (z ^ z >> 32) * 0xBF58476D1CE4E5B9ull;
    return (z ^ z >> 29) | noise.mask;
}

// The bytes of word i that lie in the range.
__device__ Word covered_bytes(const Noise& noise, Word i) {
    Word bytes = ~0ull;
    if (8 * i < noise.begin_bytes) bytes <<= 8 * (noise.begin_bytes - 8 * i);
    if (8 * i + 8 > noise.end_bytes) bytes &= ~0ull >> 8 * (8 * i + 8 - noise.end_bytes);
    return bytes;
}

extern "C" __global__ void write_noise(Noise noise) {
    for (Word i = noise.begin_bytes / 8 + first_index(); 8 * i < noise.end_bytes; i += thread_count()) {
        const Word bytes = covered_bytes(noise, i);
        noise.words[i] = (noise_word(noise, i) & bytes) | (~bytes ? noise.words[i] & ~bytes : 0);
    }
}

extern "C" __global__ void check_noise(Noise noise, Finding* finding) {
    for (Word i = noise.begin_bytes / 8 + first_index(); 8 * i < noise.end_bytes; i += thread_count()) {
        const Word changed = (noise.words[i] ^ noise_word(noise, i)) & covered_bytes(noise, i);
        if (changed)
            report(finding, 1, 8 * i + (__ffsll(changed) - 1) / 8, 8 * i + (63 - __clzll(changed)) / 8);
    }
}

}  // namespace warptune
