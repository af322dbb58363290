// How enumerations are spelt in JSON and in the database. These names are part of the file format.
#pragma once

#include <algorithm>
#include <array>
#include <string>
#include <string_view>

#include "core/input_error.hpp"
#include "db/records.hpp"

namespace warptune {

// Each list is in the order of its enumeration.
constexpr auto enum_names(Scalar) {
    return std::to_array<std::string_view>({"bool", "i8", "u8", "i16", "u16", "i32", "u32", "i64", "u64",
                                            "f16", "bf16", "f32", "f64", "pointer"});
}
constexpr auto enum_names(Buffer::Place) {
    return std::to_array<std::string_view>({"pointer", "pitched", "symbol"});
}
constexpr auto enum_names(Buffer::Memory) {
    return std::to_array<std::string_view>({"device", "mapped", "managed"});
}
constexpr auto enum_names(TextureObject::Kind) {
    return std::to_array<std::string_view>({"linear", "pitched", "array", "surface"});
}
constexpr auto enum_names(TextureObject::Addressing) {
    return std::to_array<std::string_view>({"wrap", "clamp", "mirror", "border"});
}
constexpr auto enum_names(Binding::Kind) {
    return std::to_array<std::string_view>({"forward", "wrapped", "computed", "texture", "scratch"});
}
constexpr auto enum_names(Step::Kind) {
    return std::to_array<std::string_view>({"launch", "clear"});
}
constexpr auto enum_names(Check::Kind) {
    return std::to_array<std::string_view>(
        {"known_length", "condition", "aligned", "same_start", "apart", "texture", "launch", "scratch"});
}
constexpr auto enum_names(Needs) {
    return std::to_array<std::string_view>({"launch", "params", "generated_kernel"});
}
constexpr auto enum_names(CacheMode) {
    return std::to_array<std::string_view>({"cold", "warm"});
}
constexpr auto enum_names(Status) {
    return std::to_array<std::string_view>(
        {"ok", "compile_error", "resource_limit", "fault", "timeout", "mismatch", "out_of_bounds"});
}
constexpr auto enum_names(WinnerKind) {
    return std::to_array<std::string_view>({"drop_in", "relaid", "own_kernel"});
}
constexpr auto enum_names(Objective) {
    return std::to_array<std::string_view>({"time", "energy"});
}

template <class Enum>
std::string_view enum_name(Enum value) {
    return enum_names(value).at(static_cast<std::size_t>(value));
}

// Throws InputError for any other name.
template <class Enum>
Enum enum_named(std::string_view name) {
    constexpr auto names = enum_names(Enum{});
    const auto found = std::find(names.begin(), names.end(), name);
    if (found != names.end()) return static_cast<Enum>(found - names.begin());
    std::string message = "'" + std::string(name) + "' is none of ";
    for (const std::string_view known : names)
        message.append(known).append(known == names.back() ? "" : ", ");
    throw InputError(message);
}

}  // namespace warptune
