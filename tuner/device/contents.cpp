#include "tuner/device/contents.hpp"

#include <algorithm>
#include <span>
#include <utility>

#include "tuner/problem/data_file.hpp"

namespace warptune {
namespace {

// With these bits set, a word reads as NaN in every floating-point format.
constexpr std::uint64_t nan_bits = 0x7FF17FF17FF17FF1;
constexpr std::size_t file_piece_bytes = 32 << 20;
constexpr std::size_t most_stirred_fields = 64;

// warptune_fill::Span.
struct FillSpan {
    CUdeviceptr out;
    std::int64_t first, count, row_length, pitch_bytes;
};

Extent dense_extent(std::int64_t length, std::size_t element_bytes) {
    return {1, length, length * element_bytes, length * element_bytes};
}

Extent extent_of(const Buffer& buffer, const Scope& sizes) {
    const std::int64_t elements = length(buffer, sizes);
    if (buffer.place != Buffer::Place::pitched) return dense_extent(elements, buffer.element.size_bytes);
    Extent extent = dense_extent(buffer.shape.back().evaluate_int(sizes), buffer.element.size_bytes);
    extent.rows = elements / extent.row_length;
    // The driver tells its pitch only by allocating.
    DeviceMemory sample;
    cuda().allocate_pitched(sample.receiver(), &extent.pitch_bytes, extent.row_bytes, std::size_t{2}, 4u);
    return extent;
}

}  // namespace

Contents::Contents(const Harness& harness, const Buffer& buffer, const Scope& sizes, const Sources& sources,
                   std::uint64_t seed, bool redraws)
    : harness_(harness),
      buffer_(buffer),
      extent_(extent_of(buffer, sizes)),
      sources_(sources),
      seed_(seed),
      redraws_(redraws) {
    for (const auto& [name, value] : sizes)
        sizes_.push_back(encode(value.is_float() ? Scalar::f64 : Scalar::i64, value));
    sizes_.push_back(redraws);
}

void Contents::write_poison(CUdeviceptr to, std::size_t size_bytes, Poison poison) const {
    const bool has_floats = std::ranges::any_of(buffer_.element.fields,
                                                [](const Field& field) { return is_float(field.scalar); });
    harness_.write_noise({.words = as_pointer<unsigned long long>(to),
                          .begin_bytes = 0,
                          .end_bytes = size_bytes,
                          .seed = poison == Poison::usual ? seed_ : ~seed_,
                          .mask = poison == Poison::usual && has_floats ? nan_bits : 0});
}

void Contents::write_plain(CUdeviceptr to, Poison poison) const {
    if (sources_.initialiser)
        return cuda().queue_copy(to, sources_.initialiser, extent_.size_bytes(), harness_.gpu().stream());
    if (!buffer_.has_contents()) return write_poison(to, extent_.size_bytes(), poison);
    if (extent_.pitch_bytes != extent_.row_bytes) write_poison(to, extent_.size_bytes(), Poison::usual);
    write_elements(to, 0, extent_);
}

void Contents::write_file(const std::string& file, CUdeviceptr to) const {
    read_file(file, inspect_data_file(file, buffer_.element).offset_bytes, to, extent_);
}

void Contents::write_relaid(CUdeviceptr to, const Converter& conversion) const {
    if (!buffer_.has_contents() || conversion.relaid_bytes != extent_.size_bytes())
        write_poison(to, conversion.relaid_bytes, Poison::usual);
    if (!buffer_.has_contents()) return;

    // Rows need not end where elements do, so a piece may have a spare element at each end.
    const std::size_t element_bytes = buffer_.element.size_bytes;
    const std::size_t least_bytes = conversion.row_bytes + 2 * element_bytes;
    const std::size_t staging_bytes = Harness::staging_bytes(harness_.gpu().info().device);
    const DeviceMemory larger = least_bytes > staging_bytes ? allocate(least_bytes) : DeviceMemory();
    const CUdeviceptr staging = larger.get() ? larger.get() : harness_.staging();
    const auto rows_at_once = static_cast<std::int64_t>(
        (std::max(least_bytes, staging_bytes) - 2 * element_bytes) / conversion.row_bytes);
    for (std::int64_t row = 0; row < conversion.rows; row += rows_at_once) {
        const std::int64_t count = std::min(rows_at_once, conversion.rows - row);
        const std::size_t begin_bytes = row * conversion.row_bytes;
        const auto first = static_cast<std::int64_t>(begin_bytes / element_bytes);
        const auto last =
            static_cast<std::int64_t>((begin_bytes + count * conversion.row_bytes - 1) / element_bytes);
        write_elements(staging, first, dense_extent(last - first + 1, element_bytes));
        conversion.to_relaid(staging + begin_bytes % element_bytes, to, row, count);
    }
    harness_.gpu().synchronize();
}

void Contents::write_elements(CUdeviceptr to, std::int64_t first, const Extent& piece) const {
    if (sources_.fill) {
        const Gpu& gpu = harness_.gpu();
        FillSpan span{to, first, piece.rows * piece.row_length, piece.row_length,
                      static_cast<std::int64_t>(piece.pitch_bytes)};
        std::vector<std::uint64_t> sizes = sizes_;
        std::array<void*, 2> arguments{&span, sizes.data()};
        gpu.launch(sources_.fill,
                   {.grid = {gpu.blocks_for((span.count + 255) / 256), 1, 1}, .block = {256, 1, 1}},
                   arguments.data());
    } else {
        read_file(buffer_.file, buffer_.file_offset_bytes + first * buffer_.element.size_bytes, to, piece);
    }
    if (redraws_) stir(to, first, piece);
}

void Contents::stir(CUdeviceptr data, std::int64_t first, const Extent& piece) const {
    const Type& element = buffer_.element;
    for (const Field& field :
         std::span(element.fields).first(std::min(element.fields.size(), most_stirred_fields))) {
        const std::size_t bytes = size_bytes(field.scalar);
        // In a union, a float may be an index too.
        const auto overlaps = [&](const Field& other) {
            return &other != &field && other.offset_bytes < field.offset_bytes + field.count * bytes &&
                   field.offset_bytes < other.offset_bytes + other.count * size_bytes(other.scalar);
        };
        if (!is_float(field.scalar) || bytes < 4 || field.offset_bytes % bytes != 0 ||
            element.size_bytes % bytes != 0 || std::ranges::any_of(element.fields, overlaps))
            continue;
        harness_.stir({.data = as_pointer<unsigned char>(data + field.offset_bytes),
                       .first = static_cast<std::uint64_t>(first),
                       .count = static_cast<std::uint64_t>(piece.rows * piece.row_length),
                       .row_length = static_cast<std::uint64_t>(piece.row_length),
                       .pitch_bytes = piece.pitch_bytes,
                       .element_bytes = element.size_bytes,
                       .scalars = field.count,
                       .seed = (field.offset_bytes + 1) << 40,  // buffers that were equal stay equal
                       .is_double = field.scalar == Scalar::f64});
    }
}

void Contents::read_file(const std::string& path, std::uint64_t offset_bytes, CUdeviceptr to,
                         const Extent& piece) const {
    // Queued work may still use the memory, and the host can write mapped memory at once.
    harness_.gpu().synchronize();
    std::span<char> bytes;
    const auto read = [&](std::size_t count) {
        bytes = harness_.host_staging(count);
        read_data(path, std::exchange(offset_bytes, offset_bytes + count), bytes);
        if (buffer_.holds_pointers) sources_.relocation.apply(bytes);
    };
    if (piece.rows == 1) {
        for (std::size_t done = 0; done < piece.row_bytes; done += bytes.size()) {
            read(std::min(file_piece_bytes, piece.row_bytes - done));
            cuda().upload(to + done, static_cast<const void*>(bytes.data()), bytes.size());
        }
        return;
    }
    const auto rows_at_once = static_cast<std::int64_t>(file_piece_bytes / piece.row_bytes + 1);
    for (std::int64_t row = 0; row < piece.rows; row += rows_at_once) {
        const auto count = static_cast<std::size_t>(std::min(rows_at_once, piece.rows - row));
        read(count * piece.row_bytes);
        const CUDA_MEMCPY2D copy{.srcMemoryType = CU_MEMORYTYPE_HOST,
                                 .srcHost = bytes.data(),
                                 .srcPitch = piece.row_bytes,
                                 .dstMemoryType = CU_MEMORYTYPE_DEVICE,
                                 .dstDevice = to + row * piece.pitch_bytes,
                                 .dstPitch = piece.pitch_bytes,
                                 .WidthInBytes = piece.row_bytes,
                                 .Height = count};
        cuda().copy_2d(&copy);
    }
}

}  // namespace warptune
