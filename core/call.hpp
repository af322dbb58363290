// One call of the original kernel: its signature, its launch, and the data that it is tuned on.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/expression.hpp"

namespace warptune {

enum class Scalar { boolean, i8, u8, i16, u16, i32, u32, i64, u64, f16, bf16, f32, f64, pointer };

std::size_t size_bytes(Scalar scalar);
bool is_float(Scalar scalar);
bool is_signed(Scalar scalar);  // true for floats too
// The C++ type: "unsigned int", "long long", "__half", "void*".
std::string cpp_name(Scalar scalar);
// The value's bytes, in the low end. Throws InputError if the type cannot hold it.
std::uint64_t encode(Scalar scalar, const Value& value);
Value decode(Scalar scalar, const void* bytes);

// `count` scalars in a row, somewhere in a type.
struct Field {
    std::string path;  // "" in a scalar, else "x", "fee", "inner.count"; arrays of structs repeat theirs
    Scalar scalar = Scalar::u8;
    std::size_t offset_bytes = 0;
    std::size_t count = 1;

    // These two are not stored.
    enum class Access {
        by_name,
        by_offset,  // it is private, or in an array of several dimensions
        none,       // raw bytes, some of which may be padding
    };
    Access access = Access::by_name;
    std::string code;  // what follows the name of its struct in C++: ".band[1].gain"
};

// Bytes that no field covers are padding, and are never compared.
struct Type {
    std::string spelling;  // valid at global scope beside the kernel's source: "float", "dsp::Order"
    std::size_t size_bytes = 0;
    std::size_t align_bytes = 1;
    std::vector<Field> fields;

    // Neither a struct nor a vector type: its one field has no name.
    bool is_plain() const { return fields.size() == 1 && fields.front().path.empty(); }
};

inline Type scalar_type(Scalar scalar) {
    return {cpp_name(scalar), size_bytes(scalar), size_bytes(scalar), {{.scalar = scalar}}};
}

// As the kernel declares it. A pointer's spelling is "const float*", and it has one `pointer` field.
struct Parameter {
    std::string name;
    Type type;
};

// The value of a scalar argument, or of one field of a struct argument.
struct Setting {
    std::string name;  // "n", "run.trials", "shape.extent[1]" is spelt "shape.extent.1"
    std::size_t parameter = 0;
    std::size_t offset_bytes = 0;
    Scalar scalar = Scalar::i32;
    Expression value;     // of the sizes
    bool varies = false;  // from launch to launch of the program, so that no variant should fix it
    std::string code;     // a C++ lvalue for it in the kernel, if it has one; not stored
};

// Which slices of L2 serve an address depends on its place within this many bytes, and so does the time of
// atomics on a small buffer.
inline constexpr std::size_t page_bytes = 4096;

struct Buffer {
    enum class Place {
        pointer,  // an argument, or a field of one
        pitched,  // a cudaPitchedPtr argument: rows of the last dimension, each padded to the pitch
        symbol,   // a __constant__ or __device__ variable
    };
    enum class Memory { device, mapped, managed };

    std::string name;  // "table", "view.data" for a field, "dsp::gain" for a symbol
    Place place = Place::pointer;
    std::size_t parameter = 0;
    std::size_t offset_bytes = 0;  // of the pointer in that parameter
    Type element;
    std::vector<Expression> shape;  // of the sizes, slowest dimension first

    // Where the contents come from. With none of these, the buffer starts as poison.
    std::map<std::string, Expression> fills;  // by field path; "" serves every field without its own
    std::string file;                         // absolute; dense little-endian elements
    std::uint64_t file_offset_bytes = 0;
    std::string same_as;  // an earlier buffer whose memory this is
    // How far into that memory, or its own, the kernel's pointer is. The shape is the whole memory's.
    std::size_t lead_bytes = 0;
    std::size_t page_offset_bytes = 0;  // where its memory begins in a page, when it is timed
    bool keeps_initialiser = false;     // a symbol that is tuned with the value that its source gives it
    // What the original must leave in it, when it starts from the second file. That is the problem's
    // `file`, which a buffer that is only written loses in favour of poison.
    std::string expected_file;
    std::string expected_from_file;

    Memory memory = Memory::device;
    std::uint64_t recorded_address = 0;  // of its memory in the program, if other buffers point into it
    bool holds_pointers = false;         // its files have such addresses, which are moved to the tuner's

    // Proven of the original, for any data. A launcher must copy back a variable that is not.
    bool read_only = false;

    bool has_contents() const { return !fills.empty() || !file.empty(); }
};

// A texture or surface object in an argument. It has no Setting: launchers and variants pass it on unseen.
struct TextureObject {
    enum class Kind {
        linear,
        pitched,
        array,    // a CUDA array, whose rows lie densely in `data`
        surface,  // likewise, and the kernel may write it
    };
    enum class Addressing { wrap, clamp, mirror, border };

    std::string name;  // "image", or "view.image" for a field
    Kind kind = Kind::linear;
    std::size_t parameter = 0;
    std::size_t offset_bytes = 0;  // of the handle in that parameter

    std::string data;            // the buffer or region with its texels
    std::size_t lead_bytes = 0;  // from the start of that memory
    Scalar format = Scalar::f32;
    std::size_t channels = 1;
    std::array<std::size_t, 3> extent{};  // in texels, width first; 0 for a dimension that it lacks
    std::size_t pitch_bytes = 0;          // from row to row of `data`
    bool is_layered = false;              // its depth counts layers

    bool filters_linearly = false;
    std::array<Addressing, 3> addressing{};
    std::array<double, 4> border{};
    bool normalized_coordinates = false;
    bool normalized_values = false;  // integers are read as floats
    bool srgb = false;

    bool is_array() const { return kind == Kind::array || kind == Kind::surface; }
};

struct Launch {
    std::array<Expression, 3> grid{Expression(1), Expression(1), Expression(1)};
    std::array<Expression, 3> block{Expression(1), Expression(1), Expression(1)};
    Expression shared_bytes;
};

struct Call {
    std::string kernel;  // the original's C++ name
    Scope sizes;
    std::vector<std::string> built_in_sizes;  // compiled into the original, so no stored code serves others
    std::vector<Parameter> parameters;
    std::vector<Setting> settings;
    std::vector<Buffer> buffers;
    std::vector<TextureObject> textures;
    // Memory that only textures, or pointers inside buffers, lead to. Launchers cannot see it.
    std::vector<Buffer> regions;
    Launch launch;                    // of the sizes
    std::uint64_t data_seed = 0;      // of the fills' generators
    std::optional<double> tolerance;  // else default_tolerance
};

// Why none of the call's code can be used at those sizes, if one that is built in differs.
std::optional<std::string> built_for_other_sizes(const Call& call, const Scope& sizes);

// The __device__ variables that the original may write. The program's own must get their new contents.
std::vector<std::string> written_variables(const Call& call);

// All the memory that the call reaches, owners before their aliases.
std::vector<const Buffer*> buffers_and_regions(const Call& call);

// Whether a texture or another buffer leads into its memory too.
bool is_reached_indirectly(const Call& call, const Buffer& buffer);

// Whether a texture, or a pointer in a buffer, leads the kernel to memory.
bool has_indirect_memory(const Call& call);

// The product of the shape.
std::int64_t length(const Buffer& buffer, const Scope& sizes);

// See tuner/compare/comparison.hpp.
double default_tolerance(Scalar scalar);

}  // namespace warptune
