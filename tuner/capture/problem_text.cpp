#include "tuner/capture/problem_text.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <set>
#include <span>

#include "core/hash.hpp"
#include "core/input_error.hpp"
#include "tuner/capture/toml_text.hpp"

namespace warptune::capture {
namespace {

std::string scalar_text(Scalar scalar, const std::uint8_t* bytes) {
    const Value value = decode(scalar, bytes);
    if (value.is_bool()) return value.truthy() ? "true" : "false";
    if (value.is_int()) return value.repr();
    if (scalar == Scalar::u64) {
        std::uint64_t huge = 0;
        std::memcpy(&huge, bytes, sizeof huge);
        return fmt::format("\"{}\"", huge);
    }
    const double real = value.as_float();
    if (!std::isfinite(real))
        return fmt::format("\"float('{}')\"", std::isnan(real) ? std::fabs(real) : real);
    // The shortest text that gives the same float.
    const std::string text =
        scalar == Scalar::f32 ? fmt::format("{}", static_cast<float>(real)) : value.repr();
    return text.find_first_of(".e") == std::string::npos ? text + ".0" : text;
}

// Null if there is none.
const CapturedObject* object_at(const Draft& draft, const Setting& slot) {
    const auto found = std::ranges::find(draft.launch.objects, slot.name, &CapturedObject::name);
    return found == draft.launch.objects.end() ? nullptr : &*found;
}

bool is_followed(const Draft& draft, const Setting& slot) {
    return object_at(draft, slot) || std::ranges::any_of(draft.pieces, [&](const Piece& piece) {
               return std::ranges::count(piece.pointers, slot.name, &Piece::Pointer::name) > 0;
           });
}

// Of the members of a union, just enough to set its bytes. Integers go before floats, which as text keep no
// NaN's bits.
std::vector<Slot> slots_to_write(const Draft& draft, std::size_t index) {
    enum Rank { followed_pointer, integer, other_number, idle_pointer };
    const auto rank = [&](const Slot& slot) {
        const Scalar scalar = slot.setting.scalar;
        if (is_followed(draft, slot.setting)) return followed_pointer;
        if (scalar == Scalar::pointer) return idle_pointer;
        return is_float(scalar) || scalar == Scalar::boolean ? other_number : integer;
    };
    const Parameter& parameter = draft.signature.parameters[index];
    std::vector<Slot> slots = slots_of(parameter, index);
    std::vector<Slot> ranked = slots;
    std::ranges::stable_sort(ranked, {}, rank);
    std::vector<bool> is_set(parameter.type.size_bytes);
    std::set<std::string> paths;
    for (const Slot& slot : ranked)
        for (std::size_t k = 0; k < size_bytes(slot.setting.scalar); k++) {
            if (!is_set.at(slot.setting.offset_bytes + k) || rank(slot) == followed_pointer)
                paths.insert(slot.path);
            is_set[slot.setting.offset_bytes + k] = true;
        }
    std::erase_if(slots, [&](const Slot& slot) { return !paths.contains(slot.path); });
    return slots;
}

std::vector<std::string> varying_scalars(const Draft& draft) {
    std::vector<std::string> names;
    for (std::size_t index = 0; index < draft.changed_bytes.size(); index++)
        for (const Slot& slot : slots_to_write(draft, index)) {
            const Setting& setting = slot.setting;
            const auto changed = std::span(draft.changed_bytes[index])
                                     .subspan(setting.offset_bytes, size_bytes(setting.scalar));
            if (setting.scalar != Scalar::pointer && !object_at(draft, setting) &&
                std::ranges::max(changed) != 0)
                names.push_back(setting.name);
        }
    return names;
}

const char* memory_kind(const Allocation& allocation) {
    return allocation.is_managed ? "managed" : allocation.on_host ? "mapped" : "device";
}

std::string program_text(const Draft& draft) {
    std::string text = fmt::format(
        "\n# The kernel in the program. `run` uses a winner only for this very code.\n[program]\n"
        "symbol = {}\ncode = {}\n",
        toml_string(draft.symbol), toml_string(draft.code));
    const KernelTime& time = draft.time;
    if (time.total_ns == 0) return text;
    Allocation any;
    for (const Allocation& one : draft.launch.allocations) {
        any.on_host = any.on_host || one.on_host;
        any.is_managed = any.is_managed || one.is_managed;
    }
    const auto in_us = [](std::uint64_t time_ns) { return static_cast<double>(time_ns) / 1000; };
    return text +
           fmt::format(
               "# How it ran there. Tuning warns if it takes another time.\n"
               "device = {}\nmemory = \"{}\"\nmean_us = {:.1f}\nshortest_us = {:.1f}\nlongest_us = {:.1f}\n",
               toml_string(draft.device), memory_kind(any), in_us(time.total_ns / time.launches),
               in_us(time.shortest_ns), in_us(time.longest_ns));
}

using Entries = std::vector<std::string>;

std::string table_text(const Entries& entries) {
    return fmt::format("{{ {} }}", fmt::join(entries, ", "));
}

// What lies in a stretch of a data file, before the launch and after it.
struct Stretch {
    const Contents* contents;
    std::uint64_t first_byte;
    std::uint64_t size_bytes;
    std::uint64_t at_byte = 0;
};

class ProblemWriter {
public:
    ProblemWriter(const Draft& draft, const std::filesystem::path& inbox)
        : draft_(draft),
          launch_(draft.launch),
          inbox_(inbox),
          gives_addresses_(has_stored_pointers(launch_)) {}

    ProblemText write() {
        std::string text = heading() + sizes_text();
        const Shape& shape = launch_.shape;
        text += fmt::format("\n[launch]\ngrid = [{}]\nblock = [{}]\n", fmt::join(shape.grid, ", "),
                            fmt::join(shape.block, ", "));
        if (shape.shared_bytes != 0) text += fmt::format("shared_bytes = {}\n", shape.shared_bytes);
        text +=
            "\n# `expect` is what the program's own launch left. Remove it if you change the data or the "
            "launch.\n[args]\n";
        for (std::size_t index = 0; index < draft_.signature.parameters.size(); index++)
            text += parameter_text(index);
        text += regions_text();
        text += symbols_text();
        return {text + program_text(draft_), std::move(data_)};
    }

private:
    std::string heading() const {
        std::string text = draft_.name.empty() ? "" : fmt::format("name = {}\n", toml_string(draft_.name));
        text += fmt::format("source = {}\nkernel = {}\ninput = \"captured\"\n", toml_string(draft_.source),
                            toml_string(draft_.kernel));
        const auto add_list = [&](const char* key, const std::vector<std::string>& items) {
            if (!items.empty()) text += fmt::format("{} = {}\n", key, toml_list(items));
        };
        add_list("include_dirs", draft_.include_dirs);
        add_list("options", draft_.options);
        if (draft_.tolerance) text += fmt::format("tolerance = {}\n", Value(*draft_.tolerance).repr());
        add_list("varying", varying_scalars(draft_));
        if (draft_.is_warm) text += "cache = \"warm\"\n";
        add_list("other_launches", draft_.other_launches);
        return text;
    }

    // A name that is no parameter's.
    std::string own_name(std::string name) const {
        while (std::ranges::count(draft_.signature.parameters, name, &Parameter::name) > 0 ||
               launch_.variables.contains(name))
            name += '_';
        return name;
    }

    // No expression uses them, so they limit no winner.
    std::string sizes_text() const {
        const Shape& shape = launch_.shape;
        std::uint64_t size_bytes = shape.shared_bytes;
        for (const Piece& piece : draft_.pieces) size_bytes += piece.length * piece.element_bytes;
        for (const Allocation& one : launch_.allocations) size_bytes += one.is_argument ? 0 : one.size_bytes;
        std::string text =
            "\n# These only keep its winners apart from those of larger and smaller launches.\n[sizes]\n";
        for (std::size_t axis = 0; axis < shape.grid.size(); axis++)
            text += fmt::format("{} = {}\n", own_name(fmt::format("threads_{}", "xyz"[axis])),
                                std::uint64_t{shape.grid[axis]} * shape.block[axis]);
        return text + fmt::format("{} = {}\n", own_name("memory_bytes"), size_bytes);
    }

    std::string add_file(std::string stem, const std::vector<Stretch>& stretches, bool is_after) {
        DataFile& file = data_.emplace_back();
        std::string recipe;
        for (const auto& [contents, first_byte, size_bytes, at_byte] : stretches) {
            const std::string& from =
                is_after && !contents->after.empty() ? contents->after : contents->before;
            file.parts.push_back({from, first_byte, size_bytes, at_byte});
            recipe += fmt::format("{} {} {} {}\n", from, first_byte, size_bytes, at_byte);
        }
        std::ranges::replace(stem, ':', '-');
        file.path = draft_.names_data_by_contents
                        ? fmt::format("data/{}.bin", hash_text(recipe))
                        : fmt::format("data/{}{}.bin", stem, is_after ? "-expected" : "");
        return toml_string(file.path);
    }

    void add_contents(Entries& entries, const std::string& stem, const std::vector<Stretch>& stretches,
                      bool is_written) {
        entries.push_back("file = " + add_file(stem, stretches, false));
        if (is_written) entries.push_back("expect = " + add_file(stem, stretches, true));
        if (std::ranges::any_of(stretches, [](const Stretch& one) { return one.contents->holds_pointers; }))
            entries.emplace_back("holds_pointers = true");
    }

    void add_place(Entries& entries, const Allocation& allocation, std::uint64_t address) const {
        if (const std::uint64_t offset_bytes = address % page_bytes / 512 * 512; offset_bytes != 0)
            entries.push_back(fmt::format("page_offset_bytes = {}", offset_bytes));
        if (allocation.is_managed || allocation.on_host)
            entries.push_back("memory = " + toml_string(memory_kind(allocation)));
        if (gives_addresses_) entries.push_back(fmt::format("address = \"{:#x}\"", address));
    }

    std::string shape_text(const Piece& piece) const {
        const auto& rows = draft_.row_lengths;
        const std::string& owner = piece.pointers.front().name;
        const auto row = rows && rows->contains(owner) ? static_cast<std::uint64_t>(rows->at(owner)) : 0;
        return row != 0 && piece.length % row == 0 ? fmt::format("shape = [{}, {}]", piece.length / row, row)
                                                   : fmt::format("shape = [{}]", piece.length);
    }

    std::string buffer_text(const Piece& piece, const Piece::Pointer& pointer) {
        const std::string& owner = piece.pointers.front().name;
        Entries entries;
        if (!pointer.type.empty()) entries.push_back("type = " + toml_string(pointer.type));
        if (pointer.name == owner) {
            const Allocation& allocation = launch_.allocations[piece.allocation];
            entries.push_back(shape_text(piece));
            add_contents(entries, owner,
                         {{&allocation.contents, piece.first_byte, piece.length * piece.element_bytes}},
                         piece.is_written);
            add_place(entries, allocation, allocation.address + piece.first_byte);
        } else {
            entries.push_back("same_as = " + toml_string(owner));
        }
        if (pointer.lead_bytes != 0) entries.push_back(fmt::format("offset_bytes = {}", pointer.lead_bytes));
        return table_text(entries);
    }

    std::string region_name(std::size_t index) const { return own_name(fmt::format("region_{}", index + 1)); }
    std::string array_name(std::size_t index) const { return own_name(fmt::format("array_{}", index + 1)); }

    // The buffer or region that holds them, and how far into it they start.
    std::pair<std::string, std::uint64_t> texels_of(const CapturedObject& object) const {
        if (object.kind == "array") return {array_name(object.memory), 0};
        const std::uint64_t address = launch_.allocations[object.memory].address + object.offset_bytes;
        for (std::size_t index = 0; index < draft_.regions.size(); index++)
            if (std::ranges::count(draft_.regions[index].allocations, object.memory) > 0)
                return {region_name(index), address - draft_.regions[index].address};
        const auto piece = std::ranges::find(draft_.pieces, object.memory, &Piece::allocation);
        if (piece == draft_.pieces.end())
            throw InputError(fmt::format("the texels of '{}' lie in none of its buffers", object.name));
        return {piece->pointers.front().name, object.offset_bytes - piece->first_byte};
    }

    std::string object_text(const CapturedObject& object) const {
        const auto [data, offset_bytes] = texels_of(object);
        Entries entries{
            fmt::format("{} = {}", object.is_surface ? "surface" : "texture", toml_string(object.kind)),
            "data = " + toml_string(data), "format = " + toml_string(object.format),
            fmt::format("channels = {}", object.channels),
            fmt::format("extent = [{}]", fmt::join(object.extent, ", "))};
        if (offset_bytes != 0) entries.push_back(fmt::format("offset_bytes = {}", offset_bytes));
        if (object.pitch_bytes != 0) entries.push_back(fmt::format("pitch_bytes = {}", object.pitch_bytes));
        if (object.is_layered) entries.emplace_back("layered = true");
        if (object.is_surface) return table_text(entries);
        entries.push_back("filter = " + toml_string(object.filter));
        entries.push_back("addressing = " + toml_list(object.addressing));
        if (std::ranges::max(object.border_bits) != 0) {
            Entries border;
            for (const std::uint32_t& bits : object.border_bits)
                border.push_back(scalar_text(Scalar::f32, reinterpret_cast<const std::uint8_t*>(&bits)));
            entries.push_back(fmt::format("border = [{}]", fmt::join(border, ", ")));
        }
        if (object.normalized_coordinates) entries.emplace_back("normalized_coordinates = true");
        if (object.normalized_values) entries.emplace_back("normalized_values = true");
        if (object.srgb) entries.emplace_back("srgb = true");
        return table_text(entries);
    }

    std::string slot_text(const Setting& slot) {
        if (const CapturedObject* object = object_at(draft_, slot)) return object_text(*object);
        const std::uint8_t* bytes = launch_.arguments.at(slot.parameter).data() + slot.offset_bytes;
        if (slot.scalar != Scalar::pointer) return scalar_text(slot.scalar, bytes);
        if (decode(slot.scalar, bytes) == Value(0)) return toml_string(null_pointer);
        for (const Piece& piece : draft_.pieces)
            for (const Piece::Pointer& pointer : piece.pointers)
                if (pointer.name == slot.name) return buffer_text(piece, pointer);
        // The kernel reads and writes nothing through it.
        return "{ type = \"unsigned char\", shape = [1] }";
    }

    std::string parameter_text(std::size_t index) {
        const Parameter& parameter = draft_.signature.parameters[index];
        const std::string key = toml_key(parameter.name);
        if (parameter.type.fields.empty()) return key + " = {}\n";
        const std::vector<Slot> slots = slots_to_write(draft_, index);
        std::map<std::string, std::vector<std::string>> values;
        for (const Slot& slot : slots) values[slot.path].push_back(slot_text(slot.setting));
        std::string text;
        for (const Slot& slot : slots) {
            if (slot.position != 0) continue;
            const std::string joined = fmt::format("{}", fmt::join(values[slot.path], ", "));
            text += fmt::format("{}{}{} = {}\n", key, slot.path.empty() ? "" : ".", slot.path,
                                slot.total == 1 ? joined : "[" + joined + "]");
        }
        return text;
    }

    std::string region_text(const std::string& name, const JoinedAllocations& region) {
        std::vector<Stretch> stretches;
        bool is_written = false;
        for (const std::size_t index : region.allocations) {
            const Allocation& one = launch_.allocations[index];
            stretches.push_back({&one.contents, 0, one.size_bytes, one.address - region.address});
            is_written = is_written || !one.contents.after.empty();
        }
        Entries entries{fmt::format("shape = [{}]", region.size_bytes)};
        add_contents(entries, name, stretches, is_written);
        add_place(entries, launch_.allocations[region.allocations.front()], region.address);
        return table_text(entries);
    }

    std::string array_text(std::size_t index) {
        const CapturedArray& array = launch_.arrays[index];
        const bool holds_floats = std::ranges::any_of(launch_.objects, [&](const CapturedObject& object) {
            return object.kind == "array" && object.memory == index && object.format == "f32";
        });
        Entries entries{holds_floats
                            ? fmt::format("type = \"float\", shape = [{}]", array.size_bytes / sizeof(float))
                            : fmt::format("shape = [{}]", array.size_bytes)};
        add_contents(entries, array_name(index), {{&array.contents, 0, array.size_bytes}},
                     !array.contents.after.empty());
        return table_text(entries);
    }

    std::string regions_text() {
        std::string text;
        for (std::size_t index = 0; index < draft_.regions.size(); index++)
            text += fmt::format("{} = {}\n", region_name(index),
                                region_text(region_name(index), draft_.regions[index]));
        for (std::size_t index = 0; index < launch_.arrays.size(); index++)
            text += fmt::format("{} = {}\n", array_name(index), array_text(index));
        return text.empty() ? "" : "\n[regions]\n" + text;
    }

    std::string symbols_text() {
        std::string text = draft_.variables.empty() ? "" : "\n[symbols]\n";
        for (const std::string& name : draft_.variables) {
            const Contents& contents = launch_.variables.at(name);
            Entries entries;
            add_contents(entries, name + "-symbol",
                         {{&contents, 0, std::filesystem::file_size(inbox_ / contents.before)}},
                         !contents.after.empty());
            text += fmt::format("{} = {}\n", toml_key(name), table_text(entries));
        }
        return text;
    }

    const Draft& draft_;
    const CapturedLaunch& launch_;
    const std::filesystem::path& inbox_;
    const bool gives_addresses_;
    std::vector<DataFile> data_;
};

}  // namespace

ProblemText problem_text(const Draft& draft, const std::filesystem::path& inbox) {
    return ProblemWriter(draft, inbox).write();
}

}  // namespace warptune::capture
