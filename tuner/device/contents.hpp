// Makes a buffer's starting contents on the device, as often as they are needed, so that no copy of an
// input is ever kept.
#pragma once

#include "tuner/device/converter.hpp"
#include "tuner/device/harness.hpp"
#include "tuner/device/relocation.hpp"

namespace warptune {

// How a buffer lies in its plain layout. A dense one is a single row.
struct Extent {
    std::int64_t rows = 1;
    std::int64_t row_length = 0;
    std::size_t row_bytes = 0;
    std::size_t pitch_bytes = 0;

    std::size_t size_bytes() const { return rows * pitch_bytes; }
};

// A kernel whose output changes from one to the other has read memory that nothing wrote.
enum class Poison { usual, other };

class Contents {
public:
    // What a buffer's own description does not hold.
    struct Sources {
        CUfunction fill = nullptr;
        CUdeviceptr initialiser = 0;   // of a variable that is tuned with that value
        const Relocation& relocation;  // complete before anything is written
    };

    // With `redraws`, generators draw other values, and floats change in their last digits. Integers from a
    // file stay, since they may be indices.
    Contents(const Harness& harness, const Buffer& buffer, const Scope& sizes, const Sources& sources,
             std::uint64_t seed, bool redraws);

    const Extent& extent() const { return extent_; }
    void write_plain(CUdeviceptr to, Poison poison = Poison::usual) const;
    // Another file of this buffer's shape.
    void write_file(const std::string& file, CUdeviceptr to) const;
    // Piece by piece, so that the plain layout never exists as a whole.
    void write_relaid(CUdeviceptr to, const Converter& conversion) const;

private:
    void write_poison(CUdeviceptr to, std::size_t size_bytes, Poison poison) const;
    void write_elements(CUdeviceptr to, std::int64_t first, const Extent& piece) const;
    void stir(CUdeviceptr data, std::int64_t first, const Extent& piece) const;
    void read_file(const std::string& path, std::uint64_t offset_bytes, CUdeviceptr to,
                   const Extent& piece) const;

    const Harness& harness_;
    const Buffer& buffer_;
    Extent extent_;
    Sources sources_;
    std::uint64_t seed_;
    bool redraws_;
    std::vector<std::uint64_t> sizes_;  // as warptune_fill::Sizes has them
};

}  // namespace warptune
