// Works out how closely each byte of an output must match, from the original's own output. An export's
// self-test has a copy of this, so it is C++14.
#pragma once

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <vector>

#include "tuner/compare/comparison.hpp"

// NOLINTBEGIN(modernize-*): this is C++14
namespace warptune_compare {

// `count` scalars in a row in each element. Bytes that no field covers are padding.
struct Field {
    ByteRule::Kind kind;
    size_t scalar_bytes, offset_bytes, count;
    double tolerance;
    size_t group;  // the fields of one name, in an array of structs, share a scale
};

struct Output {
    size_t element_bytes, rows, row_length, pitch_bytes;
    std::vector<Field> fields;
    // Fetches some bytes of the buffer, as it began and as the original left it.
    std::function<void(size_t offset_bytes, size_t size_bytes, unsigned char* before, unsigned char* after)>
        read;
};

struct Rules {
    std::vector<ByteRule> bytes;  // of an element
    bool only_nans;               // the floats that the original was seen to write are all NaN
};

// Whole elements, as they began and as the original left them.
struct Sample {
    std::vector<unsigned char> before, after;

    void add(const Output& output, size_t first, size_t most) {
        const size_t column = first % output.row_length, kept_bytes = after.size();
        const size_t size_bytes = std::min(most, output.row_length - column) * output.element_bytes;
        before.resize(kept_bytes + size_bytes);
        after.resize(kept_bytes + size_bytes);
        output.read(first / output.row_length * output.pitch_bytes + column * output.element_bytes,
                    size_bytes, &before[kept_bytes], &after[kept_bytes]);
    }
};

// 32 runs of 4 KiB, spread evenly. If they miss all that was written, the first stretch that has some.
inline Sample sample_of(const Output& output) {
    const size_t elements = output.rows * output.row_length, run_length = 4096 / output.element_bytes + 1;
    Sample sample;
    for (size_t first = 0; first < elements; first += std::max(run_length, elements / 32 + 1))
        sample.add(output, first, run_length);
    for (size_t first = 0; first < elements && sample.before == sample.after;
         first += sample.after.size() / output.element_bytes) {
        sample = Sample();
        sample.add(output, first, 256 * run_length);
    }
    return sample;
}

// The lower quartile of the distinct ones, so that neither a few huge values nor a huge mark in most places
// (a mask, a distance not yet found) loosens the check of the others.
inline double scale_of(std::vector<double>& magnitudes) {
    std::sort(magnitudes.begin(), magnitudes.end());
    magnitudes.erase(std::unique(magnitudes.begin(), magnitudes.end()), magnitudes.end());
    return magnitudes.empty() ? 0 : magnitudes[magnitudes.size() / 4];
}

inline Rules learn_rules(const Output& output) {
    const auto is_float = [](const Field& field) { return field.kind != ByteRule::exact; };
    const Sample sample =
        std::any_of(output.fields.begin(), output.fields.end(), is_float) ? sample_of(output) : Sample();
    std::map<size_t, std::vector<double>> magnitudes;  // by group: those written that are finite and not zero
    bool has_nans = false, has_numbers = false;
    for (const Field& field : output.fields)
        for (size_t k = 0; is_float(field) && k < sample.after.size() / output.element_bytes * field.count;
             k++) {
            const size_t at = k / field.count * output.element_bytes + field.offset_bytes +
                              k % field.count * field.scalar_bytes;
            const Word bits = scalar_bits(&sample.after[at], static_cast<int>(field.scalar_bytes));
            if (bits == scalar_bits(&sample.before[at], static_cast<int>(field.scalar_bytes))) continue;
            const double value = std::fabs(real_value(bits, field.kind));
            (std::isnan(value) ? has_nans : has_numbers) = true;
            if (std::isfinite(value) && value > 0) magnitudes[field.group].push_back(value);
        }
    std::map<size_t, double> scales;
    for (auto& group : magnitudes) scales[group.first] = scale_of(group.second);

    // Only the bits can be compared in a type that has no known fields, and where a union's members overlap.
    Rules bits{std::vector<ByteRule>(output.element_bytes, {ByteRule::exact, 0, 1, 0, 0}), false};
    if (output.fields.empty()) return bits;
    Rules rules{std::vector<ByteRule>(output.element_bytes, {ByteRule::padding, 0, 1, 0, 0}),
                has_nans && !has_numbers};
    for (const Field& field : output.fields)
        for (size_t k = 0; k < field.count * field.scalar_bytes; k++) {
            ByteRule& rule = rules.bytes[field.offset_bytes + k];
            if (rule.kind != ByteRule::padding) return bits;
            rule = {field.kind, static_cast<unsigned char>(k % field.scalar_bytes),
                    static_cast<unsigned char>(field.scalar_bytes), field.tolerance, scales[field.group]};
        }
    return rules;
}

inline void add_part(List& list, const List::Part& part) {
    list.part[list.parts++] = part;
    list.records = std::max(list.records, (part.size_bytes + part.record_bytes - 1) / part.record_bytes);
}

}  // namespace warptune_compare
// NOLINTEND(modernize-*)
