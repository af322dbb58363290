// The one comparison of an output with the original's. The tuner runs it on the GPU, and an export's
// self-test on the host. So it is C++14, and includes nothing that NVRTC lacks.
#pragma once

#ifndef __CUDACC_RTC__
#include <string.h>
#endif

#ifdef __CUDACC__
#define WARPTUNE_ANYWHERE inline __host__ __device__
#else
#define WARPTUNE_ANYWHERE inline
#endif

namespace warptune_compare {

using Word = unsigned long long;

// How to compare the byte at one offset of an element. Floats match when
// |got - want| <= tolerance * max(|want|, scale), and with no tolerance only when their bits do.
struct ByteRule {
    enum Kind : unsigned char { exact, padding, f16, bf16, f32, f64 };
    Kind kind;
    unsigned char before;  // bytes since its scalar began
    unsigned char size_bytes;
    double tolerance;
    double scale;
};

struct Comparison {
    const unsigned char* got;
    const unsigned char* want;
    const unsigned char* unwritten;  // if not null, a scalar is skipped where `want` equals this
    const ByteRule* rules;           // one for each byte of an element
    Word size_bytes;
    Word pitch_bytes;  // past `row_bytes` in each pitch, bytes compare exactly
    Word row_bytes;
    unsigned element_bytes;
};

struct Differences {
    Word count = 0;  // of the scalars that do not match
    Word first = ~0ull;
    Word last = 0;
    bool any = false;  // of bits, even within the tolerance
    double worst = 0;  // the tolerance at which all would match
};

constexpr double beyond_any_tolerance = 1e300;

// Records that may come in any order. Each has `record_bytes` in each of the parts.
struct List {
    struct Part {
        const unsigned char* data;
        const ByteRule* rules;
        Word size_bytes;
        unsigned element_bytes;
        unsigned record_bytes;
    };
    static constexpr int most_parts = 16;

    Part part[most_parts];  // NOLINT(modernize-avoid-c-arrays)
    int parts;
    Word records;
};

// A bijection, in which each bit of the result depends on every bit of the word.
WARPTUNE_ANYWHERE Word mixed(Word z) {
    z = (z ^ z >> 32) * 0xBF58476D1CE4E5B9ull;
    z = (z ^ z >> 29) * 0x94D049BB133111EBull;
    return z ^ z >> 32;
}

// Byte by byte, since a packed struct's scalars are not aligned.
WARPTUNE_ANYWHERE Word scalar_bits(const unsigned char* at, int size_bytes) {
    Word bits = 0;
    for (int k = 0; k < size_bytes; k++) bits |= static_cast<Word>(at[k]) << 8 * k;
    return bits;
}

WARPTUNE_ANYWHERE double real_value(Word bits, ByteRule::Kind kind) {
    double wide = 0;
    memcpy(&wide, &bits, sizeof wide);
    if (kind == ByteRule::f64) return wide;
    auto word = static_cast<unsigned>(kind == ByteRule::bf16 ? bits << 16 : bits);
    // In a float's fields, a half is 2^112 times too small.
    if (kind == ByteRule::f16)
        word = (word & 0x8000) << 16 | (word & 0x7FFF) << 13 | ((word & 0x7C00) == 0x7C00 ? 0x7F800000 : 0);
    float narrow = 0;
    memcpy(&narrow, &word, sizeof narrow);
    return kind == ByteRule::f16 ? narrow * 5192296858534827628530496329220096.0 : narrow;
}

// The least tolerance at which two scalars with different bits match. NaN and infinity match only themselves.
WARPTUNE_ANYWHERE double deviation(Word got_bits, Word want_bits, const ByteRule& rule) {
    if (rule.kind == ByteRule::exact) return beyond_any_tolerance;
    const double got = real_value(got_bits, rule.kind);
    const double want = real_value(want_bits, rule.kind);
    if (got == want || (got != got && want != want)) return 0;  // NOLINT(misc-redundant-expression)
    const double magnitude = want < 0 ? -want : want;
    const double ratio =
        (got < want ? want - got : got - want) / (magnitude > rule.scale ? magnitude : rule.scale);
    return ratio < beyond_any_tolerance ? ratio : beyond_any_tolerance;
}

// Compares the scalars that have a byte from `begin` to before `end`.
WARPTUNE_ANYWHERE void compare_range(const Comparison& job, Word begin, Word end, Differences& found) {
    for (Word at = begin; at < end && at < job.size_bytes;) {
        const Word in_row = at < job.pitch_bytes ? at : at % job.pitch_bytes;
        const ByteRule rule = in_row < job.row_bytes ? job.rules[in_row % job.element_bytes]
                                                     : ByteRule{ByteRule::exact, 0, 1, 0, 0};
        const Word start = at - rule.before;
        at = start + rule.size_bytes;
        const Word got = scalar_bits(job.got + start, rule.size_bytes);
        const Word want = scalar_bits(job.want + start, rule.size_bytes);
        if (got == want || rule.kind == ByteRule::padding) continue;
        if (job.unwritten && scalar_bits(job.unwritten + start, rule.size_bytes) == want) continue;
        const double needed = deviation(got, want, rule);
        found.any = true;
        found.worst = needed > found.worst ? needed : found.worst;
        if (rule.tolerance > 0 && needed <= rule.tolerance) continue;
        found.count++;
        found.first = start < found.first ? start : found.first;
        found.last = start;
    }
}

// Two lists hold the same records, bit for bit, when the sums of these are equal.
WARPTUNE_ANYWHERE Word record_hash(const List& list, Word record) {
    Word hash = 0x9E3779B97F4A7C15ull;
    for (int k = 0; k < list.parts; k++) {
        const List::Part& part = list.part[k];
        const Word first = record * part.record_bytes;
        for (unsigned at = 0; at < part.record_bytes && first + at < part.size_bytes; at++)
            if (part.rules[at % part.element_bytes].kind != ByteRule::padding)
                hash = mixed(hash + part.data[first + at] + 1);
    }
    return hash;
}

}  // namespace warptune_compare
