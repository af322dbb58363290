#include "tuner/capture/problem_text.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <set>
#include <span>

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

std::string buffer_text(const Draft& draft, const Piece& piece, const Piece::Pointer& pointer) {
    const std::string& owner = piece.pointers.front().name;
    std::vector<std::string> entries;
    if (!pointer.type.empty()) entries.push_back("type = " + toml_string(pointer.type));
    if (pointer.name == owner) {
        const auto row = draft.row_lengths.find(owner);
        entries.push_back(row == draft.row_lengths.end()
                              ? fmt::format("shape = [{}]", piece.length)
                              : fmt::format("shape = [{}, {}]", piece.length / row->second, row->second));
        entries.push_back("file = " + toml_string(data_path(owner)));
        if (piece.is_written) entries.push_back("expect = " + toml_string(expected_path(owner)));
        const std::uint64_t start = draft.launch.allocations[piece.allocation].address + piece.first_byte;
        if (const std::uint64_t offset_bytes = start % page_bytes / 512 * 512; offset_bytes != 0)
            entries.push_back(fmt::format("page_offset_bytes = {}", offset_bytes));
    } else {
        entries.push_back("same_as = " + toml_string(owner));
    }
    if (pointer.lead_bytes != 0) entries.push_back(fmt::format("offset_bytes = {}", pointer.lead_bytes));
    return fmt::format("{{ {} }}", fmt::join(entries, ", "));
}

std::string slot_text(const Draft& draft, const Setting& slot) {
    const std::uint8_t* bytes = draft.launch.arguments.at(slot.parameter).data() + slot.offset_bytes;
    if (slot.scalar != Scalar::pointer) return scalar_text(slot.scalar, bytes);
    if (decode(slot.scalar, bytes) == Value(0)) return toml_string(null_pointer);
    for (const Piece& piece : draft.pieces)
        for (const Piece::Pointer& pointer : piece.pointers)
            if (pointer.name == slot.name) return buffer_text(draft, piece, pointer);
    // The kernel reads and writes nothing through it.
    return "{ type = \"unsigned char\", shape = [1] }";
}

bool is_followed(const Draft& draft, const Setting& slot) {
    return std::ranges::any_of(draft.pieces, [&](const Piece& piece) {
        return std::ranges::count(piece.pointers, slot.name, &Piece::Pointer::name) > 0;
    });
}

// Of the members of a union, just enough to set its bytes. Integers go before floats, which as text keep no
// NaN's bits.
std::vector<Slot> slots_to_write(const Draft& draft, std::size_t index) {
    enum Rank { followed_pointer, integer, other_number, idle_pointer };
    const auto rank = [&](const Slot& slot) {
        const Scalar scalar = slot.setting.scalar;
        if (scalar == Scalar::pointer)
            return is_followed(draft, slot.setting) ? followed_pointer : idle_pointer;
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

std::string parameter_text(const Draft& draft, std::size_t index) {
    const Parameter& parameter = draft.signature.parameters[index];
    const std::string key = toml_key(parameter.name);
    if (parameter.type.fields.empty()) return key + " = {}\n";
    const std::vector<Slot> slots = slots_to_write(draft, index);
    std::map<std::string, std::vector<std::string>> values;
    for (const Slot& slot : slots) values[slot.path].push_back(slot_text(draft, slot.setting));
    std::string text;
    for (const Slot& slot : slots) {
        if (slot.position != 0) continue;
        const std::string joined = fmt::format("{}", fmt::join(values[slot.path], ", "));
        text += fmt::format("{}{}{} = {}\n", key, slot.path.empty() ? "" : ".", slot.path,
                            slot.total == 1 ? joined : "[" + joined + "]");
    }
    return text;
}

std::vector<std::string> varying_scalars(const Draft& draft) {
    std::vector<std::string> names;
    for (std::size_t index = 0; index < draft.changed_bytes.size(); index++)
        for (const Slot& slot : slots_to_write(draft, index)) {
            const Setting& setting = slot.setting;
            const auto changed = std::span(draft.changed_bytes[index])
                                     .subspan(setting.offset_bytes, size_bytes(setting.scalar));
            if (setting.scalar != Scalar::pointer && std::ranges::max(changed) != 0)
                names.push_back(setting.name);
        }
    return names;
}

std::string program_text(const Draft& draft) {
    const KernelTime& time = draft.time;
    if (time.total_ns == 0 || draft.device.empty()) return "";
    const auto any = [&](bool Allocation::*kind) {
        return std::ranges::any_of(draft.launch.allocations, kind);
    };
    const auto in_us = [](std::uint64_t time_ns) { return static_cast<double>(time_ns) / 1000; };
    return fmt::format(
        "\n# How the kernel ran in the program, over all its launches. A run warns if it takes another "
        "time.\n[program]\n"
        "device = {}\nmemory = \"{}\"\nmean_us = {:.1f}\nshortest_us = {:.1f}\nlongest_us = {:.1f}\n",
        toml_string(draft.device),
        any(&Allocation::is_managed) ? "managed"
        : any(&Allocation::on_host)  ? "mapped"
                                     : "device",
        in_us(time.total_ns / time.launches), in_us(time.shortest_ns), in_us(time.longest_ns));
}

std::string file_stem(std::string name) {
    std::ranges::replace(name, ':', '-');
    return "data/" + name;
}

}  // namespace

std::string data_path(const std::string& name) {
    return file_stem(name) + ".bin";
}

std::string expected_path(const std::string& name) {
    return file_stem(name) + "-expected.bin";
}

std::string variable_path(const std::string& name) {
    return file_stem(name) + "-symbol.bin";
}

std::string problem_text(const Draft& draft) {
    std::string text = fmt::format("source = {}\nkernel = {}\ninput = \"captured\"\n",
                                   toml_string(draft.source), toml_string(draft.kernel));
    if (!draft.include_dirs.empty())
        text += fmt::format("include_dirs = {}\n", toml_list(draft.include_dirs));
    if (!draft.options.empty()) text += fmt::format("options = {}\n", toml_list(draft.options));
    if (draft.tolerance) text += fmt::format("tolerance = {}\n", Value(*draft.tolerance).repr());

    if (const std::vector<std::string> varying = varying_scalars(draft); !varying.empty())
        text += fmt::format("varying = {}\n", toml_list(varying));
    const CapturedLaunch& launch = draft.launch;
    text += fmt::format("\n[launch]\ngrid = [{}]\nblock = [{}]\n", fmt::join(launch.grid, ", "),
                        fmt::join(launch.block, ", "));
    if (launch.shared_bytes != 0) text += fmt::format("shared_bytes = {}\n", launch.shared_bytes);

    text +=
        "\n# `expect` is what the program's own launch left. Remove it if you change the data or the "
        "launch.\n[args]\n";
    for (std::size_t index = 0; index < draft.signature.parameters.size(); index++)
        text += parameter_text(draft, index);
    if (!draft.variables.empty()) text += "\n[symbols]\n";
    for (const std::string& name : draft.variables)
        text += fmt::format("{} = {{ file = {} }}\n", toml_key(name), toml_string(variable_path(name)));
    return text + program_text(draft);
}

}  // namespace warptune::capture
