// The names of the knobs that are derived from a kernel. They hold a dot, so none can be a user's or a macro.
#pragma once

#include <array>
#include <string>

namespace warptune::knob {

inline constexpr std::array<const char*, 3> block{"block.x", "block.y", "block.z"};
inline constexpr const char* grid = "grid.blocks";
inline constexpr const char* multiply = "divide.multiply";
inline constexpr const char* float_math = "math.float";
inline constexpr const char* order = "block.order";
inline constexpr const char* items = "items.count";
inline constexpr const char* item_axis = "items.axis";
inline constexpr const char* adjacent = "items.adjacent";
inline constexpr const char* spacing = "items.spacing";
inline constexpr const char* spread = "spread.loops";
inline constexpr const char* members = "spread.threads";
inline constexpr const char* along = "spread.along";
inline constexpr const char* team_blocks = "spread.blocks";
inline constexpr const char* team_block = "spread.block_size";
inline constexpr const char* registers = "spread.registers";
inline constexpr const char* wide = "items.wide";
inline constexpr const char* staging_loads = "staging.loads";
inline constexpr const char* restricted = "args.restrict";
inline constexpr const char* aligned = "args.aligned";
inline constexpr const char* constants = "args.constants";
inline constexpr const char* bounds = "launch.bounds";
inline constexpr const char* carveout = "launch.carveout";
inline constexpr const char* blocks = "blocks.count";
inline constexpr const char* blocks_run = "blocks.how";
inline constexpr const char* block_order = "blocks.order";

inline bool moves_threads(std::string_view name) {
    return name.starts_with("block.") || name.starts_with("blocks.") || name.starts_with("items.");
}

// Its variants take three to four times as long to compile.
inline bool is_dear(std::string_view name) {
    return name == wide;
}

inline std::string atomics(const std::string& place) {
    return "atomics." + place;
}
inline std::string load(const std::string& buffer) {
    return "load." + buffer;
}
inline std::string layout(const std::string& buffer) {
    return "layout." + buffer;
}
inline std::string stage(const std::string& buffer) {
    return "stage." + buffer;
}
inline std::string pad(const std::string& array) {
    return "pad." + array;
}
inline std::string table(const std::string& variable) {
    return "table." + variable;
}
inline std::string unroll(const std::string& loop) {
    return "unroll." + loop;
}

}  // namespace warptune::knob
