#include "tuner/device/messages.hpp"

#include <cstring>

namespace warptune {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Placement, address, size_bytes)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Residency, registers, local_bytes, shared_bytes, blocks, block_warps,
                                   resident_blocks, most_warps, clock_mhz)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Probed, failure, residency, buffers, kept_share)

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(OrderFacts::Output, record_bytes, atomics, is_appended_to,
                                   holds_many_lists, follows_atomics, is_summed, updated_by_twins, race_cause)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(OrderFacts, atomics_show, reads_clock, has_own_variants, outputs)

void to_json(nlohmann::json& out, const DeviceInfo& info) {
    out = {{"device", info.device},
           {"target", info.target},
           {"driver", info.driver},
           {"power_mode", info.power_mode},
           {"uuid", info.uuid},
           {"integrated", info.integrated},
           {"has_watchdog", info.has_watchdog}};
}

// A recording has the multiprocessors only once.
void from_json(const nlohmann::json& in, DeviceInfo& info) {
    info = {in.at("device"), in.at("target"),     in.at("driver"),      in.at("power_mode"),
            in.at("uuid"),   in.at("integrated"), in.at("has_watchdog")};
    info.target.multiprocessors = info.device.multiprocessors;
}

void to_json(nlohmann::json& out, const Baseline& baseline) {
    out = {{"time_us", baseline.time_us},
           {"copy_gb_per_s", baseline.copy_gb_per_s},
           {"written", baseline.written},
           {"device_bytes", baseline.device_bytes},
           {"timeout_s", baseline.timeout_s},
           {"variations", baseline.variations},
           {"racing_buffer", baseline.racing_buffer}};
}

// A recording need not have the last two.
void from_json(const nlohmann::json& in, Baseline& baseline) {
    baseline = {in.at("time_us"),
                in.at("copy_gb_per_s"),
                in.at("written"),
                in.at("device_bytes"),
                in.at("timeout_s"),
                in.value("variations", baseline.variations),
                in.value("racing_buffer", "")};
}

std::string probed_bytes(const Probed& probed) {
    return (nlohmann::json(probed).dump() + '\n')
        .append(reinterpret_cast<const char*>(probed.log.data()), probed.log.size() * sizeof(std::uint64_t));
}

Probed parse_probed(std::string_view bytes) {
    const std::string_view log = bytes.substr(bytes.find('\n') + 1);
    Probed probed = nlohmann::json::parse(bytes.begin(), log.begin());
    probed.log.resize(log.size() / sizeof(std::uint64_t));
    if (!log.empty()) std::memcpy(probed.log.data(), log.data(), log.size());
    return probed;
}

nlohmann::json RequestWriter::module(const Module& module) {
    parts_.push_back(module.image);
    return {{"id", module.id}, {"part", parts_.size() - 1}};
}

std::shared_ptr<const Module> RequestReader::module(const nlohmann::json& in) const {
    return std::make_shared<const Module>(Module{in.at("id"), parts_.at(in.at("part"))});
}

nlohmann::json RequestWriter::runnable(const Runnable& variant) {
    // The worker has no use for these, and they are most of what it would have to parse.
    Route route = variant.route;
    route.checks.clear();
    route.config.clear();
    nlohmann::json layouts = nlohmann::json::array();
    for (const CompiledLayout& layout : variant.layouts)
        layouts.push_back({{"layout", layout.layout}, {"module", module(*layout.module)}, {"id", layout.id}});
    return {{"route", route},
            {"module", module(*variant.module)},
            {"layouts", layouts},
            {"rounding", variant.rounding}};
}

Runnable RequestReader::runnable(const nlohmann::json& in) const {
    Runnable variant{
        .route = in.at("route"), .module = module(in.at("module")), .rounding = in.at("rounding")};
    for (const nlohmann::json& layout : in.at("layouts"))
        variant.layouts.push_back({layout.at("layout"), module(layout.at("module")), layout.at("id")});
    return variant;
}

nlohmann::json RequestWriter::setup(const BenchSetup& setup) {
    return {{"call", setup.call},
            {"original", runnable(setup.original)},
            {"harness", module(*setup.harness.module)},
            {"comparing", module(*setup.comparing.module)},
            {"fills", module(*setup.fills.module)},
            {"fill_symbols", setup.fills.symbols},
            {"warm", setup.cache == CacheMode::warm},
            {"timeout_s", or_null(setup.timeout_s)},
            {"max_memory_bytes", or_null(setup.max_memory_bytes)},
            {"has_recursion", setup.has_recursion},
            {"order", setup.order},
            {"role", setup.role},
            {"stochastic", setup.stochastic ? module(*setup.stochastic) : nlohmann::json()}};
}

BenchSetup RequestReader::setup(const nlohmann::json& in) const {
    return {.call = in.at("call"),
            .original = runnable(in.at("original")),
            .harness = {module(in.at("harness"))},
            .comparing = {module(in.at("comparing"))},
            .fills = {module(in.at("fills")), in.at("fill_symbols")},
            .cache = in.at("warm").get<bool>() ? CacheMode::warm : CacheMode::cold,
            .timeout_s = unless_null<double>(in.at("timeout_s")),
            .max_memory_bytes = unless_null<std::uint64_t>(in.at("max_memory_bytes")),
            .has_recursion = in.at("has_recursion"),
            .order = in.at("order"),
            .role = in.at("role"),
            .stochastic = in.at("stochastic").is_null() ? nullptr : module(in.at("stochastic"))};
}

Message RequestWriter::finish(const nlohmann::json& body) {
    parts_[1] = body.dump();
    return std::move(parts_);
}

}  // namespace warptune
