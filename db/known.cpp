#include "db/known.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_set>

#include "db/json.hpp"
#include "db/rows.hpp"
#include "db/source_text.hpp"

namespace warptune {
namespace {

// The run itself is among them. The one that began last comes first.
std::vector<const Run*> peers_of(const Run& run, const std::vector<Run>& runs) {
    std::vector<const Run*> peers;
    for (const Run& other : runs)
        if (same_subject(other, run) && other.toolchain == run.toolchain) peers.push_back(&other);
    std::stable_sort(peers.begin(), peers.end(),
                     [](const Run* a, const Run* b) { return a->started_at_ms > b->started_at_ms; });
    return peers;
}

bool has_same_lines(const Run& a, const Run& b) {
    return a.subject.text.loop_lines == b.subject.text.loop_lines;
}

std::vector<Measurement> on_lines_of(const Run& run, const Run& peer, std::vector<Measurement> measurements) {
    if (has_same_lines(run, peer)) return measurements;
    std::vector<Measurement> moved;
    for (Measurement& measurement : measurements) {
        std::optional<Scope> config = move_knobs(measurement.config, peer.subject.text, run.subject.text);
        if (!config) continue;
        measurement.config = std::move(*config);
        moved.push_back(std::move(measurement));
    }
    return moved;
}

}  // namespace

std::pair<Run, std::vector<Run>> read_run_among_others(const sql::Connection& connection, RunId run) {
    sql::Statement name(connection,
                        "SELECT name FROM runs JOIN subjects ON subject = subjects.id WHERE runs.id = ?");
    const std::string stored = name.with(run.value).step() ? name.text() : "";
    std::vector<Run> runs = read_runs(connection, stored);
    const auto self = std::ranges::find_if(runs, [&](const Run& each) { return each.id.value == run.value; });
    if (self == runs.end())
        throw std::runtime_error(fmt::format("{}: the run has been pruned", connection.file().string()));
    Run found = *self;
    return {std::move(found), std::move(runs)};
}

std::vector<Measurement> read_known(const sql::Connection& connection, RunId run) {
    const auto [self, runs] = read_run_among_others(connection, run);
    std::vector<Measurement> latest;
    std::unordered_set<std::string> seen;
    for (const Run* peer : peers_of(self, runs))
        for (Measurement& measurement : on_lines_of(self, *peer, read_measurements(connection, peer->id)))
            if (seen.insert(json_text(measurement.config)).second) latest.push_back(std::move(measurement));
    std::reverse(latest.begin(), latest.end());
    return latest;
}

std::vector<Measurement> fastest_known(const sql::Connection& connection, const Run& run,
                                       const std::vector<Run>& runs, bool relaid, std::size_t limit) {
    std::vector<Measurement> fastest;
    for (const Run* peer : peers_of(run, runs))
        for (Measurement& measurement :
             on_lines_of(run, *peer, read_fastest(connection, peer->id, relaid, limit)))
            fastest.push_back(std::move(measurement));
    std::stable_sort(fastest.begin(), fastest.end(), [](const Measurement& a, const Measurement& b) {
        return a.time_us.value < b.time_us.value;
    });
    fastest.resize(std::min(limit, fastest.size()));
    return fastest;
}

// Parsing is most of the cost of reading, and only configurations on other lines need it.
std::int64_t count_known(const sql::Connection& connection, const Run& run, const std::vector<Run>& runs) {
    std::unordered_set<std::string> configs;
    sql::Statement rows(connection, "SELECT config FROM measurements WHERE run = ?");
    for (const Run* peer : peers_of(run, runs)) {
        if (has_same_lines(run, *peer)) {
            for (rows.with(peer->id.value); rows.step();) configs.insert(rows.text());
            continue;
        }
        for (const Measurement& measurement :
             on_lines_of(run, *peer, read_measurements(connection, peer->id)))
            configs.insert(json_text(measurement.config));
    }
    return std::ssize(configs);
}

}  // namespace warptune
