// Fixtures that fill a database, write its report with the command, and load that in Chromium.
#pragma once

#include <gmock/gmock.h>

#include "tests/db/samples.hpp"
#include "tests/report/browser.hpp"
#include "tests/support/command.hpp"

namespace warptune::testing {

using ::testing::AllOf;
using ::testing::Contains;
using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;
using ::testing::StartsWith;

inline Measurement passed(Scope config, double time_us, double found_at_s = 0) {
    return {.config = std::move(config),
            .time_us = {time_us, time_us - 1, time_us + 1},
            .samples = 5,
            .found_at_s = found_at_s};
}

class ReportTest : public CommandTest {
protected:
    std::filesystem::path database() const { return scratch / "warptune.db"; }

    // With no winners, the run is left as a killed one is.
    RunId store_run(const RunInfo& info, const std::vector<Measurement>& measurements,
                    const std::vector<Winner>& winners = {}) const {
        Store store(database());
        const RunId id = store.begin_run(info);
        for (const Measurement& measurement : measurements) store.add(id, measurement);
        if (!winners.empty()) store.finish_run(id, winners, 1);
        return id;
    }

    RunId store_tuned(const RunInfo& info) const {
        return store_run(info, {timed(4, 50)}, {sample_winner(info.subject.sizes, info.device.arch)});
    }
};

class ReportPage : public ReportTest {
protected:
    void SetUp() override {
        const auto chromium = find_chromium();
        if (!chromium) GTEST_SKIP() << "no chromium on PATH";
        browser_.emplace(*chromium);
    }

    void TearDown() override {
        if (!browser_) return;
        EXPECT_THAT(browser_->complaints(), IsEmpty());
    }

    Browser& page() { return browser_.value(); }

    void write_report(const std::string& name = "gather") const {
        const Finished finished = run({"report", name, "-o", "report.html"});
        if (finished.status != 0) throw std::runtime_error(finished.err);
    }

    void open_report(const std::string& name = "gather") {
        write_report(name);
        page().open(scratch / "report.html");
    }

    bool fits_window() {
        return page().evaluate(
            "document.documentElement.scrollWidth <= document.documentElement.clientWidth");
    }

private:
    std::optional<Browser> browser_;
};

}  // namespace warptune::testing
