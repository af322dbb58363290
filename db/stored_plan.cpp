#include "db/stored_plan.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "core/checks.hpp"
#include "core/lengths.hpp"
#include "core/steps.hpp"
#include "db/json.hpp"
#include "db/names.hpp"

namespace warptune {
namespace {

using nlohmann::json;

// One overlap check stands for them all there, which can only refuse more calls.
bool suits_earlier_releases(const Route& route) {
    return is_single_launch(route) && std::ranges::all_of(route.checks, [](const Check& check) {
               return check.kind == Check::Kind::condition || check.kind == Check::Kind::aligned ||
                      is_about_overlap(check);
           });
}

json single_launch_keys(const Route& route, const Route& original) {
    const bool suits = suits_earlier_releases(route);
    const Step& step = first_launch(suits ? route : original);
    std::vector<Expression> assumptions;
    if (!suits) assumptions.emplace_back(Value(false));
    std::map<std::string, std::size_t> align_bytes;
    for (const Check& check : route.checks) {
        if (check.kind == Check::Kind::condition) assumptions.push_back(check.condition);
        if (check.kind == Check::Kind::aligned)
            align_bytes[check.buffer] = std::max(align_bytes[check.buffer], check.align_bytes);
    }
    return {{"entry", step.entry},
            {"launch", step.launch},
            {"bindings", step.bindings},
            {"assumptions", assumptions},
            {"align_bytes", align_bytes},
            {"distinct_buffers", std::ranges::any_of(route.checks, is_about_overlap)}};
}

void read_single_launch(const json& in, const Call& call, Route& route) {
    route.steps = {{.entry = in.value("entry", Entry()),
                    .launch = in.value("launch", Launch()),
                    .bindings = in.value("bindings", std::vector<Binding>())}};
    for (const Expression& assumption : in.value("assumptions", std::vector<Expression>()))
        route.checks.push_back(condition_check(assumption));
    for (const auto& [buffer, bytes] : in.value("align_bytes", std::map<std::string, std::size_t>()))
        route.checks.push_back({.kind = Check::Kind::aligned, .buffer = buffer, .align_bytes = bytes});
    if (in.value("distinct_buffers", false))
        std::ranges::move(overlap_checks(call), std::back_inserter(route.checks));
}

template <class Record>
bool knows_kinds(const json& parent, const char* key) {
    constexpr auto names = enum_names(typename Record::Kind{});
    return !parent.contains(key) ||
           std::all_of(parent[key].begin(), parent[key].end(), [&](const json& item) {
               return std::ranges::count(names, item.at("kind").get<std::string>()) > 0;
           });
}

bool has_known_steps(const json& route) {
    return route.contains("steps") && knows_kinds<Step>(route, "steps") &&
           knows_kinds<Check>(route, "checks") &&
           std::all_of(route["steps"].begin(), route["steps"].end(),
                       [](const json& step) { return knows_kinds<Binding>(step, "bindings"); });
}

Route read_route(json in, const Call& call) {
    if (has_known_steps(in)) return in.get<Route>();
    for (const char* key : {"steps", "scratch", "checks"}) in.erase(key);
    auto route = in.get<Route>();
    read_single_launch(in, call, route);
    return route;
}

}  // namespace

std::string stored_plan_text(const Plan& plan) {
    json out = plan;
    out["original"].update(single_launch_keys(plan.original, plan.original));
    for (std::size_t k = 0; k < plan.routes.size(); k++)
        out["routes"][k].update(single_launch_keys(plan.routes[k], plan.original));
    // No earlier release looks under this key. One would lose what the kernel writes to variables, or build a
    // self-test that passes null handles and stale pointers.
    if (has_indirect_memory(plan.call) || !written_variables(plan.call).empty())
        return json{{"needs", "this winner needs a newer warptune"}, {"replayed_plan", out}}.dump();
    if (std::ranges::none_of(plan.call.buffers, &Buffer::lead_bytes)) return out.dump();
    // A reader of format 1 would skip `lead_bytes`, but it refuses this value of "needs", and quotes it.
    return json{{"needs", "this winner needs a newer warptune"}, {"plan", out}}.dump();
}

Plan read_stored_plan(const json& stored) {
    json in = stored.contains("replayed_plan") ? stored["replayed_plan"]
              : stored.contains("plan")        ? stored["plan"]
                                               : stored;
    const json routes = in.value("routes", json::array());
    const json original = in.value("original", json::object());
    for (const char* key : {"routes", "original"}) in.erase(key);
    auto plan = in.get<Plan>();
    for (const json& route : routes.get_ref<const json::array_t&>())
        plan.routes.push_back(read_route(route, plan.call));
    plan.original = read_route(original, plan.call);
    if (!in.contains("captured_lengths")) plan.captured_lengths = captured_lengths(plan.call);
    return plan;
}

}  // namespace warptune
