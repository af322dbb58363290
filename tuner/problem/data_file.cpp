#include "tuner/problem/data_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <cstring>
#include <fstream>

#include "db/hash.hpp"
#include "search/input_error.hpp"

namespace warptune {
namespace {

constexpr std::string_view npy_magic = "\x93NUMPY";
constexpr std::size_t max_npy_header_bytes = std::size_t{1} << 20;
constexpr std::size_t max_npy_dimensions = 64;  // as in NumPy

[[noreturn]] void refuse_data(const std::filesystem::path& file, std::string_view why) {
    throw InputError(fmt::format("{}: {}", file.string(), why));
}

std::string read_piece(std::istream& stream, std::size_t size_bytes) {
    std::string bytes(size_bytes, '\0');
    stream.read(bytes.data(), static_cast<std::streamsize>(size_bytes));
    bytes.resize(static_cast<std::size_t>(stream.gcount()));
    return bytes;
}

// What follows the key in the header, which is a Python dictionary.
std::string_view npy_value(std::string_view header, std::string_view key, const std::filesystem::path& file) {
    std::size_t at = header.find(fmt::format("'{}'", key));
    if (at == std::string_view::npos) at = header.find(fmt::format("\"{}\"", key));
    if (at != std::string_view::npos) at = header.find_first_not_of(": ", at + key.size() + 2);
    if (at == std::string_view::npos) refuse_data(file, fmt::format("its .npy header has no '{}'", key));
    return header.substr(at);
}

std::string numpy_code(Scalar scalar) {
    const char kind = scalar == Scalar::boolean ? 'b'
                      : is_float(scalar)        ? 'f'
                      : is_signed(scalar)       ? 'i'
                                                : 'u';
    return fmt::format("{}{}", kind, size_bytes(scalar));
}

// Returns the size of the file's items: an element, or one scalar of a uniform element such as float4.
std::size_t check_dtype(std::string_view descr, const Type& element, const std::filesystem::path& file) {
    const bool uniform =
        !element.fields.empty() && std::ranges::all_of(element.fields, [&](const Field& field) {
            return field.scalar == element.fields.front().scalar;
        });
    if (descr.starts_with('[')) {
        if (descr.substr(0, descr.rfind(']')).find("'>") != std::string_view::npos)
            refuse_data(file, "has big-endian fields; save it little-endian");
        return element.size_bytes;
    }
    const std::string_view dtype = descr.substr(1, descr.find(descr[0], 1) - 1);
    const std::string_view code = dtype.substr(std::min<std::size_t>(1, dtype.size()));
    if (dtype.starts_with('>'))
        refuse_data(file, "is big-endian; save it with astype(a.dtype.newbyteorder('<'))");
    if (code == fmt::format("V{}", element.size_bytes)) return element.size_bytes;
    if (!uniform)
        refuse_data(
            file, fmt::format("holds '{}', but the buffer holds structs ({}); save a structured array", dtype,
                              element.spelling));
    const Scalar scalar = element.fields.front().scalar;
    const std::size_t scalar_bytes = size_bytes(scalar);
    // NumPy has no bfloat16, so its bits travel as unsigned integers.
    const std::string wanted = scalar == Scalar::bf16 ? "u2" : numpy_code(scalar);
    if (code == wanted) return scalar_bytes;
    if (is_float(scalar) && scalar_bytes >= 4 && code == fmt::format("c{}", 2 * scalar_bytes))
        return 2 * scalar_bytes;
    refuse_data(file, fmt::format("holds '{}', but the buffer holds {}; save it with astype('<{}')", dtype,
                                  element.spelling, wanted));
}

std::vector<std::int64_t> npy_shape(std::string_view text, const std::filesystem::path& file) {
    std::vector<std::int64_t> shape;
    if (!text.starts_with('(') || text.find(')') == std::string_view::npos)
        refuse_data(file, "its .npy header has a malformed shape");
    text = text.substr(1, text.find(')') - 1);
    for (std::size_t at = 0; (at = text.find_first_not_of(", L", at)) != std::string_view::npos;) {
        std::int64_t extent = 0;
        const auto [end, error] = std::from_chars(text.data() + at, text.data() + text.size(), extent);
        if (error != std::errc() || extent < 0) refuse_data(file, "its .npy header has a malformed shape");
        if (shape.size() == max_npy_dimensions)
            refuse_data(file, fmt::format("has over {} dimensions", max_npy_dimensions));
        shape.push_back(extent);
        at = static_cast<std::size_t>(end - text.data());
    }
    return shape;
}

DataFile inspect_npy(std::istream& stream, std::uint64_t file_bytes, const Type& element,
                     const std::filesystem::path& file) {
    const std::string version = read_piece(stream, 2);
    if (version.size() < 2 || version[0] < 1 || version[0] > 3)
        refuse_data(file, "is not .npy version 1, 2 or 3");
    const std::string size_field = read_piece(stream, version[0] == 1 ? 2 : 4);
    std::uint32_t header_bytes = 0;
    std::memcpy(&header_bytes, size_field.data(), size_field.size());
    const std::string header = read_piece(stream, std::min<std::size_t>(header_bytes, max_npy_header_bytes));
    if (header.size() != header_bytes) refuse_data(file, "its .npy header is cut short, or over 1 MiB");

    DataFile data{.offset_bytes = npy_magic.size() + 2 + size_field.size() + header_bytes,
                  .shape = npy_shape(npy_value(header, "shape", file), file)};
    const auto long_axes = std::ranges::count_if(data.shape, [](std::int64_t extent) { return extent > 1; });
    if (long_axes > 1 && npy_value(header, "fortran_order", file).starts_with("True"))
        refuse_data(file, "is in Fortran order; save numpy.ascontiguousarray(a)");
    std::uint64_t data_bytes = check_dtype(npy_value(header, "descr", file), element, file);
    for (const std::int64_t extent : data.shape)
        if (__builtin_mul_overflow(data_bytes, static_cast<std::uint64_t>(extent), &data_bytes))
            refuse_data(file, "its .npy header has an impossibly large shape");
    if (data_bytes != file_bytes - data.offset_bytes)
        refuse_data(file, fmt::format("has {} bytes of data, but its shape needs {} as {}",
                                      file_bytes - data.offset_bytes, data_bytes, element.spelling));
    return data;
}

std::ifstream open_data(const std::filesystem::path& file) {
    std::error_code error;
    if (!std::filesystem::exists(file, error)) refuse_data(file, "there is no such data file");
    if (!std::filesystem::is_regular_file(file, error))
        refuse_data(file, "data is read more than once, so it must be a plain file");
    std::ifstream stream(file, std::ios::binary);
    if (!stream) refuse_data(file, fmt::format("cannot open: {}", std::strerror(errno)));
    return stream;
}

}  // namespace

DataFile inspect_data_file(const std::filesystem::path& file, const Type& element) {
    std::ifstream stream = open_data(file);
    const std::uint64_t file_bytes = std::filesystem::file_size(file);
    const bool is_npy = read_piece(stream, npy_magic.size()) == npy_magic;
    if (!is_npy && file.extension() == ".npy") refuse_data(file, "does not start as a .npy file does");
    for (const char* extension : {".npz", ".csv", ".txt"})
        if (file.extension() == extension) refuse_data(file, "data must be a .npy file or raw elements");

    DataFile data = is_npy ? inspect_npy(stream, file_bytes, element, file) : DataFile{};
    const std::uint64_t data_bytes = file_bytes - data.offset_bytes;
    if (data_bytes == 0) refuse_data(file, "holds no data");
    if (data_bytes % element.size_bytes != 0)
        refuse_data(file,
                    fmt::format("has {} bytes of data, which is not a whole number of {} ({} bytes each)",
                                data_bytes, element.spelling, element.size_bytes));
    data.length = static_cast<std::int64_t>(data_bytes / element.size_bytes);
    return data;
}

std::string hash_file(const std::filesystem::path& file) {
    std::ifstream stream = open_data(file);
    std::string hashes;
    while (stream) hashes += hash_text(read_piece(stream, std::size_t{1} << 22));
    return hash_text(hashes);
}

}  // namespace warptune
