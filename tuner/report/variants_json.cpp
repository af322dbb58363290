#include "tuner/report/variants_json.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <nlohmann/json.hpp>

#include "core/input_error.hpp"
#include "db/detail_text.hpp"
#include "db/names.hpp"
#include "tuner/session/knobs.hpp"

namespace warptune {
namespace {

using Place = Config::value_type;

// Numbers by size, and then the rest by their text.
struct ValueOrder {
    static bool is_ordered(const Value& value) { return value.is_number() && !std::isnan(value.as_float()); }
    bool operator()(const Value& a, const Value& b) const {
        if (is_ordered(a) != is_ordered(b)) return is_ordered(a);
        return is_ordered(a) ? less_than(a, b) : a.text() < b.text();
    }
};

// The space, as far as the measurements show it. The database does not hold the problem's params.
struct SeenSpace {
    std::vector<Knob> knobs;
    std::vector<Tried> tried;
};

SeenSpace seen_space(std::vector<Measurement> measurements) {
    std::map<std::string, std::map<Value, Place, ValueOrder>> places;
    for (const Measurement& measurement : measurements)
        for (const auto& [name, value] : measurement.config) places[name].try_emplace(value);
    // Runs with other options may have had other knobs.
    for (Measurement& measurement : measurements) {
        if (measurement.config.size() == places.size()) continue;
        for (auto& [name, values] : places)
            values.try_emplace(measurement.config.try_emplace(name, "n/a").first->second);
    }

    SeenSpace space;
    for (auto& [name, values] : places) {
        if (values.size() > std::numeric_limits<Place>::max())
            throw InputError(fmt::format("'{}' has {} values, too many for a report", name, values.size()));
        Knob& knob = space.knobs.emplace_back(Knob{name});
        for (auto& [value, place] : values) {
            place = static_cast<Place>(knob.values.size());
            knob.values.push_back(value);
        }
    }
    space.tried.reserve(measurements.size());
    for (Measurement& measurement : measurements) {
        Config config;
        config.reserve(places.size());
        for (const auto& [name, value] : measurement.config) config.push_back(places.at(name).at(value));
        space.tried.push_back({std::move(config), std::move(measurement)});
    }
    return space;
}

nlohmann::json knob_columns(const SeenSpace& space) {
    nlohmann::json knobs = nlohmann::json::array();
    for (std::size_t k = 0; k < space.knobs.size(); k++) {
        nlohmann::json& knob = knobs.emplace_back(nlohmann::json{{"name", space.knobs[k].name}});
        for (const Value& value : space.knobs[k].values) knob["values"].push_back(value.text());
        nlohmann::json& column = knob["column"];
        for (const Tried& tried : space.tried) column.push_back(tried.config[k]);
    }
    return knobs;
}

nlohmann::json worths_json(const SeenSpace& space) {
    nlohmann::json worths = nlohmann::json::array();
    for (const KnobWorth& knob : knob_worths(space.knobs, space.tried)) {
        nlohmann::json& values = worths.emplace_back(nlohmann::json{{"name", knob.name}})["values"];
        for (const ValueWorth& worth : knob.values) {
            nlohmann::json& value = values.emplace_back(nlohmann::json{
                {"value", worth.value.text()}, {"tried", worth.tried}, {"tried_relaid", worth.tried_relaid}});
            if (worth.best_us) value["best_us"] = *worth.best_us;
            if (worth.best_relaid_us) value["best_relaid_us"] = *worth.best_relaid_us;
        }
    }
    return worths;
}

std::int64_t thousandths(double quantity) {
    return quantity > 0 && quantity < 1e15 ? std::llround(1000 * quantity) : 0;
}

// Each run counts `found_at_s` from its own start, so a step back marks a new run. Only variants that passed
// are asked, since one that fails in the finals is stored again, out of turn.
void add_clock(const std::vector<Tried>& tried, nlohmann::json& out) {
    std::vector<std::int64_t> clock_ms;
    std::vector<std::size_t> restarts;
    std::int64_t earlier_runs_ms = 0;
    std::int64_t this_run_ms = 0;
    clock_ms.reserve(tried.size());
    for (const Tried& one : tried) {
        if (one.measurement.status == Status::ok) {
            const std::int64_t found_at_ms = thousandths(one.measurement.found_at_s);
            if (found_at_ms < this_run_ms) {
                earlier_runs_ms += this_run_ms;
                restarts.push_back(clock_ms.size());
            }
            this_run_ms = found_at_ms;
        }
        clock_ms.push_back(earlier_runs_ms + this_run_ms);
    }
    out["columns"]["clock_ms"] = clock_ms;
    out["restarts"] = restarts;
}

void add_results(const std::vector<Tried>& tried, nlohmann::json& out) {
    const auto add_column = [&](const char* name, auto cell_of) {
        nlohmann::json& column = out["columns"][name] = nlohmann::json::array();
        for (const Tried& one : tried) column.push_back(cell_of(one.measurement));
    };
    const auto add_timed = [&](const char* name, auto time_us_of) {
        add_column(name, [&](const Measurement& m) {
            return m.status == Status::ok ? thousandths(time_us_of(m.time_us)) : 0;
        });
    };
    add_timed("time_ns", [](const Estimate& time_us) { return time_us.value; });
    add_timed("below_ns", [](const Estimate& time_us) { return time_us.value - time_us.low; });
    add_timed("above_ns", [](const Estimate& time_us) { return time_us.high - time_us.value; });
    add_column("samples", [](const Measurement& m) { return m.samples; });
    add_column("relaid", [](const Measurement& m) { return int{m.relaid}; });
    add_column("bit_identical", [](const Measurement& m) { return int{m.bit_identical}; });
    add_column("registers", [](const Measurement& m) { return m.registers; });
    add_column("shared_bytes", [](const Measurement& m) { return m.shared_bytes; });
    add_column("local_bytes", [](const Measurement& m) { return m.local_bytes; });
    add_column("status", [](const Measurement& m) { return static_cast<int>(m.status); });
    out["statuses"] = enum_names(Status{});

    std::map<std::string, std::size_t> places;
    nlohmann::json& details = out["details"] = nlohmann::json::array();
    add_column("detail", [&](const Measurement& m) {
        const auto [found, is_new] = places.try_emplace(detail_text(m), places.size());
        if (is_new) details.push_back(found->first);
        return found->second;
    });
}

}  // namespace

nlohmann::json variants_json(std::vector<Measurement> measurements) {
    const SeenSpace space = seen_space(std::move(measurements));
    nlohmann::json out;
    out["knobs"] = knob_columns(space);
    out["worths"] = worths_json(space);
    add_results(space.tried, out);
    add_clock(space.tried, out);
    return out;
}

}  // namespace warptune
