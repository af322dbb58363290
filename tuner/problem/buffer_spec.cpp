#include "tuner/problem/buffer_spec.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "core/arguments.hpp"
#include "core/input_error.hpp"
#include "core/suggest.hpp"
#include "tuner/problem/data_file.hpp"
#include "tuner/problem/inputs.hpp"

namespace warptune {
namespace {

constexpr double max_buffer_bytes = 1ull << 46;

void read_shape(const Node& entry, const Scope& sizes, Buffer& buffer) {
    buffer.shape = entry.expressions();
    if (buffer.shape.empty()) entry.fail(fmt::format("the shape of '{}' has no dimensions", buffer.name));
    auto total_bytes = static_cast<double>(buffer.element.size_bytes);
    for (const Expression& dimension : buffer.shape) {
        require_names(dimension, names_of(sizes));
        const std::int64_t extent = dimension.evaluate_int(sizes);
        if (extent < 1)
            entry.fail(fmt::format("'{}' has the dimension \"{}\", which is {}; it must be at least 1",
                                   buffer.name, dimension.text(), extent));
        total_bytes *= static_cast<double>(extent);
    }
    if (total_bytes > max_buffer_bytes)
        entry.fail(
            fmt::format("'{}' would take {:.3g} bytes, over the limit of 64 TiB", buffer.name, total_bytes));
}

Expression fill_expression(const Node& entry, const Scope& sizes) {
    if (entry.kind == Node::Kind::list)
        entry.fail("a fill is an expression of i, such as \"1 + i\"; for a list of values, use a file");
    std::vector<std::string> known = names_of(sizes);
    known.insert(known.end(), {"i", "normal", "permutation"});
    Expression fill = entry.expression();
    require_names(fill, known);
    return fill;
}

void read_field_fills(const Node& table, const std::string& prefix, const Scope& sizes, Buffer& buffer) {
    std::vector<std::string> paths;
    paths.reserve(buffer.element.fields.size());
    for (const Field& field : buffer.element.fields) paths.push_back(field.path);
    for (const Node& entry : table.children) {
        const std::string path = prefix + entry.key;
        if (entry.kind == Node::Kind::table) {
            read_field_fills(entry, path + ".", sizes, buffer);
            continue;
        }
        // The name of a struct inside stands for all of its fields.
        bool found = false;
        for (const std::string& field : paths) {
            if (field != path && !field.starts_with(path + ".")) continue;
            buffer.fills[field] = fill_expression(entry, sizes);
            found = true;
        }
        if (!found)
            entry.fail(fmt::format("{} has no field '{}'{}", buffer.element.spelling, path,
                                   did_you_mean(path, paths)));
    }
}

void read_fills(const Node& entry, const Scope& sizes, Buffer& buffer) {
    if (buffer.element.fields.empty())
        entry.fail(
            fmt::format("the fields of {} cannot be filled: it has bit fields, or a class from a library; "
                        "use a file",
                        buffer.element.spelling));
    if (entry.kind != Node::Kind::table) {
        buffer.fills[""] = fill_expression(entry, sizes);
        return;
    }
    read_field_fills(entry, "", sizes, buffer);
    for (const Field& field : buffer.element.fields)
        if (!buffer.fills.contains(field.path))
            entry.fail(
                fmt::format("the fill of '{}' leaves out the field '{}'; give 0 if the kernel only writes it",
                            buffer.name, field.path));
}

void read_file(const Node& entry, const Scope& sizes, Buffer& buffer) {
    buffer.file = entry.string();
    const DataFile data = inspect_data_file(buffer.file, buffer.element);
    buffer.file_offset_bytes = data.offset_bytes;
    if (buffer.shape.empty()) {
        std::int64_t items = 1;
        for (const std::int64_t extent : data.shape) items *= extent;
        const bool has_shape = !data.shape.empty() && items == data.length;
        for (const std::int64_t extent : has_shape ? data.shape : std::vector{data.length})
            buffer.shape.emplace_back(extent);
    }
    std::vector<std::int64_t> wanted;
    std::vector<std::string> written;
    for (const Expression& dimension : buffer.shape) {
        wanted.push_back(dimension.evaluate_int(sizes));
        written.push_back(dimension.text());
    }
    // Two shapes with as many dimensions and elements that still differ are a transposed array.
    const bool misshapen = data.shape.size() == wanted.size() && wanted.size() > 1 && data.shape != wanted;
    if (data.length != length(buffer, sizes) || misshapen)
        entry.fail(fmt::format(
            "{} holds {} elements{}, but '{}' has the shape [{}] = [{}]; set the sizes to match", buffer.file,
            data.length, data.shape.empty() ? "" : fmt::format(" as [{}]", fmt::join(data.shape, ", ")),
            buffer.name, fmt::join(written, ", "), fmt::join(wanted, ", ")));
}

void read_lead(const Node& entry, const Scope& sizes, Buffer& buffer) {
    const Expression value = entry.expression();
    if (!value.constant() || value.evaluate_int(sizes) < 0 || buffer.place != Buffer::Place::pointer)
        entry.fail(fmt::format("the offset_bytes of '{}' must be a number, 0 or more, on a plain pointer",
                               buffer.name));
    buffer.lead_bytes = static_cast<std::size_t>(value.evaluate_int(sizes));
}

// Textures need a multiple of 512, which is also what cudaMalloc gives.
void read_page_offset(const Node& entry, Buffer& buffer) {
    const double bytes = entry.number();
    if (!(bytes >= 0 && bytes < page_bytes) || std::fmod(bytes, 512) != 0)
        entry.fail(fmt::format("the page_offset_bytes of '{}' must be a multiple of 512 below {}",
                               buffer.name, page_bytes));
    buffer.page_offset_bytes = static_cast<std::size_t>(bytes);
}

std::uint64_t read_address(const Node& entry) {
    if (entry.value.is_int() && entry.value.as_int() > 0) return entry.value.as_int();
    std::string_view text = entry.string();
    const bool is_hexadecimal = text.starts_with("0x");
    text.remove_prefix(is_hexadecimal ? 2 : 0);
    std::uint64_t address = 0;
    const auto parsed =
        std::from_chars(text.data(), text.data() + text.size(), address, is_hexadecimal ? 16 : 10);
    if (parsed.ptr != text.data() + text.size() || address == 0 || address >> 63)
        entry.fail("'address' must be where the program had this memory, such as \"0x7f3a00200000\"");
    return address;
}

void read_pointers(const Node& entry, Buffer& buffer) {
    if (const Node* address = entry.find("address")) buffer.recorded_address = read_address(*address);
    if (const Node* holds = entry.find("holds_pointers")) buffer.holds_pointers = holds->boolean();
    if ((buffer.holds_pointers || buffer.recorded_address) && buffer.place == Buffer::Place::pitched)
        entry.fail(fmt::format(
            "'{}' gets a pitch of the driver's choice, so it can neither hold pointers nor have an "
            "address; give it as a struct",
            buffer.name));
    if (buffer.holds_pointers && entry.find("fill"))
        entry.fail(fmt::format("'{}' holds pointers, which no fill can supply; use a file", buffer.name));
    if (!buffer.holds_pointers && !entry.find("same_as") &&
        std::ranges::count(buffer.element.fields, Scalar::pointer, &Field::scalar) > 0)
        entry.fail(
            fmt::format("'{}' holds pointers; give it a file of recorded addresses and holds_pointers = "
                        "true, or store offsets instead",
                        buffer.name));
}

Buffer& memory_owner(Buffer& alias, std::vector<Buffer>& buffers, const std::string& where) {
    Buffer* owner = &alias;
    for (std::size_t steps = 0; !owner->same_as.empty(); steps++) {
        const auto next = std::ranges::find(buffers, owner->same_as, &Buffer::name);
        if (next == buffers.end() || next->place != alias.place)
            throw InputError(
                fmt::format("{}: 'same_as' must name another buffer of the same kind, and there is no '{}'",
                            where, owner->same_as));
        if (steps == buffers.size())
            throw InputError(
                fmt::format("{}: the 'same_as' of '{}' goes round in a circle", where, alias.name));
        owner = &*next;
    }
    return *owner;
}

}  // namespace

void read_buffer(const Node& entry, const Scope& sizes, Buffer& buffer) {
    const Node* fill = entry.find("fill");
    const Node* file = entry.find("file");
    const Node* same_as = entry.find("same_as");
    if ((fill != nullptr) + (file != nullptr) + (same_as != nullptr) > 1)
        entry.fail(fmt::format("'{}' can have only one of fill, file and same_as", buffer.name));
    read_pointers(entry, buffer);
    if (const Node* memory = entry.find("memory"))
        buffer.memory = static_cast<Buffer::Memory>(memory->one_of({"device", "mapped", "managed"}));

    if (const Node* shape = entry.find("shape"))
        read_shape(*shape, sizes, buffer);
    else if (!file && !same_as)
        entry.fail(
            fmt::format("'{}' has no shape; give its dimensions, such as shape = [1024]", buffer.name));
    if (fill) read_fills(*fill, sizes, buffer);
    if (file) read_file(*file, sizes, buffer);
    if (same_as) buffer.same_as = same_as->string();
    if (const Node* lead = entry.find("offset_bytes")) read_lead(*lead, sizes, buffer);
    if (const Node* offset = entry.find("page_offset_bytes")) read_page_offset(*offset, buffer);
}

void read_expectation(const Node& entry, const std::filesystem::path& folder, const Scope& sizes,
                      Buffer& buffer) {
    if (buffer.file.empty())
        entry.fail(fmt::format("'{}' needs a 'file' to start from, beside 'expect'", buffer.name));
    Buffer expected = buffer;
    read_file(
        value_node(entry.key, std::filesystem::absolute(written_path(entry, folder)).string(), entry.where),
        sizes, expected);
    buffer.expected_file = expected.file;
    buffer.expected_from_file = buffer.file;
}

void require_distinct_addresses(const Call& call, const std::map<std::string, std::string>& where) {
    std::vector<const Buffer*> placed = buffers_and_regions(call);
    std::erase_if(placed,
                  [](const Buffer* one) { return one->recorded_address == 0 || !one->same_as.empty(); });
    std::ranges::sort(placed, {}, &Buffer::recorded_address);
    for (std::size_t k = 1; k < placed.size(); k++) {
        const Buffer& lower = *placed[k - 1];
        if (lower.recorded_address + length(lower, call.sizes) * lower.element.size_bytes >
            placed[k]->recorded_address)
            throw InputError(fmt::format("{}: the address of '{}' lies inside '{}'",
                                         where.at(placed[k]->name), placed[k]->name, lower.name));
    }
}

void resolve_aliases(std::vector<Buffer>& buffers, const std::map<std::string, std::string>& where,
                     const Scope& sizes) {
    for (Buffer& alias : buffers) {
        if (alias.same_as.empty()) continue;
        Buffer& owner = memory_owner(alias, buffers, where.at(alias.name));
        owner.holds_pointers |= alias.holds_pointers;
        if (owner.recorded_address == 0) owner.recorded_address = alias.recorded_address;
        alias.same_as = owner.name;
        alias.shape = owner.shape;
        if (owner.element.size_bytes != alias.element.size_bytes)
            alias.shape = {
                Expression::parse(fmt::format("{} * {} // {}", product(owner.shape).text(),
                                              owner.element.size_bytes, alias.element.size_bytes))};
    }
    for (const Buffer& buffer : buffers)
        if (buffer.lead_bytes >
            static_cast<std::size_t>(length(buffer, sizes) + 1) * buffer.element.size_bytes - 1)
            throw InputError(fmt::format("{}: the offset_bytes of '{}' is past the end of its memory",
                                         where.at(buffer.name), buffer.name));
    // Owners come before their aliases; a buffer's parameter is its own to remember.
    std::stable_partition(buffers.begin(), buffers.end(),
                          [](const Buffer& buffer) { return buffer.same_as.empty(); });
}

}  // namespace warptune
