#include "tuner/problem/npy_type.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <set>

#include "core/input_error.hpp"
#include "core/text.hpp"

namespace warptune {
namespace {

std::string numpy_code(Scalar scalar) {
    // NumPy has no bfloat16, so its bits travel as unsigned integers.
    const char kind = scalar == Scalar::boolean ? 'b'
                      : scalar == Scalar::bf16  ? 'u'
                      : is_float(scalar)        ? 'f'
                      : is_signed(scalar)       ? 'i'
                                                : 'u';
    return fmt::format("{}{}", kind, size_bytes(scalar));
}

// A dtype that has no fields, as scalars in a row: "<c8" is two floats.
struct NpyScalars {
    char kind = 'V';
    std::size_t size_bytes = 0;
    std::size_t count = 1;

    bool are(Scalar scalar) const {
        if (kind == 'S') return scalar == Scalar::i8 || scalar == Scalar::u8;
        return fmt::format("{}{}", kind, size_bytes) == numpy_code(scalar);
    }
};

NpyScalars scalars_of(const std::string& code) {
    if (code.starts_with('>'))
        throw InputError("is big-endian; save it with astype(a.dtype.newbyteorder('<'))");
    const std::size_t at = code.find_first_not_of("<|=");
    std::uint32_t number = 0;
    if (at == std::string::npos || code[at] == 'O' ||
        std::from_chars(code.data() + at + 1, code.data() + code.size(), number).ec != std::errc())
        throw InputError(fmt::format("holds '{}', which is not plain data", code));
    switch (code[at]) {
        case 'c': return {'f', number / 2, 2};
        case 'S':
        case 'V': return {code[at], 1, number};
        case 'U': return {'u', 4, number};
        case 'M':
        case 'm': return {'i', number};
        default: return {code[at], number};
    }
}

// A field of the file, or an array of them, within one record.
struct NpyField {
    std::string path;  // as a Field's; empty for padding
    std::string code;
    NpyScalars scalars;
    std::size_t offset_bytes = 0;
    std::size_t end_bytes = 0;
};

std::size_t end_of(const Field& field) {
    return field.offset_bytes + field.count * size_bytes(field.scalar);
}

// "a.B" gives "a" and "a.b".
std::vector<std::string> enclosing_names(const std::string& path) {
    std::vector<std::string> names;
    for (std::size_t end = 0; end < path.size();) {
        end = path.find('.', end + 1);
        names.push_back(lower_case(path.substr(0, end)));
    }
    return names;
}

// Types and offsets must agree. Names need not, but a name that both have must stand for the same bytes.
class NpyRecordCheck {
public:
    NpyRecordCheck(const NpyType& type, const Type& element) : element_(element) {
        add(type, "");
        if (record_bytes_ != element.size_bytes) refuse_size(std::to_string(record_bytes_));
        for (const Field& field : element.fields)
            for (std::string& name : enclosing_names(field.path)) declared_.insert(std::move(name));
    }

    void run() const {
        for (const Field& field : element_.fields) {
            const NpyField* other = clash_with(field);
            if (!other || is_unused_in_union(field)) continue;
            throw InputError(fmt::format(
                "has {} at byte {} of each record, where {} has {}{} at byte {}; save the fields in the "
                "order, "
                "and with the types, that it declares, with align=True",
                other->path.empty() ? "padding" : fmt::format("'{}' as '{}'", other->path, other->code),
                other->offset_bytes, element_.spelling, cpp_name(field.scalar),
                field.path.empty() ? "" : " '" + field.path + "'", field.offset_bytes));
        }
    }

private:
    [[noreturn]] void refuse_size(std::string_view size) const {
        throw InputError(fmt::format(
            "has records of {} bytes, but {} has {}; give the dtype the same fields, and align=True", size,
            element_.spelling, element_.size_bytes));
    }

    // Up to twice the element's size, a message can give the record's.
    std::size_t bounded(double bytes) const {
        if (bytes > 2 * static_cast<double>(element_.size_bytes))
            refuse_size(fmt::format("over {}", 2 * element_.size_bytes));
        return static_cast<std::size_t>(bytes);
    }

    void add(const NpyType& type, const std::string& path) {
        if (std::ranges::count(type.shape, 0) > 0) return;
        std::size_t count = 1;
        for (const std::int64_t extent : type.shape)
            count = bounded(static_cast<double>(count) * static_cast<double>(extent));
        if (!type.code.empty()) return add_scalars(type, path, count);
        const std::size_t start_bytes = record_bytes_;
        // An empty struct is not worth repeating.
        for (std::size_t k = 0; k < count && (k == 0 || record_bytes_ > start_bytes); k++)
            for (const NpyType& member : type.members)
                add(member, path.empty() ? member.name : path + "." + member.name);
    }

    void add_scalars(const NpyType& type, const std::string& path, std::size_t count) {
        const NpyScalars scalars = scalars_of(type.code);
        const double bytes =
            static_cast<double>(count) * static_cast<double>(scalars.size_bytes * scalars.count);
        const std::size_t start_bytes = record_bytes_;
        record_bytes_ = bounded(static_cast<double>(start_bytes) + bytes);
        if (record_bytes_ > start_bytes)
            fields_.push_back(
                {type.name.empty() ? "" : path, type.code, scalars, start_bytes, record_bytes_});
    }

    bool agrees(const NpyField& saved, const Field& field) const {
        const bool is_raw = saved.scalars.kind == 'V';
        if (is_raw && saved.path.empty()) return false;
        const std::size_t unit_bytes = size_bytes(field.scalar);
        if (!is_raw && (!saved.scalars.are(field.scalar) ||
                        saved.offset_bytes % unit_bytes != field.offset_bytes % unit_bytes))
            return false;
        const std::vector<std::string> own_names = enclosing_names(field.path);
        return std::ranges::all_of(enclosing_names(saved.path), [&](const std::string& name) {
            return !declared_.contains(name) || std::ranges::count(own_names, name) > 0;
        });
    }

    // The first of the file's fields that shares bytes with this one, and does not agree with it.
    const NpyField* clash_with(const Field& field) const {
        auto saved = std::ranges::upper_bound(fields_, field.offset_bytes, {}, &NpyField::end_bytes);
        for (; saved != fields_.end() && saved->offset_bytes < end_of(field); ++saved)
            if (!agrees(*saved, field)) return &*saved;
        return nullptr;
    }

    bool is_unused_in_union(const Field& field) const {
        return std::ranges::any_of(element_.fields, [&](const Field& other) {
            return other.offset_bytes < end_of(field) && field.offset_bytes < end_of(other) &&
                   !clash_with(other);
        });
    }

    const Type& element_;
    std::vector<NpyField> fields_;  // in order, with no gaps
    std::size_t record_bytes_ = 0;
    std::set<std::string> declared_;
};

}  // namespace

std::size_t check_npy_type(const NpyType& type, const Type& element) {
    if (type.code.empty()) {
        NpyRecordCheck(type, element).run();
        return element.size_bytes;
    }
    const NpyScalars scalars = scalars_of(type.code);
    if (scalars.kind == 'V' && scalars.count == element.size_bytes) return element.size_bytes;
    const auto differs = [&](const Field& field) { return field.scalar != element.fields.front().scalar; };
    if (element.fields.empty() || std::ranges::any_of(element.fields, differs))
        throw InputError(fmt::format("holds '{}', but the buffer holds structs ({}); save a structured array",
                                     type.code, element.spelling));
    const Scalar scalar = element.fields.front().scalar;
    if (!scalars.are(scalar))
        throw InputError(fmt::format("holds '{}', but the buffer holds {}; save it with astype('<{}')",
                                     type.code, element.spelling, numpy_code(scalar)));
    return scalars.size_bytes * scalars.count;
}

}  // namespace warptune
