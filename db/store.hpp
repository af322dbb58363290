// The tuner's side of the database: records results as they come, and reads them back.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "db/explanation.hpp"
#include "db/records.hpp"

namespace warptune {

struct Origin;

struct RunInfo {
    Device device;
    Toolchain toolchain;
    Subject subject;
    std::string strategy;
    std::uint64_t seed = 0;
};

// The system's clock, as a time stamp.
std::int64_t time_stamp_now_ms();

// Every call that writes has committed when it returns. Errors are exceptions that name the file.
class Store {
public:
    // Creates the file if need be, and migrates an older one. A foreign or newer one is left untouched.
    explicit Store(const std::filesystem::path& file);
    Store(Store&&) noexcept;
    Store& operator=(Store&&) noexcept;
    // Leaves the database as a single file, if no other tuner has it open.
    ~Store();

    RunId begin_run(const RunInfo& info);
    void add(RunId run, const Measurement& measurement);
    void note_origin(RunId run, const Origin& origin);
    // Replaces any that the run has. It can come before or after finish_run.
    void explain(RunId run, const Explanation& explanation);
    // Replaces the subject's winners on that device, all at once. With none given, the old ones stay.
    // So does one for energy, if none is given and the toolchain is the same. That comes after the fastest.
    void finish_run(RunId run, const std::vector<Winner>& winners, double elapsed_s);

    // What is known of this run's subject on its device with its toolchain, from any run, oldest
    // first. A configuration measured twice appears once, with its later result. Knobs are named after
    // this run's lines, here and in the hints.
    std::vector<Measurement> known(RunId run) const;

    // Configurations that did well under the same name in other subjects or on other devices: the
    // closest subject's best first. Replayed results give none.
    std::vector<Scope> hints(RunId run, std::size_t limit) const;

private:
    struct Open;
    std::unique_ptr<Open> open_;
};

}  // namespace warptune
