#include "db/library/lookup.hpp"

#include <fmt/format.h>

#include <cstring>
#include <mutex>

#include "core/jetson.hpp"
#include "core/text.hpp"
#include "db/json.hpp"
#include "db/library/gpu.hpp"
#include "db/sqlite.hpp"

namespace warptune::library {
namespace {

constexpr std::size_t most_remembered = 1 << 14;

void check_query(const warptune_query& query) {
    require(query.name, "the query has no name");
    require(query.sizes || query.size_count == 0, "the query's sizes are null");
    for (std::size_t k = 0; k < query.size_count; k++) require(query.sizes[k].name, "a size has no name");
    require(query.use >= WARPTUNE_USE_STORED_KERNEL && query.use <= WARPTUNE_USE_RELAID,
            "the query's use is unknown");
    require(query.cache >= WARPTUNE_CACHE_LATEST && query.cache <= WARPTUNE_CACHE_WARM,
            "the query's cache is unknown");
    require(query.objective == WARPTUNE_OBJECTIVE_TIME || query.objective == WARPTUNE_OBJECTIVE_ENERGY,
            "the query's objective is unknown");
}

// Everything that the answer depends on, but the file.
void write_key(std::string& key, const warptune_query& query, int device) {
    const auto add_text = [&](const char* text) { key.append(text, std::strlen(text) + 1); };
    const auto add_number = [&](const auto& number) {
        key.append(reinterpret_cast<const char*>(&number), sizeof number);
    };
    key.clear();
    add_number(
        std::array<std::int64_t, 5>{device, query.use, query.cache, query.nvrtc_version, query.objective});
    add_text(query.name);
    add_text(query.device ? query.device : "");
    add_text(query.input ? query.input : "");
    for (std::size_t k = 0; k < query.size_count; k++) {
        add_text(query.sizes[k].name);
        add_number(query.sizes[k].value);
    }
}

warptune_geometry c_geometry(const Geometry& geometry) {
    const auto& [grid, block, shared_bytes] = geometry;
    return {{grid[0], grid[1], grid[2]}, {block[0], block[1], block[2]}, shared_bytes};
}

warptune_match c_match(Match match) {
    switch (match) {
        case Match::exact: return WARPTUNE_MATCH_EXACT;
        case Match::nearest: return WARPTUNE_MATCH_NEAREST;
        case Match::other_device: return WARPTUNE_MATCH_OTHER_DEVICE;
        default: return WARPTUNE_MATCH_DEFAULT;
    }
}

warptune_needs c_needs(Needs needs) {
    if (needs == Needs::launch) return WARPTUNE_NEEDS_LAUNCH;
    return needs == Needs::params ? WARPTUNE_NEEDS_PARAMS : WARPTUNE_NEEDS_GENERATED_KERNEL;
}

}  // namespace

std::optional<int> ordinal_in(const warptune_query& query) {
    const std::string_view text = query.device ? query.device : "";
    // A longer number is part of a name, as in "4090".
    return text.size() > 2 ? std::nullopt : parse_number<int>(text);
}

Scope sizes_in(const warptune_query& query) {
    Scope sizes;
    for (std::size_t k = 0; k < query.size_count; k++)
        require(sizes.emplace(query.sizes[k].name, query.sizes[k].value).second,
                "the query gives a size twice");
    return sizes;
}

void Lookup::refresh() {
    {
        const std::unique_lock lock(mutex_);
        remembered_.clear();
        refreshes_++;
    }
    const Catalog checked(file_);
}

Outcome Lookup::find(const warptune_query& query) {
    check_query(query);
    const std::optional<int> ordinal = ordinal_in(query);
    std::optional<int> device;
    if (ordinal || !query.device || !*query.device) device = choose_device(ordinal);
    std::string key;
    key.reserve(256);
    write_key(key, query, device.value_or(-1));
    {
        const std::shared_lock lock(mutex_);
        if (const auto known = remembered_.find(key); known != remembered_.end()) return known->second;
    }
    return read(query, device, key);
}

// The file is read with no lock held, so that other threads' repeated lookups never wait for it.
// A database that is only busy throws, and so is not remembered.
Outcome Lookup::read(const warptune_query& query, std::optional<int> device, const std::string& key) {
    std::unique_lock lock(mutex_);
    const std::uint64_t refreshes = refreshes_;
    lock.unlock();
    Outcome outcome;
    std::optional<Answer> answer;
    try {
        answer = ask_catalog(query, device);
    } catch (const UnusableDatabase& error) {
        outcome = Failure(WARPTUNE_ERROR_DATABASE, error.what());
    } catch (const InputError& error) {
        outcome = Failure(WARPTUNE_ERROR_NOT_FOUND, error.what());
    }
    lock.lock();
    if (answer) outcome = keep(std::move(*answer));
    if (remembered_.size() >= most_remembered) remembered_.clear();
    if (refreshes == refreshes_) remembered_.emplace(key, outcome);
    return outcome;
}

Answer Lookup::ask_catalog(const warptune_query& query, std::optional<int> device) const {
    Question question{.name = query.name, .sizes = sizes_in(query)};
    if (query.input && *query.input) question.input = query.input;
    if (query.cache) question.cache = query.cache == WARPTUNE_CACHE_COLD ? CacheMode::cold : CacheMode::warm;
    if (query.use == WARPTUNE_USE_OWN_KERNEL) question.kind = WinnerKind::own_kernel;
    if (query.use == WARPTUNE_USE_RELAID) question.kind = WinnerKind::relaid;
    if (query.objective == WARPTUNE_OBJECTIVE_ENERGY) question.objective = Objective::energy;
    if (device) {
        question.device = identify(*device);
        question.toolchain = {.nvrtc = static_cast<int>(query.nvrtc_version),
                              .power_mode = jetson_power_mode()};
        driver().version(&question.toolchain->driver);
    } else {
        question.device_name = query.device;
    }
    const Catalog catalog(file_);
    Answer answer = catalog.find(question);
    if (query.use == WARPTUNE_USE_OWN_SOURCE && answer.needs == Needs::generated_kernel) {
        question.kind = WinnerKind::own_kernel;
        answer = catalog.find(question);
    }
    if (answer.run.device.replayed && answer.match != Match::original)
        throw InputError(fmt::format("'{}' was only replayed for that device, not measured; tune it on a GPU",
                                     query.name));
    if (!launchable(answer.geometry) || !launchable(evaluate(answer.winner.plan.call.launch, answer.sizes)))
        throw InputError(fmt::format("no GPU takes the launch that these sizes give '{}'", query.name));
    return answer;
}

Found Lookup::keep(Answer answer) {
    Found found;
    warptune_answer& out = found.answer;
    out.match = c_match(answer.match);
    out.needs = c_needs(answer.needs);
    out.geometry = c_geometry(answer.geometry);
    out.original = c_geometry(evaluate(answer.winner.plan.call.launch, answer.sizes));
    out.stale = answer.stale ? keep(*answer.stale) : nullptr;
    std::ranges::copy(answer.winner.plan.warnings, std::back_inserter(answer.notes));
    out.notes = keep(fmt::format("{}", fmt::join(answer.notes, "\n")));
    const Route* general = general_route(answer.winner.plan);
    out.general_time_us = general ? general->time_us.value_or(answer.winner.time_us).value : 0;
    out.time_us =
        general && answer.route.label == general->label ? out.general_time_us : answer.winner.time_us.value;
    if (const std::optional<Energy>& energy = answer.winner.energy) {
        if (answer.route.config == answer.winner.config) out.energy_j = energy->joules.value;
        out.original_energy_j = energy->original_joules.value;
    }
    out.races = answer.winner.plan.races;
    out.original_time_us = answer.winner.original_time_us.value;
    out.cache = answer.run.subject.cache == CacheMode::cold ? WARPTUNE_CACHE_COLD : WARPTUNE_CACHE_WARM;
    out.reorders_sums = answer.winner.plan.reorders_sums;

    const auto [params, is_new] =
        params_.try_emplace(json_text(answer.route.config), warptune_params{answer.route.config});
    if (is_new)
        for (const auto& [name, value] : answer.route.config) params->second.texts[name] = value.text();
    out.params = &params->second;

    // The time stamp tells runs apart where the file has been replaced.
    const std::string winner =
        fmt::format("{} {} {} {} {}", answer.run.id.value, answer.run.finished_at_ms,
                    static_cast<int>(answer.winner.kind), static_cast<int>(answer.winner.objective),
                    answer.match == Match::original);
    found.plan = &plans_.try_emplace(winner, std::move(answer.winner.plan)).first->second;
    return found;
}

}  // namespace warptune::library
