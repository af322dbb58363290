#include "tools/warptune/results_text.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <nlohmann/json.hpp>
#include <set>

#include "db/detail_text.hpp"
#include "db/json.hpp"
#include "tuner/problem/recorded_file.hpp"

namespace warptune {
namespace {

// A spreadsheet takes what follows an apostrophe as text. Quotes alone do not stop a formula.
std::string csv_text(std::string_view given) {
    std::string text = valid_utf8(given);
    const std::size_t first = text.find_first_not_of(" \t\r\n");
    if (first != std::string::npos && std::string_view("=+-@").find(text[first]) != std::string_view::npos)
        text.insert(0, "'");
    if (text.find_first_of(",;#\"\t\r\n") == std::string::npos) return text;
    std::string field = "\"";
    for (const char c : text) field.append(c == '"' ? 2 : 1, c);
    return field + '"';
}

// An empty cell would not read back.
std::string csv_knob(const Scope& config, const std::string& name) {
    const auto found = config.find(name);
    if (found == config.end()) return "n/a";
    const Value& value = found->second;
    if (value.is_number()) return value.text();
    return value.text().find_first_not_of(" \t") == std::string::npos ? "''" : csv_text(value.text());
}

// In the order of result_columns.
std::array<std::string, result_columns.size()> csv_results(const Run& run, const Measurement& measurement) {
    const auto if_timed = [&](const auto& value) {
        return measurement.status == Status::ok ? fmt::to_string(value) : "";
    };
    return {if_timed(measurement.time_us.value),
            if_timed(measurement.time_us.low),
            if_timed(measurement.time_us.high),
            if_timed(measurement.samples),
            std::string(to_string(measurement.status)),
            fmt::to_string(run.device.replayed),
            if_timed(measurement.registers),
            if_timed(measurement.shared_bytes),
            if_timed(measurement.local_bytes),
            fmt::to_string(measurement.relaid),
            if_timed(measurement.bit_identical),
            csv_text(detail_text(measurement))};
}

const char* t4_invalidity(Status status) {
    switch (status) {
        case Status::ok: return "correct";
        case Status::compile_error: return "compile";
        case Status::timeout: return "timeout";
        case Status::mismatch:
        case Status::out_of_bounds: return "correctness";
        case Status::resource_limit:
        case Status::fault: break;
    }
    return "runtime";
}

// `times` stays empty, since the store keeps a median and its interval, and not the samples.
nlohmann::json t4_result(const Measurement& measurement) {
    nlohmann::json values = nlohmann::json::array();
    const auto add = [&](const char* name, const nlohmann::json& value, const char* unit = "") {
        values.push_back({{"name", name}, {"value", value}, {"unit", unit}});
    };
    if (measurement.status == Status::ok) {
        add("time", measurement.time_us.value / 1000, "ms");
        add("time_low", measurement.time_us.low / 1000, "ms");
        add("time_high", measurement.time_us.high / 1000, "ms");
        add("samples", measurement.samples);
        add("registers", measurement.registers);
        add("relaid", measurement.relaid ? 1 : 0);
    } else {
        add("time", to_string(measurement.status));
        add("detail", valid_utf8(detail_text(measurement)));
    }
    return {{"configuration", measurement.config},
            {"objectives", {"time"}},
            {"times", nlohmann::json::object()},
            {"invalidity", t4_invalidity(measurement.status)},
            {"correctness", measurement.status == Status::ok ? 1 : 0},
            {"measurements", values}};
}

}  // namespace

std::string results_csv(const Run& run, const std::vector<Measurement>& measurements) {
    std::set<std::string> knobs;
    for (const Measurement& measurement : measurements)
        for (const auto& [name, value] : measurement.config) knobs.insert(name);
    std::string text;
    for (const std::string& name : knobs)
        text += csv_text(is_param_column(name) ? name : "param." + name) + ',';
    text += fmt::format("{}\r\n", fmt::join(result_columns, ","));
    for (const Measurement& measurement : measurements) {
        for (const std::string& name : knobs) text += csv_knob(measurement.config, name) + ',';
        text += fmt::format("{}\r\n", fmt::join(csv_results(run, measurement), ","));
    }
    return text;
}

std::string results_t4(const Run& run, const std::vector<Measurement>& measurements) {
    nlohmann::json results = nlohmann::json::array();
    for (const Measurement& measurement : measurements) results.push_back(t4_result(measurement));
    const nlohmann::json metadata{{"timeunit", "milliseconds"},
                                  {"tuner", "warptune " WARPTUNE_VERSION},
                                  {"kernel_name", valid_utf8(run.subject.name)},
                                  {"sizes", run.subject.sizes},
                                  {"input", valid_utf8(run.subject.input)},
                                  {"cache", to_string(run.subject.cache)},
                                  {"device", run.device},
                                  {"toolchain", run.toolchain},
                                  {"replayed", run.device.replayed}};
    return nlohmann::json{{"schema_version", "1.0.0"}, {"metadata", metadata}, {"results", results}}.dump(1) +
           '\n';
}

}  // namespace warptune
