// What the tuner and its GPU worker say to each other: a verb, JSON, and then the modules that it names.
#pragma once

#include <nlohmann/json.hpp>

#include "db/json.hpp"
#include "tuner/device/bench.hpp"
#include "tuner/device/probe.hpp"
#include "tuner/worker/channel.hpp"

namespace warptune {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Target, arch, registers_per_block, shared_bytes_per_block, texture_texels,
                                   texture_align_bytes)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(MeterInfo, name, why_none)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(MeterPlan, rounds, settle_s, span_s)
void to_json(nlohmann::json& out, const DeviceInfo& info);
void from_json(const nlohmann::json& in, DeviceInfo& info);
void to_json(nlohmann::json& out, const Baseline& baseline);
void from_json(const nlohmann::json& in, Baseline& baseline);

class RequestWriter {
public:
    explicit RequestWriter(const std::string& verb) : parts_{verb, ""} {}

    nlohmann::json runnable(const Runnable& variant);
    nlohmann::json setup(const BenchSetup& setup);
    nlohmann::json probe(const Probe& probe) { return module({.image = probe.image}); }
    Message finish(const nlohmann::json& body);

private:
    nlohmann::json module(const Module& module);

    Message parts_;
};

// A log is too long for JSON, so these bytes are a part of the reply by themselves.
std::string probed_bytes(const Probed& probed);
Probed parse_probed(std::string_view bytes);

class RequestReader {
public:
    explicit RequestReader(const Message& parts) : body(nlohmann::json::parse(parts.at(1))), parts_(parts) {}

    const std::string& verb() const { return parts_.front(); }
    Runnable runnable(const nlohmann::json& in) const;
    BenchSetup setup(const nlohmann::json& in) const;
    Probe probe() const { return {module(body)->image}; }

    const nlohmann::json body;

private:
    std::shared_ptr<const Module> module(const nlohmann::json& in) const;

    const Message& parts_;
};

template <class T>
nlohmann::json or_null(const std::optional<T>& value) {
    return value ? nlohmann::json(*value) : nlohmann::json();
}

template <class T>
std::optional<T> unless_null(const nlohmann::json& in) {
    return in.is_null() ? std::nullopt : std::optional(in.get<T>());
}

}  // namespace warptune
