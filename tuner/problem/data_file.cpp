#include "tuner/problem/data_file.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <fstream>

#include "core/hash.hpp"
#include "core/input_error.hpp"
#include "core/parallel.hpp"
#include "tuner/problem/npy_type.hpp"

namespace warptune {
namespace {

constexpr std::string_view npy_magic = "\x93NUMPY";
constexpr std::size_t max_npy_header_bytes = std::size_t{1} << 20;
// One thread copies out of the page cache more slowly than a GPU takes data.
constexpr std::size_t most_readers = 8;
constexpr std::size_t reader_bytes = std::size_t{1} << 22;

[[noreturn]] void refuse_data(const std::filesystem::path& file, std::string_view why) {
    throw InputError(fmt::format("{}: {}", file.string(), why));
}

std::string read_piece(std::istream& stream, std::size_t size_bytes) {
    std::string bytes(size_bytes, '\0');
    stream.read(bytes.data(), static_cast<std::streamsize>(size_bytes));
    bytes.resize(static_cast<std::size_t>(stream.gcount()));
    return bytes;
}

// The header, and the size of one item.
std::pair<NpyHeader, std::size_t> checked_header(std::string_view text, const Type& element,
                                                 const std::filesystem::path& file) try {
    NpyHeader header = parse_npy_header(text);
    const std::size_t item_bytes = check_npy_type(header.type, element);
    return {std::move(header), item_bytes};
} catch (const InputError& error) {
    refuse_data(file, error.what());
}

DataFile inspect_npy(std::istream& stream, std::uint64_t file_bytes, const Type& element,
                     const std::filesystem::path& file) {
    const std::string version = read_piece(stream, 2);
    if (version.size() < 2 || version[0] < 1 || version[0] > 3)
        refuse_data(file, "is not .npy version 1, 2 or 3");
    const std::string size_field = read_piece(stream, version[0] == 1 ? 2 : 4);
    std::uint32_t header_bytes = 0;
    std::memcpy(&header_bytes, size_field.data(), size_field.size());
    const std::string text = read_piece(stream, std::min<std::size_t>(header_bytes, max_npy_header_bytes));
    if (text.size() != header_bytes) refuse_data(file, "its .npy header is cut short, or over 1 MiB");

    const auto [header, item_bytes] = checked_header(text, element, file);
    DataFile data{.offset_bytes = npy_magic.size() + 2 + size_field.size() + header_bytes,
                  .shape = header.shape};
    const auto long_axes = std::ranges::count_if(data.shape, [](std::int64_t extent) { return extent > 1; });
    if (long_axes > 1 && header.fortran_order)
        refuse_data(file, "is in Fortran order; save numpy.ascontiguousarray(a)");
    std::uint64_t data_bytes = item_bytes;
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

void read_data(const std::filesystem::path& file, std::uint64_t offset_bytes, std::span<char> bytes) {
    for_each_in_parallel(bytes.size() / reader_bytes + 1, most_readers, [&](std::size_t index) {
        const std::span rest = bytes.subspan(index * reader_bytes);
        std::ifstream stream(file, std::ios::binary);
        stream.seekg(static_cast<std::streamoff>(offset_bytes + index * reader_bytes));
        if (!stream.read(rest.data(), static_cast<std::streamsize>(std::min(rest.size(), reader_bytes))))
            refuse_data(file, "can no longer be read in full");
    });
}

// Stored results go by this hash, and so by the size of its pieces.
std::string hash_file(const std::filesystem::path& file) {
    constexpr std::size_t piece_bytes = std::size_t{1} << 22;
    const auto size_bytes = static_cast<std::size_t>(open_data(file).seekg(0, std::ios::end).tellg());
    std::vector<std::string> hashes(size_bytes / piece_bytes + 1);
    for_each_in_parallel(hashes.size(), most_readers, [&](std::size_t index) {
        const std::size_t begin = index * piece_bytes;
        hashes[index] = hash_text(read_piece(open_data(file).seekg(static_cast<std::streamoff>(begin)),
                                             std::min(piece_bytes, size_bytes - begin)));
    });
    return hash_text(fmt::to_string(fmt::join(hashes, "")));
}

}  // namespace warptune
