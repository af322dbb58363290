// A recorded space in T4, the results format of Kernel Tuner, KTT and BAT.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "core/input_error.hpp"
#include "core/json_text.hpp"
#include "core/suggest.hpp"
#include "core/text.hpp"
#include "tuner/problem/recorded_table.hpp"

namespace warptune::recorded_file {
namespace {

using Json = nlohmann::json;

// Null if `object` has no such member, or is no object.
const Json& member(const Json& object, const char* name) {
    static const Json null;
    const auto found = object.find(name);
    return found == object.end() ? null : *found;
}

Value t4_value(const Json& value) {
    if (value.is_boolean()) return value.get<bool>();
    if (value.is_number_unsigned() && value.get<std::uint64_t>() > INT64_MAX) return value.get<double>();
    if (value.is_number_integer()) return value.get<std::int64_t>();
    if (value.is_number()) return value.get<double>();
    return value.is_string() ? value.get<std::string>() : value.dump();
}

// `where` starts the message about an unknown unit.
double microseconds_per(const Json& unit, double if_none, const std::string& where = "") {
    const std::string name = unit.is_string() ? lower_case(unit.get<std::string>()) : "";
    if (name.empty()) return if_none;
    if (name == "s" || name.starts_with("sec")) return 1e6;
    if (name == "ms" || name.starts_with("mil")) return 1e3;
    if (name == "us" || name.starts_with("micro")) return 1;
    if (name == "ns" || name.starts_with("nano")) return 1e-3;
    throw InputError(
        fmt::format("{}has the time unit {}; write s, ms, us or ns", where, Value(name).brief()));
}

// It would otherwise count as a failure.
void refuse_quoted_time(const Json& time) {
    if (!time.is_string()) return;
    const std::string& text = time.get_ref<const std::string&>();
    if (!text.empty() && text.find_first_not_of("0123456789.eE+-") == std::string::npos)
        throw InputError(fmt::format("has the time {} in quotes; write it as a number", Value(text).brief()));
}

// The measurement named `time`, or else the mean of the runs. Failed entries hold strings in their place.
std::optional<double> t4_time_us(const Json& result, double default_unit_us) {
    const Json& invalidity = member(result, "invalidity");
    if (!invalidity.is_null() && invalidity != "correct") return std::nullopt;
    double time_us = 0;
    const Json& runs = member(member(result, "times"), "runtimes");
    for (const Json& run : runs) {
        refuse_quoted_time(run);
        if (run.is_number())
            time_us += run.get<double>() * default_unit_us / static_cast<double>(runs.size());
    }
    for (const Json& measurement : member(result, "measurements")) {
        const Json& name = member(measurement, "name");
        if (!name.is_string() || lower_case(name.get<std::string>()) != "time") continue;
        const Json& value = member(measurement, "value");
        refuse_quoted_time(value);
        if (value.is_string()) return std::nullopt;
        if (value.is_number())
            time_us = value.get<double>() * microseconds_per(member(measurement, "unit"), default_unit_us);
    }
    return time_us > 0 ? std::optional(time_us) : std::nullopt;
}

Json parse_t4(std::string_view text, const std::string& file) {
    refuse_deep_json(text, file);
    try {
        return Json::parse(text);
    } catch (const Json::parse_error& error) {
        throw InputError(
            fmt::format("{}:{}: {}", file, line_at(text, error.byte - 1), json_complaint(error)));
    } catch (const Json::exception& error) {
        throw InputError(fmt::format("{}: {}", file, json_complaint(error)));
    }
}

// For the message about a member that `object` lacks.
std::string misspelling_of(const std::string& wanted, const Json& object) {
    for (const auto& entry : object.items())
        if (const std::string advice = did_you_mean(entry.key(), {wanted}); !advice.empty())
            return fmt::format(", but has '{}'{}", entry.key(), advice);
    return "";
}

// Throws an InputError that finishes "result 3 ...".
void add_result(const Json& result, double unit_us, Table& table) {
    const Json& configuration = member(result, "configuration");
    if (!configuration.is_object())
        throw InputError("has no 'configuration'" + misspelling_of("configuration", result));
    if (member(result, "invalidity") == "constraints") return;
    Scope& row = table.rows.emplace_back();
    for (const auto& [name, value] : configuration.items()) row.emplace(name, t4_value(value));
    if (!std::ranges::equal(row, table.rows[0],
                            [](const auto& a, const auto& b) { return a.first == b.first; }))
        throw InputError("has other parameters than the first");
    table.times_us.push_back(t4_time_us(result, unit_us));
    if (!std::isfinite(table.times_us.back().value_or(0))) throw InputError("has an impossibly large time");
}

}  // namespace

Table read_t4(std::string_view text, const std::string& file) {
    const Json document = parse_t4(text, file);
    const Json& results = member(document, "results");
    if (!results.is_array())
        throw InputError(fmt::format("{}: not a T4 results file: it has no 'results' list{}", file,
                                     misspelling_of("results", document)));
    const double unit_us =
        microseconds_per(member(member(document, "metadata"), "timeunit"), 1e3, file + ": ");
    Table table;
    for (std::size_t i = 0; i < results.size(); i++) {
        try {
            add_result(results[i], unit_us, table);
        } catch (const InputError& error) {
            throw InputError(fmt::format("{}:{}: result {} {}", file, json_item_line(text, "results", i),
                                         i + 1, error.what()));
        }
    }
    return table;
}

}  // namespace warptune::recorded_file
