// The reader's side of the database: which stored winner serves a kernel, at some sizes, on some device.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "core/arguments.hpp"
#include "db/explanation.hpp"
#include "db/records.hpp"

namespace warptune {

// What is left out is taken from the latest result that agrees with the rest, and the notes say so.
struct Question {
    std::string name;
    Scope sizes;
    std::optional<Device> device;  // this machine's
    std::string device_name;       // wins over `device`: a stored name or part of one, "sm_90" or "replay"
    std::optional<std::string> input;
    std::optional<CacheMode> cache;
    WinnerKind kind = WinnerKind::drop_in;
    std::optional<Toolchain> toolchain;  // this machine's; a version of 0 is not compared
    Objective objective = Objective::time;
};

enum class Match {
    exact,
    nearest,       // tuned on this device at other sizes
    other_device,  // or replayed
    original,      // spelt "default": nothing stored is valid here, so this is the original's launch
};

std::string_view to_string(Match match);

struct Answer {
    Match match = Match::exact;
    Run run;            // that found the winner: its device, subject, toolchain and time stamps
    Winner winner;      // its times are the run's; for Match::original it is the original, with no times
    Scope sizes;        // all of them, as asked about
    Route route;        // the one that serves those sizes, with its config
    Geometry geometry;  // of its first launch
    Needs needs = Needs::launch;
    std::optional<std::string> stale;  // why the result may no longer hold
    std::vector<std::string> notes;    // what was assumed: "taking the latest input: smooth"
};

// A subject on a device.
struct CatalogEntry {
    Run run;                      // the one that has its winners, else its latest
    std::vector<Winner> winners;  // their plans lack source, PTX and cubin; none if no run has finished
    std::int64_t measurements = 0;
    bool replaced = false;  // by later winners at the same sizes, of other source or data
    std::optional<Winner> energy_winner;
};

// Creates and changes no file, and holds none open between calls. Safe to share between threads.
class Catalog {
public:
    // Throws InputError for a file that is missing, foreign, damaged or newer.
    explicit Catalog(std::filesystem::path file);

    // Throws InputError, listing what there is, for a name, size name, input, cache mode or device name
    // that has no result, and for a re-laid winner or one for energy where none is stored.
    Answer find(const Question& question) const;

    // By name, then newest first. A name that is not stored is an InputError.
    std::vector<CatalogEntry> list(const std::optional<std::string>& name = std::nullopt) const;

    // Of the run's subject, device and toolchain, as Store::known gives them.
    std::vector<Measurement> measurements(RunId run) const;

    bool has_energy_winner(RunId run) const;

    // Nothing if that run stored none.
    std::optional<Explanation> explanation(RunId run) const;

private:
    std::filesystem::path file_;
};

}  // namespace warptune
