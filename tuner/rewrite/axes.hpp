// The params that are derived from a kernel, and what a configuration of them asks for.
// Their names hold a dot, so none can be a user's param or a macro.
#pragma once

#include "search/space.hpp"
#include "tuner/rewrite/survey.hpp"

namespace warptune {

namespace knob {
inline constexpr std::array<const char*, 3> block{"block.x", "block.y", "block.z"};
inline constexpr const char* order = "block.order";
inline constexpr const char* items = "items.count";
inline constexpr const char* item_axis = "items.axis";
inline constexpr const char* adjacent = "items.adjacent";
inline constexpr const char* restricted = "args.restrict";
inline constexpr const char* aligned = "args.aligned";
inline constexpr const char* constants = "args.constants";
inline constexpr const char* bounds = "launch.bounds";

inline bool moves_threads(std::string_view name) {
    return name.starts_with("block.") || name.starts_with("items.");
}

inline std::string load(const PointerSurvey& pointer) {
    return "load." + pointer.buffer.name;
}
inline std::string layout(const PointerSurvey& pointer) {
    return "layout." + pointer.buffer.name;
}
inline std::string unroll(const BodyLoop& loop) {
    return "unroll." + loop.name;
}
}  // namespace knob

// Positions along an axis are 32 bits wide, and the last tile may overhang.
inline constexpr std::int64_t most_threads_along_axis = (std::int64_t{1} << 32) - (1 << 16);

struct AxesRequest {
    const KernelSurvey& survey;  // of the kernel with the first values of the user's params
    const Call& call;
    Launch launch;  // of the user's params
    Scope first_values;
    std::vector<std::string> loads;  // that the device has
    std::set<std::string> relaid_by_user;
    bool bit_identical = false;
};

struct DerivedAxes {
    std::vector<Knob> params;  // each one's first value leaves the kernel as it is
    std::vector<Expression> constraints;
    Expression is_relaid{Value(false)};
    std::vector<std::string> notes;
};

DerivedAxes derive_axes(const AxesRequest& request);

// Configurations that are often good, best guesses first. Each names only what differs from the first values.
std::vector<Scope> likely_winners(const std::vector<Knob>& derived);

}  // namespace warptune
